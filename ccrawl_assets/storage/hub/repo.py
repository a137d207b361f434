"""One dataset repo, whatever it holds: opening it, and commits that are safe to repeat."""

from __future__ import annotations

import hashlib
import io
import json
import math
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import huggingface_hub as hub
from filelock import FileLock

from ccrawl_assets.storage.files import RangeReader
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.storage.hub.refusals import Conflict, Throttled
from ccrawl_assets.support.errors import Failure, Transient, UsageError
from ccrawl_assets.support.home import state_folder
from ccrawl_assets.support.retry import MAX_NAMED_WAIT_SECONDS, Retry

T = TypeVar("T")
RECORD_PATH, CARD_PATH = "ccrawl-assets.json", "README.md"
RECORD_VERSION = 1
# What `datasets` would load. Pictures count only in numbers, and a card may have a few.
DATA_FILE = re.compile(
    r"^(?!\.|ccrawl-assets\.json|(?:readme|licen[cs]e|notice|requirements)\.).*"
    r"\.(?:parquet|arrow|csv|tsv|jsonl?|ndjson|txt|xml|tar|zip|h5|sqlite|wav|mp[34]|flac)(?:\.(?:gz|zst|bz2|xz))?$",
    re.I,
)
# Being told to wait, or losing a race, is the Hub working as it should, so each attempt allows several.
WAITS_PER_ATTEMPT = 5
QUOTA_COMMITS, QUOTA_SECONDS = 100, 3600  # the Hub allows about 128
BYTES_PER_UPLOAD = 512 << 20  # bounds what a failure costs, and how long a hang can go unnoticed


class Openness(IntEnum):
    """What is known of where rows came from. Rows of several sources count as the least open of them."""

    PRIVATE, UNKNOWN, PUBLIC = range(3)


class Identity(Protocol):
    """What makes two datasets the same one. A repo holds one."""

    def to_json(self) -> dict[str, Any]: ...

    def difference(self, stored: Mapping[str, Any]) -> str: ...


@dataclass
class Upload:
    path: str  # in the repo
    file: Path
    sha256: str  # of the bytes that were checked
    sent_sha256: str = field(default="", init=False)

    @cached_property
    def operation(self) -> hub.CommitOperationAdd:
        return hub.CommitOperationAdd(self.path, self.file)

    def renew(self) -> None:
        """The client will not commit an operation twice."""
        vars(self).pop("operation", None)
        self.sent_sha256 = ""

    def is_at(self, there: hub.RepoFile | None) -> bool:
        if there is None or there.lfs:
            return there is not None and there.lfs is not None and there.lfs.sha256 == self.sha256
        content = self.file.read_bytes()  # the Hub keeps only small files in git itself
        return there.blob_id == hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class Change(NamedTuple):
    """One commit. The record and the card describe the repo as it is afterwards."""

    message: str
    uploads: Sequence[Upload]
    record: Mapping[str, Any]  # with a `recipe` of its own while the repo still shows another dataset
    card: Card | None  # None leaves it as it is
    deletions: Sequence[str] = ()
    copies: Mapping[str, str] = {}  # the source of each new path


