"""The one place that decides what is done.

Work is done when the ledger has it with this recipe, this repo and this source, and its file is still at its
destination. Where the ledger lacks any of that, the file's own footer may prove it. A file that was made from another
source is never taken for the work, and never replaced unasked.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

from ccrawl_assets.corpus.checks import check_file, checked_earlier
from ccrawl_assets.corpus.folder import finished_file
from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.seal import is_broken
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.files import settle
from ccrawl_assets.export.ledger import RUNS_BEFORE_SET_ASIDE, Ledger, LedgerEntry
from ccrawl_assets.export.outcomes import Committed, DoneMeanwhile, Failed, Outcome, Sorted, Written
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.work import Work
from ccrawl_assets.storage.files import File
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.monitor import Monitor

SOURCE = "source"  # the topic under which the ledger remembers where a crawl was last read
FOOTER_THREADS = 32
SAMPLED_SHARDS = 100  # each may cost a request


class Triage:
    def __init__(self, plan: Plan, destination: Destination, ledger: Ledger, monitor: Monitor) -> None:
        self._plan, self._destination, self._ledger, self._monitor = plan, destination, ledger, monitor
        self._overwrites = plan.options.overwrite
        self._outdated: set[Work] = set()  # whose source has grown since the repo got its file

    def replaces(self, work: Work) -> bool:
        return self._overwrites or work in self._outdated

    def recorded(self, works: Iterable[Work]) -> dict[Work, LedgerEntry]:
        """Committed with this recipe to this repo or, unpublished, written with this recipe."""
        groups = defaultdict(list)
        for work in works:
            groups[work.engine.name, bool(work.repo)].append(work)
        found: dict[Work, LedgerEntry] = {}
        for (_, published), group in groups.items():
            entries = self._ledger.entries(group[0].recipe, published, [work.shard.key for work in group])
            found |= {w: entry for w in group if (entry := entries.get(w.shard.key)) and entry.version == w.version}
        return found

    def sort(self, works: list[Work]) -> Sorted:
        """Reads no file of a repo. Refuses one in `--out` of another recipe or source before any work."""
        recorded = {} if self._overwrites else self.recorded(works)
        present = set() if self._overwrites else self._destination.file_names()
        there = [work for work in works if present and work.file_name in present]
        with ThreadPoolExecutor(FOOTER_THREADS if self._plan.output.bucket else 1) as threads:
            in_place = set(compress(there, threads.map(self._is_in_place, there)))
        done = {w for w, entry in recorded.items() if (self._is_published(w, entry) if w.repo else w in in_place)}
        tries_all = self._plan.options.retry_failed or self._overwrites
        failures = {} if tries_all else self._ledger.content_failures(work for work in works if work not in done)
        result = Sorted([], [], [])
        for work in works:
            is_set_aside = failures.get(work, 0) >= RUNS_BEFORE_SET_ASIDE
            (result.done if work in done else result.set_aside if is_set_aside else result.to_do).append(work)
        return result

    def settle_from_hub(self, works: list[Work], report: Callable[[Outcome], None]) -> list[Work]:
        """Reports the work that its repo proves done, and returns the rest."""
        settled = set()
        for work, stored in () if self._overwrites else self._destination.stored(works):
            try:
                if not self._stands(work, stored.summary):
                    self._outdated.add(work)
                    continue
            except UsageError:
                raise
            except Failure as error:
                report(Failed(work, str(error)))
            else:
                self._destination.report_commit(Committed(work, stored), report, is_sent=False)
            settled.add(work)
        return [work for work in works if work not in settled]

    def settle_at_last_moment(self, works: list[Work]) -> Generator[Outcome, None, list[Work]]:
        """Yields what needs no converting after all, and returns the rest. Call it under the folder's claim."""
        if self._overwrites:
            return works
        recorded, rest = self.recorded(work for work in works if work.repo), []
        for work in works:
            if work in recorded and self._is_newly_published(work, recorded[work]):
                yield DoneMeanwhile(work)
            elif outcome := self._adopt(work):
                yield outcome
            else:
                rest.append(work)
        return rest

    def _adopt(self, work: Work) -> Outcome | None:
        """A whole file that is already in place is checked like a new one, unless a bucket vouches for it."""
        stored = work.out.stored(work.file_name)
        summary = stored and finished_file(stored, work.recipe)
        if stored and summary and self._stands(work, summary, stored) and not work.repo and stored.is_as_we_put_it():
            work.path.unlink(missing_ok=True)
            return Written(work, checked_earlier(summary))
        work.out.fetch(work.file_name, self._destination.folder.drafts(work.file_name)[0])
        summary = finished_file(work.path, work.recipe)
        try:
            if summary is None and work.path.exists():
                self._monitor.notice(f"{work.path} is converted again, since its footer is damaged or missing")
            if not (summary and self._stands(work, summary, work.path)):
                return None
            checked = check_file(work.path, summary, self._plan.options.min_yield)
            if checked.sha256:
                return settle(work, checked, work.path, self._destination.folder)
            self._monitor.notice(f"{work.path} is converted again, having failed {checked.problems}")
        except FileNotFoundError:
            pass  # another command has just published and deleted it
        return None

    def require_same_numbering(self, works: list[Work], redoing: bool) -> None:
        """A line added to a manifest gives later files other numbers, so shards outside the selection count too."""
        samples = {(w.shard.dataset, w.engine.name, w.repo): w for w in works if w.shard.dataset.is_numbered}
        redone = set(works) if redoing else set()
        for sample in samples.values():
            doubtful = [work for work in self._doubtful(sample) if work not in redone]
            self._destination.open_repos(doubtful)
            for work, stored in self._destination.stored(doubtful):
                self._stands(work, stored.summary)
            for work in doubtful:
                if not work.repo and (summary := Summary.read(file := self._destination.file(work.file_name))):
                    self._stands(work, summary, file)
            self._ledger.remember(SOURCE, _corpus_name(sample), sample.shard.dataset.place)

    def _doubtful(self, like: Work) -> Iterator[Work]:
        """Those that the ledger knows by another name, some that it lacks, and one if the source has moved."""
        dataset, kind, prefix = like.shard.dataset, like.engine.source_kind, f"{like.shard.dataset.crawl}/"
        entries = self._ledger.entries(like.recipe, bool(like.repo))
        unknown = {f"{number:06d}" for number in self._destination.numbers_held(like)}
        if unknown and self._ledger.recall(SOURCE, _corpus_name(like)) not in ("", dataset.place):
            dataset.look_at(min(unknown), kind)
            yield self._plan.work(dataset.shard(min(unknown)), like.engine.name)
        for key, entry in entries.items():
            name = key.removeprefix(prefix)
            if name.isdigit() and entry.origin and entry.version == like.version:
                unknown.discard(name)
                if not Origin(dataset.source_name(name, kind)).agrees(entry.origin):
                    yield self._plan.work(dataset.shard(name), like.engine.name)
        names = sorted(unknown, key=int)
        spread = dict.fromkeys(names[:: len(names) // SAMPLED_SHARDS + 1] + names[-1:])
        yield from (self._plan.work(dataset.shard(name), like.engine.name) for name in spread)

    def _is_published(self, work: Work, entry: LedgerEntry) -> bool:
        """History outlives a deleted repo, so an open repo must list the shard too."""
        is_listed = work.repo not in self._destination.repos or self._destination.lists(work)
        return is_listed and _has_origin(work, entry)

    def _is_newly_published(self, work: Work, entry: LedgerEntry) -> bool:
        """The totals that this run has seen cannot know of it, so the repo is asked."""
        return _has_origin(work, entry) and bool(self._destination.repos[work.repo].stored([work.slot]))

    def _is_in_place(self, work: Work) -> bool:
        summary = finished_file(file := self._destination.file(work.file_name), work.recipe)
        if work.out.bucket and file == work.path:
            return False  # it has yet to be sent
        if summary:
            self._destination.notice_upgrade(summary.extractor, work.engine.name)
            self._destination.notice_edits(summary, work.engine.name)
        try:
            return summary is not None and self._stands(work, summary, file)
        except UsageError:
            raise
        except Failure:
            return False  # it fails alone, when its turn comes

    def _stands(self, work: Work, summary: Summary, file: File | None = None) -> bool:
        """Whether a file stands for the work. False where it is to be replaced; raises where it must stay."""
        dataset, name, kind, earlier = work.shard.dataset, work.shard.name, work.engine.source_kind, summary.origin
        local = file if isinstance(file, Path) else None
        if work.origin.agrees(earlier.mark) and (
            summary.columns or not local or dataset.is_source_of(name, kind, local)
        ):
            return True
        if dataset.has_grown(name, earlier) or (local and is_broken(local)):
            return False
        if dataset.follows_changes and (entry := self.recorded([work]).get(work)) and entry.origin == earlier.mark:
            return False
        where = file or f"{work.slot.path} in {work.repo}"
        raise dataset.conflict(name, kind, f"{where} was made from {earlier.beside(work.origin)}", earlier)


def _corpus_name(work: Work) -> str:
    return f"{work.shard.dataset.crawl} in {work.place} with {work.engine.name}"


def _has_origin(work: Work, entry: LedgerEntry) -> bool:
    """An entry of the first release names no source, so it proves nothing of work that has one."""
    return work.origin.agrees(entry.origin) if entry.origin else not work.origin.mark
