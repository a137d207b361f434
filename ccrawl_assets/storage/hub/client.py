"""The calls that publishing and reading make through huggingface_hub."""

from __future__ import annotations  # the library loads each of its slow parts on first use

import errno
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import huggingface_hub as hub

from ccrawl_assets import __version__
from ccrawl_assets.storage.hub import xet
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.refusals import Missing, sorted_failure
from ccrawl_assets.support.errors import Fatal, Transient, UsageError
from ccrawl_assets.support.monitor import Monitor

PATHS_PER_REQUEST = 200


def token_of(account: Account) -> str:
    if token := account.token or hub.get_token():
        return token
    raise UsageError("Publishing needs a Hub token with write access. Set HF_TOKEN, or pass --push=false.")


@lru_cache(maxsize=1)
def _set_timeout(seconds: float) -> None:
    """On every request: the client waits for ever by default, and makes a new session after a connection error."""

    import httpx2
    from huggingface_hub.utils._http import default_client_factory

    def limit(request: httpx2.Request) -> None:
        request.extensions["timeout"] = httpx2.Timeout(seconds).as_dict()

    def session() -> httpx2.Client:
        client = default_client_factory()
        client.event_hooks["request"].append(limit)
        return client

    hub.set_client_factory(session)


class Client:
    def __init__(self, repo: str, account: Account, timeout: float, monitor: Monitor, writes: bool = True) -> None:
        self.repo, self._writes, self._watchdog = repo, writes, xet.Watchdog(timeout, monitor)
        self._token = token_of(account) if writes else account.token or hub.get_token() or ""
        self._identity: dict[str, Any] = {"library_name": "ccrawl-assets", "library_version": __version__}
        self._identity["token"] = self._token or False
        self._api = hub.HfApi(endpoint=account.endpoint.rstrip("/") or None, **self._identity)
        self._where: dict[str, Any] = {"repo_id": repo, "repo_type": "dataset"}
        _set_timeout(timeout)
        hub.utils.disable_progress_bars()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

    @contextmanager
    def _sorted_failures(self) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (httpx2.HTTPError, json.JSONDecodeError, RuntimeError, ValueError, OSError) as error:
            if getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error):
                raise Fatal(
                    f"The disk of {xet.cache_folder()} is full. Free some space, or set HF_XET_CACHE."
                ) from None
            raise sorted_failure(error, self.repo, self._token, self._writes) from None

    def is_private(self) -> bool | None:
        """None for a repo that does not exist, or that the token may not see."""
        with self._sorted_failures():
            try:
                return bool(self._api.dataset_info(self.repo, revision="main", expand=["private"]).private)
            except hub.errors.HfHubHTTPError as error:
                if error.response.status_code in (401, 404):
                    return None
                raise

    def is_open_to_all(self) -> bool:
        with self._sorted_failures():
            info = self._api.dataset_info(self.repo, revision="main", expand=["private", "gated"])
        return info.private is False and not info.gated

    def create(self, private: bool) -> None:
        with self._sorted_failures():
            self._api.create_repo(**self._where, private=private or None, exist_ok=True)

    def token_role(self) -> str:
        """`read`, `write` or `fineGrained`; empty where the Hub does not say."""
        try:
            with self._sorted_failures():
                return str(self._api.whoami().get("auth", {}).get("accessToken", {}).get("role", ""))
        except Missing:
            return ""

    def prove_write_access(self) -> None:
        """Changes nothing in the repo."""
        with self._sorted_failures():
            self._api.preupload_lfs_files(**self._where, additions=[hub.CommitOperationAdd("write-access.txt", b"?")])
        self._prove_xet_token()

    def _prove_xet_token(self) -> None:
        if xet.is_on():
            url = f"{self._api.endpoint}/api/datasets/{self.repo}/xet-write-token/main"
            with self._sorted_failures():
                hub.hf_raise_for_status(
                    hub.get_session().get(url, headers=hub.utils.build_hf_headers(**self._identity))
                )

    def head(self, branch: str = "main") -> str:
        with self._sorted_failures():
            # Without `expand`, the reply lists every file.
            return self._api.dataset_info(self.repo, revision=branch, expand=["sha"]).sha or branch

    def read(self, path: str, revision: str, span: range | None = None) -> bytes | None:
        """Not through the client's cache, which would keep a copy for every commit."""
        url = hub.hf_hub_url(**self._where, filename=path, revision=revision, endpoint=self._api.endpoint)
        headers = hub.utils.build_hf_headers(**self._identity) | (
            {"Range": f"bytes={span[0]}-{span[-1]}"} if span else {}
        )
        with self._sorted_failures():
            response = hub.get_session().get(url, headers=headers)
            if response.status_code == 404:
                return None
            hub.hf_raise_for_status(response)
        return response.content[span.start : span.stop] if span and response.status_code == 200 else response.content

    def files(self, paths: list[str], revision: str) -> dict[str, hub.RepoFile]:
        """Those of `paths` that exist."""
        found: list[Any] = []
        with self._sorted_failures():
            for start in range(0, len(paths), PATHS_PER_REQUEST):
                chunk = paths[start : start + PATHS_PER_REQUEST]
                found += self._api.get_paths_info(**self._where, paths=chunk, revision=revision)
        return {entry.path: entry for entry in found if isinstance(entry, hub.RepoFile)}

    def every_file(self, revision: str, folder: str = "") -> list[hub.RepoFile]:
        with self._sorted_failures():
            tree = self._api.list_repo_tree(
                **self._where, path_in_repo=folder or None, recursive=True, revision=revision
            )
            try:
                return [entry for entry in tree if isinstance(entry, hub.RepoFile)]
            except hub.errors.RemoteEntryNotFoundError:
                return []

    def upload(self, additions: list[hub.CommitOperationAdd]) -> None:
        def send() -> None:
            with self._sorted_failures():
                self._api.preupload_lfs_files(**self._where, additions=additions)

        if not xet.is_on():
            return send()
        try:
            return self._watchdog.run(send, sum(addition.upload_info.size for addition in additions), self.repo)
        except (Transient, Fatal):
            self._prove_xet_token()  # Xet's client asks for its token itself, and drops the Hub's reason for refusing
            raise

    def commit(self, operations: Iterable[hub.CommitOperation], message: str, parent: str) -> str:
        with self._sorted_failures():
            return self._api.create_commit(
                **self._where, operations=operations, commit_message=message, parent_commit=parent
            ).oid