class Revision:
    """The repo at one commit."""

    def __init__(self, client: Client, identity: Identity, id: str) -> None:
        self._client, self._identity, self.id = client, identity, id

    def record(self) -> dict[str, Any] | None:
        """None where it is missing or unreadable. Raises for another dataset's."""
        try:
            stored = json.loads(self._client.read(RECORD_PATH, self.id) or b"")
            version, identity = int(stored["format_version"]), dict(stored["recipe"])
        except (KeyError, TypeError, ValueError):
            return None
        if version > RECORD_VERSION:
            raise UsageError(f"A newer release wrote {self._client.repo}, in format {version}. Upgrade.")
        self.require(identity)
        return dict(stored)

    def require(self, identity: Mapping[str, Any]) -> None:
        if difference := self._identity.difference(identity):
            raise UsageError(
                f"{self._client.repo} holds another recipe: {difference}. Use its options, or another repo."
            )

    def files(self, paths: list[str]) -> dict[str, hub.RepoFile]:
        """Those of `paths` that exist."""
        return self._client.files(paths, self.id)

    def every_file(self) -> list[hub.RepoFile]:
        return self._client.every_file(self.id)

    def refuse_other_data(self, paths: Iterable[str]) -> None:
        """For a repo without a record: our card would point its readers away from these files."""
        if foreign := next(filter(DATA_FILE.search, paths), ""):
            raise UsageError(f"{self._client.repo} holds other data, such as {foreign}. Publish to a repo of its own.")

    def open(self, entry: hub.RepoFile) -> io.RawIOBase:
        return RangeReader(
            lambda start, stop: self._client.read(entry.path, self.id, range(start, stop)) or b"", entry.size
        )


def require_write_token(name: str, account: Account, retry: Retry, timeout: float) -> None:
    """For before slow work. It changes nothing, and `Repo.open` has the last word."""
    client = Client(name, account, 2 * timeout, retry.monitor)
    if retry.call(name, client.is_private) is not None:
        retry.call(name, client.prove_write_access)
    elif retry.call(name, client.token_role) == "read":
        raise UsageError(f"The token may only read, so it cannot create {name}. Set HF_TOKEN to one that may write.")


