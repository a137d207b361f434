"""The pipeline: shards are read, converted, checked and committed, all at the same time."""

import errno
import queue
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial

from ccrawl_assets.analysis.checks import check_file
from ccrawl_assets.corpus.pool import Pool
from ccrawl_assets.crawl.download import SourceChanged
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.errors import BadContent, Failure, Fatal, Stopped
from ccrawl_assets.extract.registry import ENGINES
from ccrawl_assets.hub.repo import is_copy
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import Feed
from ccrawl_assets.pipeline.files import FileMaker, Made, preview
from ccrawl_assets.pipeline.folder import finished_file
from ccrawl_assets.pipeline.open_feeds import open_feeds
from ccrawl_assets.pipeline.outcomes import Committed, Failed, Outcome, Written
from ccrawl_assets.pipeline.plan import Work
from ccrawl_assets.pipeline.publisher import POLL_SECONDS, Publisher

DISK_POLL_SECONDS = 1.0
UNWIND_SECONDS = 1.5
MAX_UNRECORDED = 50  # outcomes; a published file stays on disk until its own is recorded


def run_batch(context: Context, works: list[Work]) -> Generator[Outcome, None, None]:
    """Yields what happens to each work. A published file is deleted once the caller has taken its outcome."""
    folder = context.folder
    folder.sweep(delete_published=False)
    with closing(_outcomes(context, works)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, Committed) and outcome.supersedes_file and context.plan.deletes_files:
                folder.mark_published(outcome.work.path.name)
                yield outcome
                folder.delete_published(outcome.work.path.name)
            else:
                yield outcome


def _outcomes(context: Context, works: list[Work]) -> Generator[Outcome, None, None]:
    published = {} if context.plan.options.overwrite else _already_published(context, works)
    yield from published.values()
    with Pool(context.plan.options.workers) as pool, open_feeds(context) as open_feed:
        batch = _Batch(context, [work for work in works if work not in published], pool, open_feed)
        try:
            yield from batch.outcomes()
        finally:
            batch.unwind()


def files_first(works: list[Work]) -> list[Work]:
    """Publishing what is already on disk frees the space that converting may be waiting for."""
    on_disk = {work.shard for work in works if work.repo and work.path.exists()}
    return sorted(works, key=lambda work: work.shard not in on_disk)


def _already_published(context: Context, works: list[Work]) -> dict[Work, Committed]:
    found = {}
    for name, repo in context.repos.items():
        by_slot = {work.slot: work for work in works if work.repo == name}
        for slot, there in repo.existing(list(by_slot)).items():
            found[by_slot[slot]] = Committed(
                by_slot[slot], there.path, supersedes_file=is_copy(there, by_slot[slot].path)
            )
    return found


