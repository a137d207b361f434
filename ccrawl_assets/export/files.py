"""The files that one reading of a shard makes: one for each extractor."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq

from ccrawl_assets.corpus.checks import CheckedFile
from ccrawl_assets.corpus.folder import OutFolder
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.timings import record_cpu_time
from ccrawl_assets.corpus.writer import ShardWriter
from ccrawl_assets.export.convert import Conversion
from ccrawl_assets.export.outcomes import Failed, Written
from ccrawl_assets.export.tasks import Converted
from ccrawl_assets.export.work import Work
from ccrawl_assets.support.monitor import Monitor

PREVIEW_CHARS = 600


class Drafts(ExitStack):
    """A context that removes whatever was not kept. The caller holds the folder's claim on each file."""

    def __init__(self, works: list[Work], conversion: Conversion, folder: OutFolder, monitor: Monitor) -> None:
        super().__init__()
        self._conversion, self._source = conversion, conversion.source
        self._folder, self._monitor, self._key = folder, monitor, works[0].shard.key
        self._started = self._checking_since = time.monotonic()
        self._thread_started = time.thread_time()
        self._seconds: dict[str, float] = {}
        self._writers: dict[Work, ShardWriter] = {}
        with ExitStack() as opened:
            for work in works:
                self._writers[work] = ShardWriter(
                    folder.drafts(work.file_name), work.recipe, work.stamp, conversion.chain.columns, conversion.send
                )
                opened.callback(self._writers[work].discard)
            self.push(opened.pop_all())

    def write(self, batch: Converted) -> None:
        for writer, part, cpu_seconds in zip(self._writers.values(), batch.parts, batch.cpu_seconds, strict=True):
            writer.add(part)
            writer.cpu_seconds += cpu_seconds
        for notice in batch.notices.items():
            self._monitor.notice_once(*notice)
        self._monitor.check_stop()
        self._monitor.advance(self._key, batch.parts[0].pages, self._source.share_read())

    def finish(self) -> Iterator[tuple[Work, Path, Summary]]:
        # Reading is shared by all the extractors.
        in_workers = sum(self._conversion.cpu_seconds) - sum(writer.cpu_seconds for writer in self._writers.values())
        shared = self._source.seconds | {"read_and_write": time.thread_time() - self._thread_started + in_workers}
        self._seconds = {phase: seconds / len(self._writers) for phase, seconds in shared.items()}
        for work, writer in self._writers.items():
            writer.summary.origin = self._source.origin
            writer.summary.providers.update(self._source.providers)
            writer.summary.code.update(self._conversion.chain.code(work.engine.name))
            writer.summary.count_not_pages(self._source.not_pages)
            summary = writer.finish()
            self._checking_since = time.monotonic()
            yield work, writer.path, summary

    def keep(self, work: Work, checked: CheckedFile) -> Written | Failed:
        """Moves the file into place, or to `rejected/`."""
        writer, now = self._writers[work], time.monotonic()
        if checked.problems:
            return settle(work, checked, writer.path, self._folder)
        self._folder.accept(work.file_name)
        record_cpu_time(work.path, self._seconds["read_and_write"] + writer.cpu_seconds)
        own = {"convert": writer.cpu_seconds, "check": now - self._checking_since, "elapsed": now - self._started}
        return _sent(Written(work, checked, self._seconds | own, _preview(work.path)))


def settle(work: Work, checked: CheckedFile, file: Path, folder: OutFolder) -> Written | Failed:
    """For a file that has been checked where it lies."""
    if not checked.problems:
        return _sent(Written(work, checked, preview=_preview(file)))
    is_replaced, path = file == work.path, str(folder.reject(work.file_name, file).relative_to(folder.path))
    work.out.send(path)
    if is_replaced:
        work.out.delete(work.file_name)
    reason = f"The file failed its checks ({checked.problems}) and is now {work.out.shown(path)}."
    return Failed(work, reason, not checked.summary.is_mostly_errors, checked)


def _sent(written: Written) -> Written:
    """To the bucket, if there is one. The file of rows goes last, since it is what proves the work done."""
    work, skipped = written.work, f"skipped/{written.work.file_name}"
    if (work.out.folder / skipped).exists():
        work.out.send(skipped)
    work.out.send(work.file_name, keeps_local=bool(work.repo))
    return written


def _preview(path: Path) -> str:
    with pq.ParquetFile(path) as file:
        first_rows = next(file.iter_batches(10, columns=["url", "markdown"]), None) if file.metadata.num_rows else None
    row = next((row for row in first_rows.to_pylist() if row["markdown"]), None) if first_rows else None
    return f"{row['url'][:200]}\n\n{row['markdown'][:PREVIEW_CHARS]}" if row else ""
