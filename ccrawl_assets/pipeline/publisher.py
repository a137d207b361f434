"""Gathers finished files into commits, on a thread of its own so that conversion goes on."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

from ccrawl_assets.analysis.checks import CheckedFile
from ccrawl_assets.errors import Failure, Fatal, UsageError
from ccrawl_assets.hub.paths import Slot
from ccrawl_assets.hub.repo import Receipt, Repo, Upload
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.outcomes import Committed, Failed, Outcome
from ccrawl_assets.pipeline.plan import Work

COMMIT_BYTES = 8 << 30  # bounds the disk where files are large
MIN_BACKLOG_FILES = 50
POLL_SECONDS = 0.2

Ready = tuple[Work, CheckedFile]


class Publisher:
    def __init__(self, context: Context, emit: Callable[[Outcome], None]) -> None:
        self._context, self._options, self._monitor, self._emit = context, context.plan.options, context.monitor, emit
        self._ready: dict[str, list[Ready]] = defaultdict(list)
        self._changed = threading.Condition()
        self._flushing = self._closed = False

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
        started, repo = time.monotonic(), self._context.repos[batch[0][0].repo]
        try:
            receipts = self._commit_those_on_disk(repo, batch)
        except (Fatal, UsageError):
            raise
        except Failure as error:
            self._context.has_stranded_files = True
            for work, _ in batch:
                self._emit(Failed(work, str(error)))
            return
        seconds = (time.monotonic() - started) / len(batch)
        for work, checked in batch:
            if receipt := receipts.get(work.slot):
                self._emit(
                    Committed(
                        work, receipt.path, receipt.revision, checked.summary if receipt.is_ours else None, seconds
                    )
                )
            else:
                self._emit(Failed(work, f"{work.path} was removed before its commit."))

    def _commit_those_on_disk(self, repo: Repo, batch: list[Ready]) -> dict[Slot, Receipt]:
        """Another command on the same folder may publish and delete a file at any moment."""
        uploads = [Upload(work.slot, work.path, checked) for work, checked in batch if work.path.exists()]
        try:
            receipts = repo.commit(uploads, self._options.overwrite) if uploads else {}
        except (OSError, ValueError, Failure):
            if all(upload.path.exists() for upload in uploads):
                raise
            return self._commit_those_on_disk(repo, batch)
        missing = [work.slot for work, _ in batch if work.slot not in receipts]
        return receipts | {slot: Receipt("", there.path, False) for slot, there in repo.existing(missing).items()}


def _bytes(ready: list[Ready]) -> int:
    return sum(checked.summary.parquet_bytes for _, checked in ready)