class Repo:
    def __init__(
        self, name: str, identity: Identity, account: Account, retry: Retry, timeout: float, is_shared: bool = False
    ) -> None:
        """Tasks that share a repo keep to its quota together, by the times of their commits in its record."""
        self.name, self._identity, self._retry, self._is_shared = name, identity, retry, is_shared
        self._client = Client(name, account, timeout, retry.monitor)
        self.is_private = self.is_private_unasked = False  # known once it is open

    @property
    def visibility(self) -> str:
        """In words."""
        why = ", since its pages are not all known to be public (the repo's settings on the Hub can change that)"
        return f"{self.name} is {'private' if self.is_private else 'public'}{why * self.is_private_unasked}"

    def open(self, private: bool | None, rows: Openness) -> None:
        """Creates it if need be. Raises unless it can be written, and may show such rows. None lets the rows decide."""
        is_private = self._call(self._client.is_private)
        if is_private is None:  # the Hub allows only so many creations a day, counting those of repos that exist
            self._call(lambda: self._client.create(rows != Openness.PUBLIC if private is None else private))
            is_private = self._call(self._client.is_private)
            self.is_private_unasked = private is None and bool(is_private)
        if private and is_private is False:
            raise UsageError(f"{self.name} exists and is public. Make it private on the Hub, or leave out --private.")
        if private is None and rows == Openness.PRIVATE and not is_private:
            raise UsageError(
                f"{self.name} is public, and the input has rows of a private or gated repo. "
                "Publish to a private repo, or pass --private=false to make those rows public."
            )
        self.is_private = bool(is_private)
        self._call(self._client.prove_write_access)

    def look(self, reader: Callable[[Revision], T]) -> T:
        """Reads the newest revision, again if the Hub fails."""
        return self._call(lambda: reader(self._revision(self._client.head())))

    def send(self, uploads: Sequence[Upload]) -> list[Upload]:
        """Uploads ahead of the commit, and returns those whose bytes were the ones that had been checked."""
        for group in _groups(uploads):
            self._call(partial(self._upload, group))
        return [upload for upload in uploads if upload.sent_sha256 == upload.sha256]

    def _upload(self, uploads: Sequence[Upload]) -> None:
        try:
            self._client.upload([upload.operation for upload in uploads])
        except Transient:
            for upload in uploads:
                upload.renew()  # an upload that hung may still hold the old one
                upload.file.stat()  # a file that is gone is not worth another attempt
            raise
        for upload in uploads:
            # Not asked for earlier: Xet then takes this hash from the very bytes that it sends.
            upload.sent_sha256 = upload.operation.upload_info.sha256.hex()

    def commit(self, decide: Callable[[Revision], Change | None]) -> str:
        """Returns the revision once the Hub shows every file.

        `decide` is asked anew for each attempt. Where it goes by the revision alone, a commit that landed unseen
        is not counted twice, and neither is another machine's.
        """
        lock = FileLock(state_folder("locks") / hashlib.sha256(self.name.encode()).hexdigest()[:16])

        def attempt() -> str | float:
            with lock:
                revision = self._revision(self._client.head())
                if not (change := decide(revision)):
                    return revision.id
                if self._is_shared:
                    now = time.time()
                    times = [at for at in (revision.record() or {}).get("commit_times", ()) if now - QUOTA_SECONDS < at]
                    if len(times) >= QUOTA_COMMITS:
                        return float(min(min(times) - now, 0) + QUOTA_SECONDS * random.uniform(1, 1.05))
                    change = change._replace(record={**change.record, "commit_times": [*times, math.ceil(now)]})
                return self._apply(change, revision.id)

        while isinstance(result := self._call(attempt), float):
            self._retry.monitor.notice(f"{self.name}: the tasks have used this hour's commits; waiting {result:.0f} s")
            self._retry.monitor.sleep(result)
        return result

    def _revision(self, id: str) -> Revision:
        return Revision(self._client, self._identity, id)

    def _apply(self, change: Change, head: str) -> str:
        for group in _groups([upload for upload in change.uploads if not upload.sent_sha256]):
            self._upload(group)
        if changed := next((upload for upload in change.uploads if upload.sent_sha256 != upload.sha256), None):
            raise Failure(f"{changed.file} was changed after its checks, so it is not published. Run again.")
        record = {"recipe": self._identity.to_json(), **change.record, "format_version": RECORD_VERSION}
        operations: list[hub.CommitOperation] = [
            *(upload.operation for upload in change.uploads),
            *(hub.CommitOperationCopy(source, path, head) for path, source in change.copies.items()),
            *map(hub.CommitOperationDelete, change.deletions),
            hub.CommitOperationAdd(RECORD_PATH, json.dumps(record, indent=1, sort_keys=True).encode()),
        ]
        if change.card:
            card = change.card.written_into((self._client.read(CARD_PATH, head) or b"").decode(errors="replace"))
            operations.append(hub.CommitOperationAdd(CARD_PATH, card.encode()))
        revision = self._client.commit(operations, change.message, head)
        for upload in change.uploads:
            upload.renew()
        shown = self._client.files([upload.path for upload in change.uploads], revision)
        for upload in change.uploads:
            if not upload.is_at(shown.get(upload.path)):
                raise Transient(f"the Hub does not show {upload.path} as it was sent")
        return revision

    def _call(self, action: Callable[[], T]) -> T:
        return self._retry.call(self.name, partial(self._patiently, action))

    def _patiently(self, action: Callable[[], T]) -> T:
        monitor = self._retry.monitor
        for round_number in range(1, WAITS_PER_ATTEMPT):
            monitor.check_stop()
            try:
                return action()
            except Conflict:
                monitor.sleep(random.uniform(0.1, 0.5) * round_number)
            except Throttled as error:
                seconds = min(max(error.wait or 0, 1), MAX_NAMED_WAIT_SECONDS)
                monitor.notice(f"{self.name}: {error}; waiting {seconds:.0f} s")
                monitor.sleep(seconds)
        return action()


def _groups(uploads: Sequence[Upload]) -> Iterator[list[Upload]]:
    group: list[Upload] = []
    size = 0
    for upload in uploads:
        group.append(upload)
        size += upload.file.stat().st_size
        if size >= BYTES_PER_UPLOAD or upload is uploads[-1]:
            yield group
            group, size = [], 0
