"""Makes checked files from one pass over some captures."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from ccrawl_assets.analysis.checks import CheckedFile, check_file
from ccrawl_assets.corpus.blocklist import Blocklist
from ccrawl_assets.corpus.convert import convert
from ccrawl_assets.corpus.pool import Pool
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.timings import record_cpu_time
from ccrawl_assets.corpus.writer import ShardWriter
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.extract.registry import stamp
from ccrawl_assets.pipeline.folder import OutFolder

PREVIEW_CHARS = 600


class Made(NamedTuple):
    path: Path  # in `rejected/` if it failed its checks
    checked: CheckedFile
    seconds: dict[str, float]


class FileMaker(NamedTuple):
    folder: OutFolder
    pool: Pool
    blocklist: Blocklist
    min_yield: float

    def make(
        self, captures: Iterator[Capture], crawl: str, recipes: dict[str, Recipe], advance: Callable[[int], None]
    ) -> list[Made]:
        """One file for each name in `recipes`. The caller holds the folder's claim on each."""
        started, thread_started = time.monotonic(), time.thread_time()
        with ExitStack() as cleanup:
            writers = {}
            for name, recipe in recipes.items():
                writers[name] = ShardWriter(*self.folder.drafts(name), recipe, stamp(recipe.extractor, crawl), crawl)
                cleanup.callback(writers[name].discard)
            convert(captures, list(writers.values()), self.pool, self.blocklist, advance)
            # Reading is shared by all the extractors.
            shared = {"read_and_write": time.thread_time() - thread_started, "elapsed": time.monotonic() - started}
            shared = {phase: seconds / len(writers) for phase, seconds in shared.items()}
            return [self._finish(name, writer, shared) for name, writer in writers.items()]

    def _finish(self, name: str, writer: ShardWriter, shared: dict[str, float]) -> Made:
        started, draft = time.monotonic(), self.folder.drafts(name)[0]
        checked = check_file(draft, writer.finish(), self.min_yield)
        seconds = shared | {"convert": writer.cpu_seconds, "check": time.monotonic() - started}
        if checked.problems:
            return Made(self.folder.reject(name, draft), checked, seconds)
        self.folder.accept(name)
        record_cpu_time(self.folder.path / name, seconds["read_and_write"] + seconds["convert"])
        return Made(self.folder.path / name, checked, seconds)


def preview(path: Path) -> str:
    with pq.ParquetFile(path) as file:
        first_rows = next(file.iter_batches(10, columns=["url", "markdown"]), None) if file.metadata.num_rows else None
    row = next((row for row in first_rows.to_pylist() if row["markdown"]), None) if first_rows else None
    return f"{row['url'][:200]}\n\n{row['markdown'][:PREVIEW_CHARS]}" if row else ""
