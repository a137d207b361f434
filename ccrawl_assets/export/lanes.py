"""Takes several shards at a time through the flow, so that one's failure is its own."""

import errno
import queue
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from ccrawl_assets.corpus.folder import OutFolder
from ccrawl_assets.export.outcomes import Failed, Outcome, SourceRead, Written
from ccrawl_assets.export.publisher import POLL_SECONDS, Publisher
from ccrawl_assets.export.work import Work
from ccrawl_assets.storage.download import SourceChanged
from ccrawl_assets.support.errors import BadContent, Failure, Fatal, Stopped, UsageError
from ccrawl_assets.support.monitor import Monitor

UNWIND_SECONDS = 1.5

Flow = Callable[[list[Work]], Iterator[Outcome]]  # for the works that share one reading of a file


class Lanes:
    def __init__(
        self, count: int, folder: OutFolder, publisher: Publisher, report: Callable[[Outcome], None], monitor: Monitor
    ) -> None:
        self._count, self._folder, self._publisher = count, folder, publisher
        self._report, self._monitor = report, monitor
        self._ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._fatal: Failure | None = None

    def run(self, works: list[Work], flow: Flow) -> None:
        """Each outcome is reported, and each written file goes on to the publisher.

        The calling thread only waits, so a signal or a cancelled run reaches it at once.
        """
        passes = defaultdict(list)
        # Publishing what is already on disk frees the space that converting may be waiting for.
        on_disk = {path.name for path in self._folder.path.iterdir()}
        for work in sorted(works, key=lambda work: not (work.repo and work.file_name in on_disk)):
            passes[work.shard, work.engine.source_kind].append(work)
        waiting = deque(passes.values())
        try:
            self._start(self._publisher.run)
            for _ in range(self._count):
                self._start(lambda: self._take(waiting, flow))
            self._wait(self._count)
            self._publisher.flush(close=True)
            self._wait(1)
        except BaseException:
            self._unwind()
            raise
        if self._fatal:
            raise self._fatal

    def _start(self, task: Callable[[], None]) -> None:
        def run_and_tell() -> None:
            try:
                task()
                self._ended.put(None)
            except BaseException as error:
                self._ended.put(error)

        self._threads.append(threading.Thread(target=run_and_tell, daemon=True))
        self._threads[-1].start()

    def _wait(self, threads: int) -> None:
        while threads:
            self._monitor.check_stop()
            with suppress(queue.Empty):
                if error := self._ended.get(timeout=POLL_SECONDS):
                    raise error
                threads -= 1

    def _unwind(self) -> None:
        """Gives the threads a moment to remove their drafts. One may be stuck on a socket."""
        self._monitor.stop.set()
        deadline = time.monotonic() + UNWIND_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _take(self, waiting: deque[list[Work]], flow: Flow) -> None:
        while not self._fatal:
            try:
                works = waiting.popleft()
            except IndexError:
                return
            with ExitStack() as claims:
                outcomes = self._outcomes(works, flow, claims)
                for outcome in outcomes:
                    self._report(outcome)
            for outcome in outcomes:
                if isinstance(outcome, Written) and outcome.work.repo:
                    self._publisher.add(outcome.work, outcome.checked)

    def _outcomes(self, works: list[Work], flow: Flow, claims: ExitStack) -> list[Outcome]:
        """Every work ends in one."""
        outcomes: list[Outcome] = []

        def unsettled() -> list[Work]:
            settled = {outcome.work for outcome in outcomes if not isinstance(outcome, SourceRead)}
            return [work for work in works if work not in settled]

        try:
            for name in sorted(work.file_name for work in works):
                claims.enter_context(self._folder.claim(name, self._monitor))
            try:
                outcomes += flow(works)
            except SourceChanged:
                self._monitor.notice(f"{works[0].shard.key} changed at its source; reading it again from the start")
                outcomes += flow(unsettled())
        except Stopped:
            raise
        except Exception as error:
            failure = self._as_failure(error)
            self._fatal = failure if isinstance(failure, Fatal | UsageError) else self._fatal
            outcomes += [Failed(work, str(failure), isinstance(failure, BadContent)) for work in unsettled()]
        return outcomes

    def _as_failure(self, error: Exception) -> Failure:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return Fatal(f"The disk of {self._folder.path} is full. Free some space and run the same command again.")
        return error if isinstance(error, Failure) else Failure(f"{type(error).__name__}: {error}")
