"""An exported corpus in a Hub repo: which shards it has, and commits that keep its totals and card true."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub as hub
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ccrawl_assets.corpus.checks import CheckedFile
from ccrawl_assets.corpus.pipelines import EXPORT, REFETCH
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.storage.hub.repo import Change, Repo, Revision, Upload
from ccrawl_assets.support.errors import BadContent, Failure, UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.units import counted

FOOTER_THREADS = 8
RECOUNT_MESSAGE = "Count the rows again"


class ShardFile(NamedTuple):
    slot: Slot
    path: Path
    checked: CheckedFile
    replaces: bool = False  # a file that the slot may already hold


class Stored(NamedTuple):
    """A shard's file in the repo."""

    path: str
    sha256: str
    summary: Summary
    revision: str = ""  # set where this run has just committed it


class CorpusRepo:
    def __init__(self, repo: Repo, recipe: Recipe, card: Callable[[Totals], Card], monitor: Monitor) -> None:
        """Raises unless the repo holds this recipe or nothing."""
        self._repo, self._recipe, self._card, self._monitor = repo, recipe, card, monitor
        self._counted: dict[str, Summary] = {}  # by path and blob id, until the totals are stored again
        self.totals = repo.look(self._totals)  # as of the latest look or commit
        self.is_private, self.visibility = repo.is_private, repo.visibility

    def store_recount(self) -> None:
        """So that the next run need not count again, and the card is true even if this one adds nothing."""

        def decide(revision: Revision) -> Change | None:
            totals = self._totals(revision)
            return Change(RECOUNT_MESSAGE, [], totals.to_json(), self._card(totals)) if self._counted else None

        if self._counted:
            self._repo.commit(decide)
            self._counted.clear()

    def columns(self, slot: Slot, names: list[str]) -> pa.Table:
        """Empty where the slot has no file."""

        def read(revision: Revision) -> pa.Table:
            entry = _entries(revision, [slot]).get(slot)
            return pq.ParquetFile(revision.open(entry)).read(names) if entry else pa.table({name: [] for name in names})

        return self._repo.look(read)

    def slots(self) -> list[Slot]:
        """The totals know a named shard only by its id."""
        return [slot for entry in self._repo.look(Revision.every_file) if (slot := Slot.from_path(entry.path))]

    def stored(self, slots: Sequence[Slot]) -> dict[Slot, Stored]:
        """Those of `slots` that have a file."""

        def read(revision: Revision) -> dict[Slot, Stored]:
            entries = _entries(revision, slots)
            summaries = self._summaries(revision, entries.values())
            return {slot: _stored(entries[slot], summary) for slot, summary in zip(entries, summaries, strict=True)}

        return self._repo.look(read) if slots else {}

    def add(self, files: Sequence[ShardFile]) -> dict[Slot, Stored]:
        """What each slot holds afterwards. A file whose bytes are no longer those that were checked is left out."""
        for file in files:
            if file.checked.problems:
                raise Failure(f"{file.path.name} failed its checks and is not published: {file.checked.problems}")
        uploads = {file.slot: Upload(file.slot.path, file.path, file.checked.sha256) for file in files}
        # Uploading first keeps the time between reading the head and committing on it short.
        intact = {upload.path for upload in self._repo.send(list(uploads.values()))}
        files = [file for file in files if file.slot.path in intact]
        others: dict[Slot, Stored] = {}
        totals = self.totals

        def decide(revision: Revision) -> Change | None:
            nonlocal totals
            totals, entries, added = self._totals(revision), _entries(revision, list(uploads)), []
            is_recounted = bool(self._counted)
            others.clear()
            for file in files:
                slot, there, summary = file.slot, entries.get(file.slot), file.checked.summary
                if there and there.path != uploads[slot].path:
                    uploads[slot] = replace(uploads[slot], path=there.path)
                if there and not uploads[slot].is_at(there):
                    theirs = self._summary(revision, there)
                    if not file.replaces:
                        others[slot], summary = _stored(there, theirs), theirs
                    elif slot in totals:
                        totals.remove(slot, theirs)
                if slot not in others and not uploads[slot].is_at(there):
                    added.append(slot)
                if slot not in totals:
                    totals.add(slot, summary)
                    is_recounted = True  # also for a file that someone put there by hand
            changed = [uploads[slot] for slot in added]
            return (
                Change(_message(added), changed, totals.to_json(), self._card(totals))
                if added or is_recounted
                else None
            )

        revision = self._repo.commit(decide) if files else ""
        self.totals = totals
        ours = (Stored(uploads[file.slot].path, file.checked.sha256, file.checked.summary, revision) for file in files)
        return dict(zip((file.slot for file in files), ours, strict=True)) | others

    def _totals(self, revision: Revision) -> Totals:
        if record := revision.record():
            try:
                totals = Totals.from_json(record)
            except (KeyError, TypeError, AttributeError, ValueError):
                return self._recounted(revision)
            self._counted.clear()
            return totals
        return self._recounted(revision)

    def _recounted(self, revision: Revision) -> Totals:
        """From the files themselves, for a repo that ccrawl began or that lost its totals."""
        totals = Totals(self._recipe)
        files = revision.every_file()
        entries = {slot: entry for entry in files if (slot := Slot.from_path(entry.path))}
        revision.refuse_other_data(entry.path for entry in files if not entries)
        if len(entries) > len(self._counted):
            self._monitor.notice(
                f"{self._repo.name}: counting the rows of {counted(len(entries), 'file')} already there"
            )
        for (slot, entry), summary in zip(entries.items(), self._summaries(revision, entries.values()), strict=True):
            revision.require(summary.recipe.to_json())
            self._counted[f"{entry.path} {entry.blob_id}"] = summary
            totals.add(slot, summary)
        return totals

    def _summaries(self, revision: Revision, entries: Iterable[hub.RepoFile]) -> list[Summary]:
        with ThreadPoolExecutor(FOOTER_THREADS) as threads:
            return list(threads.map(partial(self._summary, revision), entries))

    def _summary(self, revision: Revision, entry: hub.RepoFile) -> Summary:
        if counted := self._counted.get(f"{entry.path} {entry.blob_id}"):
            return counted
        try:
            file = pq.ParquetFile(revision.open(entry))
            return Summary.from_metadata(file.metadata, entry.size) or _summary_of_ccrawls(file, entry, self._recipe)
        except (pa.ArrowException, OSError, KeyError, BadContent) as error:
            raise UsageError(
                f"{entry.path} in {self._repo.name} is damaged, or no corpus file. Delete it, or use another repo."
            ) from error


