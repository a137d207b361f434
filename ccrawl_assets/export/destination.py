"""Where a run's files go: the output folder, and the repos if it publishes."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus.card import corpus_card
from ccrawl_assets.corpus.folder import OutFolder
from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.repo import CorpusRepo, Stored
from ccrawl_assets.corpus.seal import examine
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.export.outcomes import Committed, Outcome
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.crawl_ids import PART
from ccrawl_assets.storage.files import File
from ccrawl_assets.storage.hub import xet
from ccrawl_assets.storage.hub.repo import Openness, Repo
from ccrawl_assets.support.retry import Retry

FILES_PER_LOOK = 200


class Destination:
    def __init__(self, plan: Plan, retry: Retry) -> None:
        self._plan, self._retry = plan, retry
        self.repos: dict[str, CorpusRepo] = {}

    @cached_property
    def folder(self) -> OutFolder:
        return OutFolder(self._plan.out)

    def sweep(self, delete_published: bool) -> None:
        """A task leaves that to the last run: locks may not reach the other machines."""
        if not self._plan.options.task:
            self.folder.sweep(delete_published)

    def file(self, name: str) -> File:
        """In the bucket or, failing that, in the local folder."""
        return self._plan.output.stored(name) or self._plan.out / name

    def open_repo(self, name: str, extractor: str, is_public: bool) -> None:
        """Fails on a bad token or another recipe, so it comes before any download."""
        if not name or name in self.repos:
            return
        plan, recipe = self._plan, self._plan.recipes[extractor]
        repo = Repo(name, recipe, plan.account, self._retry, 2 * plan.options.timeout, bool(plan.options.task))
        repo.open(plan.options.private, Openness.PUBLIC if is_public else Openness.UNKNOWN)
        card = partial(corpus_card, name, plan.chain.steps(extractor), plan.chain.columns)
        self.repos[name] = CorpusRepo(repo, recipe, card, self._retry.monitor)
        for earlier in self.repos[name].totals.versions:
            self.notice_upgrade(earlier, extractor)
        for total in self.repos[name].totals.crawls.values():
            self.notice_edits(total, extractor)

    def open_repos(self, works: Iterable[Work]) -> None:
        """The least public pages come first, since the first decide how a repo is created."""
        for work in sorted((w for w in works if w.repo), key=lambda work: work.shard.dataset.is_public):
            self.open_repo(work.repo, work.engine.name, work.shard.dataset.is_public)

    def notice_edits(self, earlier: Summary, extractor: str) -> None:
        for entry in earlier.code.keys() - self._plan.chain.code(extractor):
            message = f"this corpus has shards from other code of {entry.split()[0]}; --overwrite redoes them"
            self._retry.monitor.notice_once(message, message)

    def notice_upgrade(self, earlier: str, extractor: str) -> None:
        engine = self._plan.chain.engines[extractor]
        if engine.source_kind != "wet" and earlier != (now := engine.stamp("")):
            message = f"this corpus has shards from {earlier} and continues with {now}; --overwrite redoes them"
            self._retry.monitor.notice_once(earlier, message)

    def lists(self, work: Work) -> bool:
        """Whether the totals of its repo, as last seen, have the shard."""
        return work.repo in self.repos and work.slot in self.repos[work.repo].totals

    def stored(self, works: Iterable[Work]) -> Iterator[tuple[Work, Stored]]:
        """Those that have a file in their repo."""
        by_repo = defaultdict(list)
        for work in filter(self.lists, works):
            by_repo[work.repo].append(work)
        for name, listed in by_repo.items():
            if len(listed) > FILES_PER_LOOK:
                self._retry.monitor.notice(f"{name}: reading the footers of {len(listed):,} files, once, into history")
            for start in range(0, len(listed), FILES_PER_LOOK):
                by_slot = {work.slot: work for work in listed[start : start + FILES_PER_LOOK]}
                yield from ((by_slot[slot], stored) for slot, stored in self.repos[name].stored(list(by_slot)).items())

    def numbers_held(self, like: Work) -> set[int]:
        """The shards of a numbered crawl that have a file where this work's would go."""
        if like.repo:
            slots = self.repos[like.repo].totals.slots if like.repo in self.repos else {}
            return slots.get((like.slot.crawl, like.slot.series), set())
        before, _, after = like.file_name.partition(f".{like.shard.name}.")
        pattern = re.compile(rf"{re.escape(before)}\.(\d{{6,9}})\.{re.escape(after)}")
        return {int(found[1]) for found in map(pattern.fullmatch, self.file_names()) if found}

    def ids_held(self, like: Work) -> set[int | str]:
        """Of the named shards that have a file where this work's would go."""
        if like.repo:
            return self.repos[like.repo].totals.slots.get((like.slot.crawl, like.slot.series), set())
        return set(self._files_by_id(like))

    def origins(self, like: Work, ids: set[int | str]) -> list[Origin]:
        """What those files were made from."""
        if ids and like.repo:
            repo, place = self.repos[like.repo], (like.slot.crawl, like.slot.series)
            slots = [slot for slot in repo.slots() if slot.id in ids and (slot.crawl, slot.series) == place]
            return [stored.summary.origin for stored in repo.stored(slots).values()]
        files = (self.file(name) for id, name in self._files_by_id(like).items() if id in ids)
        return [summary.origin for summary in map(Summary.read, files) if summary]

    def _files_by_id(self, like: Work) -> dict[int | str, str]:
        before, _, after = like.file_name.partition(f".{like.slot.shard}.")
        pattern = re.compile(rf"{re.escape(before)}\.[\w-]+\.([0-9a-f]{{12}})\.{re.escape(after)}")
        return {found[1]: found[0] for found in map(pattern.fullmatch, self.file_names()) if found}

    def parts_held(self, like: Work) -> list[str]:
        """The names of the parts of any list, in this work's crawl, that have a file where its own would go."""
        crawl = like.shard.dataset.crawl
        if like.repo:
            slots = self.repos[like.repo].totals.slots.items()
            lists = ((series, ids) for (of, series), ids in slots if of == crawl and series.startswith("locations-"))
            return [f"{series.removeprefix('locations-')}-{number:06d}" for series, ids in lists for number in ids]
        prefix = f"{crawl}.{like.engine.name}."
        names = (name[len(prefix) : -len(".parquet")] for name in self.file_names() if name.startswith(prefix))
        return list(filter(PART.fullmatch, names))

    def recipe_held(self, work: Work) -> Recipe | None:
        """Of the file that is in its place, if one is."""
        summary = None if work.repo else Summary.read(self.file(work.file_name))
        return work.recipe if self.lists(work) else summary.recipe if summary else None

    def columns(self, work: Work, names: list[str]) -> pa.Table:
        if work.repo:
            return self.repos[work.repo].columns(work.slot, names)
        with self.file(work.file_name).open("rb") as file:
            return pq.ParquetFile(file).read(names)

    def scarcest_disk(self) -> tuple[float, Path]:
        """The free GiB of the output folder or, if it has fewer, of the cache that uploads fill."""
        disks = [(self.folder.free_gb(), self.folder.path)]
        if self.repos and xet.is_on():
            existing = next(folder for folder in (xet.cache_folder(), *xet.cache_folder().parents) if folder.exists())
            disks.append((shutil.disk_usage(existing).free / 2**30, xet.cache_folder()))
        return min(disks, key=lambda disk: disk[0])

    def file_names(self) -> set[str]:
        return self._plan.output.paths("*.parquet")

    def report_commit(self, committed: Committed, report: Callable[[Outcome], None], is_sent: bool) -> None:
        """The local file is deleted only after that, and only if it was sent or has the repo's bytes."""
        work = committed.work
        deletes = self._plan.deletes_files and (is_sent or _has_bytes(work, committed.stored))
        if deletes:
            self.folder.mark_published(work.file_name)
        report(committed)
        if deletes:
            self.folder.delete_published(work.file_name)


def _has_bytes(work: Work, stored: Stored) -> bool:
    try:
        return examine(work.path)[1] == stored.sha256
    except OSError:
        return False
