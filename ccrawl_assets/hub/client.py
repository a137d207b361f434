"""The calls that publishing makes through huggingface_hub, with their failures sorted by what to do next."""

import io
import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers, disable_progress_bars
from huggingface_hub.utils._http import default_client_factory

from ccrawl_assets import __version__
from ccrawl_assets.errors import Failure, Fatal, Transient, UsageError
from ccrawl_assets.hub.account import Account
from ccrawl_assets.retry import retry_after

PATHS_PER_REQUEST = 200
RATE_LIMIT_RESET = re.compile(r"\bt=(\d+)")
WAIT_IN_MESSAGE = re.compile(r"in (?:about )?(\d+) (second|minute|hour)")
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600}


class Conflict(Transient):
    """Another commit came first."""


class Throttled(Transient):
    """A quota is used up, and the Hub has said for how long."""


def token_of(account: Account) -> str:
    if token := account.token or hub.get_token():
        return token
    raise UsageError("Publishing needs a Hub token with write access. Set HF_TOKEN, or pass --push=false.")


@lru_cache(maxsize=1)
def _set_timeout(seconds: float) -> None:
    """On every request: the client waits for ever by default, and makes a new session after a connection error."""

    def limit(request: httpx2.Request) -> None:
        request.extensions["timeout"] = httpx2.Timeout(seconds).as_dict()

    def session() -> httpx2.Client:
        client = default_client_factory()
        client.event_hooks["request"].append(limit)
        return client

    hub.set_client_factory(session)


class Client:
    def __init__(self, repo: str, account: Account, timeout: float) -> None:
        self.repo, self._token = repo, token_of(account)
        self._identity: dict[str, Any] = {"library_name": "ccrawl-assets", "library_version": __version__}
        self._identity["token"] = self._token
        self._api = hub.HfApi(endpoint=account.endpoint.rstrip("/") or None, **self._identity)
        self._where: dict[str, Any] = {"repo_id": repo, "repo_type": "dataset"}
        _set_timeout(timeout)
        disable_progress_bars()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

    @contextmanager
    def _sorted_failures(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, json.JSONDecodeError, RuntimeError, ValueError, ConnectionError) as error:
            raise self._failure(error) from None

    def _failure(self, error: BaseException) -> Failure:
        # The client wraps some failures of uploads and card validation.
        while not isinstance(error, httpx2.HTTPError) and error.__cause__:
            error = error.__cause__
        if not isinstance(error, HfHubHTTPError | httpx2.HTTPStatusError):
            return Transient(self._redacted(f"{type(error).__name__} {error}"))
        status, said = error.response.status_code, self._redacted(getattr(error, "server_message", None) or "")
        answer = f"the Hub answered {status}" + (f" ({said})" if said else "")
        if status in (401, 403):
            return Fatal(f"Cannot write to {self.repo}: {answer}. Set HF_TOKEN to a token with write access to it.")
        if status in (409, 412):
            return Conflict(answer)
        wait = _named_wait(error.response.headers, said)
        if status == 429 and wait is not None:
            return Throttled(answer, wait)
        if status in (408, 429) or status >= 500:
            return Transient(answer, wait)
        return Failure(f"Cannot publish to {self.repo}: {answer}.")

    def _redacted(self, message: str) -> str:
        without_token = message.replace(self._token, "***")
        return " ".join(re.sub(r"\?\S+", "", without_token).split())[:300]  # a query may hold a signature

    def prepare(self, private: bool) -> None:
        """Creates the repo and proves write access, without changing anything in it."""
        with self._sorted_failures():
            self._api.create_repo(**self._where, private=private or None, exist_ok=True)
            probe = hub.CommitOperationAdd("write-access.txt", b"probe")
            self._api.preupload_lfs_files(**self._where, additions=[probe])

    def is_public(self) -> bool:
        """False for a repo that does not exist."""
        with self._sorted_failures():
            try:
                return self._api.dataset_info(self.repo, revision="main", expand=["private"]).private is False
            except HfHubHTTPError as error:
                if error.response.status_code in (401, 403, 404):
                    return False
                raise

    def head(self) -> str:
        with self._sorted_failures():
            # Without `expand`, the reply lists every file.
            return self._api.dataset_info(self.repo, revision="main", expand=["sha"]).sha or "main"

    def read(self, path: str, revision: str, span: range | None = None) -> bytes | None:
        """Not through the client's cache, which would keep a copy for every commit."""
        url = hub.hf_hub_url(**self._where, filename=path, revision=revision, endpoint=self._api.endpoint)
        headers = build_hf_headers(**self._identity) | ({"Range": f"bytes={span[0]}-{span[-1]}"} if span else {})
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

    def data_files(self, revision: str) -> list[hub.RepoFile]:
        with self._sorted_failures():
            tree = self._api.list_repo_tree(**self._where, recursive=True, revision=revision)
            return [entry for entry in tree if isinstance(entry, hub.RepoFile) and entry.path.startswith("data/")]

    def upload(self, additions: Iterable[hub.CommitOperationAdd]) -> None:
        with self._sorted_failures():
            self._api.preupload_lfs_files(**self._where, additions=additions)

    def commit(self, operations: Iterable[hub.CommitOperation], message: str, parent: str) -> str:
        with self._sorted_failures():
            return self._api.create_commit(
                **self._where, operations=operations, commit_message=message, parent_commit=parent
            ).oid


def _named_wait(headers: httpx2.Headers, message: str) -> float | None:
    if (seconds := retry_after(headers.get("Retry-After"))) is not None:
        return seconds
    # The commit quota is named in the message only, beside a header about the ordinary limit.
    if found := WAIT_IN_MESSAGE.search(message):
        return int(found[1]) * UNIT_SECONDS[found[2]]
    found = RATE_LIMIT_RESET.search(headers.get("RateLimit", ""))
    return int(found[1]) if found else None


class RemoteFile(io.RawIOBase):
    """A file in the repo, read by ranges."""

    def __init__(self, client: Client, entry: hub.RepoFile, revision: str) -> None:
        self._client, self._entry, self._revision, self._position = client, entry, revision, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._entry.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        span = range(self._position, min(self._position + len(buffer), self._entry.size))
        content = (self._client.read(self._entry.path, self._revision, span) or b"") if span else b""
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
