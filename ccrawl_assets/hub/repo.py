"""One dataset repo: opening it, and commits that are safe to repeat."""

import hashlib
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock
from huggingface_hub import CommitOperationAdd, RepoFile

from ccrawl_assets.analysis.checks import CheckedFile
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.errors import Failure, Transient, UsageError
from ccrawl_assets.home import state_folder
from ccrawl_assets.hub.card import updated_card
from ccrawl_assets.hub.client import Client, Conflict, Throttled
from ccrawl_assets.hub.paths import Slot
from ccrawl_assets.hub.recount import remote_summary
from ccrawl_assets.hub.totals import TOTALS_PATH, Totals
from ccrawl_assets.retry import MAX_NAMED_WAIT_SECONDS, Retry

T = TypeVar("T")
# Being told to wait, or losing a race, is the Hub working as it should, so each attempt allows several.
WAITS_PER_ATTEMPT = 5
RECOUNT_THREADS = 8


@dataclass(frozen=True)
class Upload:
    slot: Slot
    path: Path
    checked: CheckedFile


class Receipt(NamedTuple):
    revision: str
    path: str
    is_ours: bool  # false where another run's file was there first


class Repo:
    def __init__(self, name: str, recipe: Recipe, retry: Retry, timeout: float) -> None:
        self.name, self._recipe, self._retry = name, recipe, retry
        self._client = Client(name, timeout)
        self._summaries: dict[str, Summary] = {}  # by blob id; kept while a repo is being recounted

    def open(self, private: bool) -> Totals:
        """Raises unless the repo can be written and holds this recipe or nothing."""
        if private and self._call(self._client.is_public):
            raise UsageError(f"{self.name} exists and is public. Make it private on the Hub, or leave out --private.")
        self._call(lambda: self._client.prepare(private))
        return self._call(lambda: self._totals(self._client.head()))

    def existing(self, slots: list[Slot]) -> dict[Slot, RepoFile]:
        return self._call(lambda: self._existing(slots, "main"))

    def commit(self, uploads: list[Upload], overwrite: bool) -> dict[Slot, Receipt]:
        """Commits files, totals and card together, and returns once the Hub shows every file."""
        for upload in uploads:
            if upload.checked.problems:
                raise Failure(f"{upload.path.name} failed its checks and is not published: {upload.checked.problems}")
        additions = {upload.slot: CommitOperationAdd(upload.slot.path, upload.path) for upload in uploads}
        for upload in uploads:  # now that its hash is fixed
            if (summary := Summary.read(upload.path)) is None or summary.footer() != upload.checked.summary.footer():
                raise Failure(f"Another command replaced {upload.path} before its commit. Give each its own --out.")
        # Uploading first keeps the time between reading the head and committing on it short.
        self._call(lambda: self._client.upload(additions.values()))
        lock = FileLock(state_folder("locks") / hashlib.sha256(self.name.encode()).hexdigest()[:16])

        def attempt() -> dict[Slot, Receipt]:
            with lock:
                return self._commit(uploads, additions, overwrite)

        return self._call(attempt)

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

    def _existing(self, slots: list[Slot], revision: str) -> dict[Slot, RepoFile]:
        files = self._client.files([path for slot in slots for path in slot.known_paths], revision)
        return {slot: files[path] for slot in slots for path in slot.known_paths if path in files}

    def _totals(self, head: str) -> Totals:
        stored = self._client.read(TOTALS_PATH, head)
        if stored is None:
            return self._recounted(head)
        try:
            totals = Totals.decode(stored)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            if isinstance(error, UsageError):
                raise
            return self._recounted(head)
        self._require_recipe(totals.recipe)
        return totals

    def _require_recipe(self, theirs: Recipe) -> None:
        if theirs != self._recipe:
            difference = theirs.difference(self._recipe)
            raise UsageError(f"{self.name} holds another recipe: {difference}. Use its options, or another repo.")

    def _recounted(self, head: str) -> Totals:
        totals = Totals(self._recipe)
        entries = {slot: entry for entry in self._client.data_files(head) if (slot := Slot.from_path(entry.path))}
        if len(entries) > len(self._summaries):
            self._retry.monitor.notice(f"{self.name}: counting the rows of {len(entries):,} files already there")
        with ThreadPoolExecutor(RECOUNT_THREADS) as threads:
            for slot, summary in zip(entries, threads.map(partial(self._summary, head), entries.values()), strict=True):
                self._require_recipe(summary.recipe)
                totals.add(slot, summary)
        return totals

    def _summary(self, head: str, entry: RepoFile) -> Summary:
        key = f"{entry.path} {entry.blob_id}"
        if key not in self._summaries:
            self._summaries[key] = remote_summary(self._client, entry, head, self._recipe)
        return self._summaries[key]

    def _commit(
        self, uploads: list[Upload], additions: dict[Slot, CommitOperationAdd], overwrite: bool
    ) -> dict[Slot, Receipt]:
        """Decides from the repo's present state alone, so a commit that landed unseen is not counted twice."""
        revision = self._client.head()
        totals, existing = self._totals(revision), self._existing(list(additions), revision)
        changes = {}
        for upload in uploads:
            slot, addition, there = upload.slot, additions[upload.slot], existing.get(upload.slot)
            if there and not (overwrite and not _is_same(there, addition)):
                if slot not in totals:
                    totals.add(slot, self._summary(revision, there))
                continue
            if there and slot in totals:
                totals.remove(slot, self._summary(revision, there))
            if slot not in totals:
                totals.add(slot, upload.checked.summary)
            changes[slot] = CommitOperationAdd(there.path, upload.path) if there else addition
        if changes:
            card = updated_card(
                (self._client.read("README.md", revision) or b"").decode(errors="replace"), self.name, totals
            )
            records = [CommitOperationAdd("README.md", card.encode()), CommitOperationAdd(TOTALS_PATH, totals.encode())]
            revision = self._client.commit([*changes.values(), *records], _message(list(changes)), revision)
            existing = self._existing(list(additions), revision)
        for slot, addition in changes.items():
            if slot not in existing or not _is_same(existing[slot], addition):
                # The client will not commit an addition twice.
                additions |= {upload.slot: CommitOperationAdd(upload.slot.path, upload.path) for upload in uploads}
                raise Transient(f"the Hub does not show {slot.path} as it was sent")
        return {
            slot: Receipt(revision, there.path, _is_same(there, additions[slot])) for slot, there in existing.items()
        }


def is_copy(there: RepoFile, path: Path) -> bool:
    try:
        return path.stat().st_size == there.size and _is_same(there, CommitOperationAdd(there.path, path))
    except (OSError, ValueError):
        return False


def _is_same(there: RepoFile, addition: CommitOperationAdd) -> bool:
    if there.lfs:
        return there.lfs.sha256 == addition.upload_info.sha256.hex()
    with addition.as_file() as file:
        return there.blob_id == hashlib.sha1(b"blob %d\0" % addition.upload_info.size + file.read()).hexdigest()


def _message(slots: list[Slot]) -> str:
    crawls = ", ".join(sorted({slot.crawl for slot in slots}))
    return f"Add shard {slots[0].number} of {crawls}" if len(slots) == 1 else f"Add {len(slots)} shards of {crawls}"