def _summary_of_ccrawls(file: pq.ParquetFile, entry: hub.RepoFile, recipe: Recipe) -> Summary:
    """ccrawl's files record only their pipeline and extractor; the rest of their recipe is taken from `recipe`."""
    table = file.read([name for name in ("html_length", "markdown_length", "extractor") if name in file.schema.names])
    html_bytes, markdown_bytes = (pc.sum(table[name]).as_py() or 0 for name in ("html_length", "markdown_length"))
    # Before ccrawl had the column, it had one extractor.
    stamps = table["extractor"][:1].to_pylist() if "extractor" in table.column_names else ["h2m@unrecorded"]
    stamp = stamps[0] if stamps else f"{recipe.extractor}@unrecorded"
    pipeline = REFETCH if "final_url" in file.schema.names else EXPORT
    theirs = replace(recipe, pipeline=pipeline, extractor=stamp.partition("@")[0])
    return Summary(theirs, stamp, len(table), len(table), html_bytes, markdown_bytes, parquet_bytes=entry.size)


def _entries(revision: Revision, slots: Sequence[Slot]) -> dict[Slot, hub.RepoFile]:
    files = revision.files([path for slot in slots for path in slot.known_paths])
    return {slot: files[path] for slot in slots for path in slot.known_paths if path in files}


def _stored(entry: hub.RepoFile, summary: Summary) -> Stored:
    return Stored(entry.path, entry.lfs.sha256 if entry.lfs else "", summary)


def _message(slots: list[Slot]) -> str:
    if not slots:
        return RECOUNT_MESSAGE
    crawls = ", ".join(sorted({slot.crawl for slot in slots}))
    return f"Add shard {slots[0].shard} of {crawls}" if len(slots) == 1 else f"Add {len(slots)} shards of {crawls}"