class _Batch:
    def __init__(
        self, context: Context, works: list[Work], pool: Pool, open_feed: Callable[[Shard, str], Feed]
    ) -> None:
        self._context, self._open_feed = context, open_feed
        self._options, self._monitor = context.plan.options, context.monitor
        passes = defaultdict(list)  # the works that share one reading of a file
        for work in files_first(works):
            passes[work.shard, ENGINES[work.recipe.extractor].source_kind].append(work)
        self._waiting = deque(passes.items())
        self._events: queue.SimpleQueue[Outcome | BaseException | None] = queue.SimpleQueue()
        self._maker = FileMaker(context.folder, pool, context.plan.blocklist, self._options.min_yield)
        self._publisher = Publisher(context, self._events.put)
        self._threads: list[threading.Thread] = []
        self._disk_gate = threading.Lock()
        self._fatal: Fatal | None = None

    def outcomes(self) -> Iterator[Outcome]:
        running = self._options.parallel + 1
        self._start(self._publisher.run)
        for _ in range(self._options.parallel):
            self._start(self._take_shards)
        while running:
            self._monitor.check_stop()
            try:
                event = self._events.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(event, BaseException):
                raise event
            if event is not None:
                yield event
            elif (running := running - 1) == 1:
                self._publisher.flush(close=True)
        self._threads = []
        if self._fatal:
            raise self._fatal

    def unwind(self) -> None:
        """After an early end, gives the threads a moment to remove their drafts. One may be stuck on a socket."""
        if self._threads:
            self._monitor.stop.set()
        deadline = time.monotonic() + UNWIND_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _start(self, task: Callable[[], None]) -> None:
        def report() -> None:
            try:
                task()
                self._events.put(None)
            except BaseException as error:
                self._events.put(error)

        self._threads.append(threading.Thread(target=report, daemon=True))
        self._threads[-1].start()

    def _take_shards(self) -> None:
        while not self._fatal:
            while self._events.qsize() > MAX_UNRECORDED:
                self._monitor.sleep(POLL_SECONDS)
            try:
                (shard, kind), works = self._waiting.popleft()
            except IndexError:
                return
            for written in self._write(shard, kind, works):
                if written.work.repo:
                    self._publisher.add(written.work, written.checked)

    def _write(self, shard: Shard, kind: str, works: list[Work]) -> list[Written]:
        """Every work ends as a file in place or as a failure."""
        settled: dict[Work, Written | Failed] = {}
        try:
            with ExitStack() as claims:
                for name in sorted(work.path.name for work in works):
                    claims.enter_context(self._context.folder.claim(name, self._monitor))
                settled |= {work: found for work in works if (found := self._adopt(work))}
                if missing := [work for work in works if work not in settled]:
                    self._wait_for_disk()
                    settled |= self._convert(shard, kind, missing)
        except Stopped:
            raise
        except Exception as error:
            failure = self._as_failure(error)
            self._fatal = failure if isinstance(failure, Fatal) else self._fatal
            settled = {work: Failed(work, str(failure), isinstance(failure, BadContent)) for work in works} | settled
        for outcome in settled.values():
            self._events.put(outcome)
        return [outcome for outcome in settled.values() if isinstance(outcome, Written)]

    def _as_failure(self, error: Exception) -> Failure:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return Fatal(
                f"The disk of {self._context.plan.out} is full. Free some space and run the same command again."
            )
        return error if isinstance(error, Failure) else Failure(f"{type(error).__name__}: {error}")

    def _adopt(self, work: Work) -> Written | Failed | None:
        """A whole file that is already in place needs no converting, but is checked like a new one."""
        summary = None if self._options.overwrite else finished_file(work.path, work.recipe)
        if summary is None:
            return None
        self._context.notice_upgrade(summary.extractor, work.recipe.extractor, work.shard.crawl)
        try:
            checked = check_file(work.path, summary, self._options.min_yield)
            path = self._context.folder.reject(work.path.name, work.path) if checked.problems else work.path
            return _outcome(work, Made(path, checked, {}))
        except FileNotFoundError:
            return None  # another command has just published and deleted it

    def _wait_for_disk(self) -> None:
        folder, least = self._context.folder, self._options.min_free_gb
        with self._disk_gate:
            if folder.free_gb() >= least:
                return
            self._monitor.notice(
                f"paused: {folder.free_gb():.1f} GiB free in {folder.path}, below --min-free-gb {least:g}"
            )
            while folder.free_gb() < least:
                if self._context.has_stranded_files:
                    raise Fatal("The disk is filling with files whose commit failed. Run again when the Hub is back.")
                self._publisher.flush()  # files that wait for a full batch may be what fills the disk
                self._monitor.sleep(DISK_POLL_SECONDS)
            self._monitor.notice("resumed: there is disk space again")

    def _convert(
        self, shard: Shard, kind: str, works: list[Work], may_restart: bool = True
    ) -> dict[Work, Written | Failed]:
        feed = self._open_feed(shard, kind)
        recipes = {work.path.name: work.recipe for work in works}
        try:
            files = self._maker.make(feed.captures(), shard.crawl, recipes, partial(self._advance, shard, feed))
        except SourceChanged:
            if not may_restart:
                raise
            self._monitor.notice(f"{shard.key} changed at its source; reading it again from the start")
            return self._convert(shard, kind, works, may_restart=False)
        self._events.put(feed.source())
        own_phases = {phase: seconds / len(works) for phase, seconds in feed.seconds.items()}
        return {
            work: _outcome(work, made._replace(seconds=made.seconds | own_phases))
            for work, made in zip(works, files, strict=True)
        }

    def _advance(self, shard: Shard, feed: Feed, pages: int) -> None:
        self._monitor.check_stop()
        self._monitor.advance(shard.key, pages, feed.share_read())


def _outcome(work: Work, made: Made) -> Written | Failed:
    if made.checked.problems:
        return Failed(
            work, f"The file failed its checks ({made.checked.problems}) and is now {made.path}.", True, made.checked
        )
    return Written(work, made.checked, made.seconds, preview(made.path))
