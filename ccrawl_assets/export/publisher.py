"""Gathers finished files into commits, on a thread of its own so that conversion goes on."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

from ccrawl_assets.corpus.checks import CheckedFile
from ccrawl_assets.corpus.repo import CorpusRepo, ShardFile, Stored
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.outcomes import Committed, Failed, Outcome
from ccrawl_assets.export.work import Work
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import Failure, Fatal, UsageError
from ccrawl_assets.support.monitor import Monitor

COMMIT_BYTES = 8 << 30  # bounds the disk where files are large
MIN_BACKLOG_FILES = 50
POLL_SECONDS = 0.2
DISK_POLL_SECONDS = 1.0

Ready = tuple[Work, CheckedFile]


class Publisher:
    def __init__(
        self,
        options: Options,
        destination: Destination,
        replaces: Callable[[Work], bool],
        report: Callable[[Outcome], None],
        monitor: Monitor,
    ) -> None:
        self._options, self._destination, self._replaces = options, destination, replaces
        self._report, self._monitor = report, monitor
        self._ready: dict[str, list[Ready]] = defaultdict(list)
        self._changed, self._disk_gate = threading.Condition(), threading.Lock()
        self._flushing = self._closed = False
        self._has_stranded_files = False  # whose commit failed, and which this run will not try again

    def add(self, work: Work, checked: CheckedFile) -> None:
        """Waits while the Hub is more than a commit behind, which keeps the disk flat."""
        with self._changed:
            ready = self._ready[work.repo]
            ready.append((work, checked))
            self._changed.notify_all()
            while len(ready) > max(self._options.commit_batch, MIN_BACKLOG_FILES) or _bytes(ready) > 2 * COMMIT_BYTES:
                self._wait()

    def flush(self, close: bool = False) -> None:
        """Commits what is ready without waiting for a full batch."""
        with self._changed:
            self._flushing, self._closed = True, self._closed or close
            self._changed.notify_all()

    def wait_for_disk(self) -> None:
        scarcest, least = self._destination.scarcest_disk, self._options.min_free_gb
        with self._disk_gate:
            free, folder = scarcest()
            if free >= least:
                return
            self._monitor.notice(f"paused: {free:.1f} GiB free in {folder}, below --min-free-gb {least:g}")
            while scarcest()[0] < least:
                if self._has_stranded_files:
                    raise Fatal("The disk is filling with files whose commit failed. Run again when the Hub is back.")
                self.flush()  # files that wait for a full batch may be what fills the disk
                self._monitor.sleep(DISK_POLL_SECONDS)
            self._monitor.notice("resumed: there is disk space again")

    def run(self) -> None:
        while batch := self._next_batch():
            self._commit(batch)

    def _wait(self) -> None:
        self._changed.wait(POLL_SECONDS)
        self._monitor.check_stop()

    def _next_batch(self) -> list[Ready]:
        size = self._options.commit_batch
        with self._changed:
            while True:
                for ready in sorted(self._ready.values(), key=len, reverse=True):
                    if ready and (self._flushing or len(ready) >= size or _bytes(ready) >= COMMIT_BYTES):
                        batch, ready[:size] = ready[:size], []
                        self._changed.notify_all()
                        return batch
                if self._closed:
                    return []
                self._flushing = False
                self._wait()

    def _commit(self, batch: list[Ready]) -> None:
        started = time.monotonic()
        try:
            stored = self._commit_those_on_disk(self._destination.repos[batch[0][0].repo], batch)
        except (Fatal, UsageError):
            raise
        except Failure as error:
            self._has_stranded_files = True
            for work, _ in batch:
                self._report(Failed(work, str(error), is_written=True))
            return
        seconds = (time.monotonic() - started) / len(batch)
        for work, checked in batch:
            there = stored.get(work.slot)
            if there is None or (self._replaces(work) and there.sha256 != checked.sha256 and not there.revision):
                cause = "was changed or removed after its checks, so it is not published"
                self._report(Failed(work, f"{work.path} {cause}. Run again; give each recipe its own --out."))
            elif not checked.summary.origin.agrees(there.summary.origin.mark):
                cause = f"Another run has published {there.path} from {there.summary.origin.beside(work.origin)}"
                self._report(Failed(work, f"{cause}. Give each source its own repo or --name."))
            else:
                self._destination.report_commit(Committed(work, there, seconds), self._report, is_sent=True)

    def _commit_those_on_disk(self, repo: CorpusRepo, batch: list[Ready]) -> dict[Slot, Stored]:
        """Another command on the same folder may publish and delete a file at any moment."""
        on_disk = [ready for ready in batch if ready[0].path.exists()]
        files = [ShardFile(work.slot, work.path, checked, self._replaces(work)) for work, checked in on_disk]
        try:
            stored = repo.add(files) if files else {}
        except (OSError, ValueError, Failure):
            if all(file.path.exists() for file in files):
                raise
            return self._commit_those_on_disk(repo, batch)
        return stored | repo.stored([work.slot for work, _ in batch if work.slot not in stored])


def _bytes(ready: list[Ready]) -> int:
    return sum(checked.summary.parquet_bytes for _, checked in ready)
