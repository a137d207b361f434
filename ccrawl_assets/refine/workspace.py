"""What the steps share: the surveyed input, the work files, the workers, and whoever is watching."""

import shutil
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from ccrawl_assets.engine.pool import usable_cores
from ccrawl_assets.engine.step import Check, CorpusStep
from ccrawl_assets.refine.inputs import TEXT, Input, Survey
from ccrawl_assets.refine.plan import RefinePlan, schema_of
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.refine.surveyor import Surveyor
from ccrawl_assets.steps.duplicates import Duplicates
from ccrawl_assets.storage.database import on_disk
from ccrawl_assets.storage.work_files import WorkStore
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor

INPUTS, ROWS, DATASET, HUB_COMMIT = "inputs", "rows", "dataset", "hub_commit"
(SCORES, CLUSTERS), (RANKS, CUTS) = Duplicates.assets, CorpusStep.assets
ASSETS = (INPUTS, SCORES, CLUSTERS, RANKS, CUTS, ROWS, DATASET, HUB_COMMIT)
SIGNATURES = "signatures"  # of the data of `--against`
MEASURES = "measures"  # work files, for each input file and step
DISK_CHECK_SECONDS = 10


class Made(NamedTuple):
    """A step's result, or its part for one input file."""

    asset: str
    version: str
    figures: Mapping[str, Any]
    is_new: bool  # not just found among the work files
    key: str | None = None


class Watcher(Monitor):
    def begin(self, asset: str, files: int) -> None:
        """So many files are about to be worked on."""

    def surveyed(self, survey: Survey) -> None:
        pass

    def made(self, made: Made) -> None:
        pass

    def checked(self, checks: list[Check]) -> None:
        pass


class _Quiet(Watcher):
    """Passes on progress, but no results: they are not those of the assets."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self.stop, self._watcher = watcher.stop, watcher

    def notice(self, message: str) -> None:
        self._watcher.notice(message)

    def begin(self, asset: str, files: int) -> None:
        self._watcher.begin(SIGNATURES, files)

    def advance(self, shard_key: str, pages: int, share_read: float) -> None:
        self._watcher.advance(shard_key, pages, share_read)


class Workspace:
    def __init__(self, plan: RefinePlan, survey: Survey, store: WorkStore, sources: Sources, watcher: Watcher) -> None:
        survey = survey.with_text_in(plan.options.text_column)
        self.plan, self.survey, self.store, self.sources, self.watcher = plan, survey, store, sources, watcher
        self.steps, self.text_column = plan.steps_for(survey), plan.options.text_column
        self.schema = schema_of(self.steps, survey.schema())  # of the dataset
        shown = {name.lower() for step in self.steps for name in step.scores()}
        self.scores = [name for name in self.schema.names if name.lower() in shown]
        has_crawl = "crawl_id" in self.schema.names
        self.every_column = self.schema if has_crawl else self.schema.append(pa.field("crawl_id", pa.string()))
        for step in (step for step in self.steps if step.does("judge_table")):
            step.judge_table(self.every_column.empty_table())  # so that a mistake shows before any work

    @cached_property
    def outside(self) -> "Workspace | None":
        """For the data of `--against`."""
        if not (plan := self.plan).against:
            return None
        store = self.store.beside(plan.signatures_place)
        survey = Surveyor(self.sources, self.watcher, self.text_column, store).survey(
            plan.against, plan.out, for_training=False
        )
        for notice in survey.notices:
            self.watcher.notice(f"--against: {notice}")
        if not survey.inputs:
            return None
        if own := next(iter({one.name for one in survey.inputs} & {one.name for one in self.survey.inputs}), ""):
            raise UsageError(f"{own} is both an input and under --against, so all its rows would be removed.")
        is_alike = all(found.with_text_in(self.text_column).has(self.text_column) for found in survey.inputs)
        if odd := next((one for one in survey.inputs if not (is_alike or one.with_text_in(TEXT).has(TEXT))), None):
            raise UsageError(f"{odd.name} has no column `markdown` or `text`, which --against needs. Rename its text.")
        signing = plan.for_signing(self.text_column if is_alike else TEXT)
        return Workspace(signing, survey, store, self.sources, _Quiet(self.watcher))

    def database(self) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
        return on_disk(self.store.scratch, self.plan.memory_bytes, self.plan.options.workers or usable_cores())

    def read(self, inputs: Sequence[Input]) -> Iterator[tuple[Input, Iterator[pa.Table]]]:
        """One file is downloaded ahead, so two are held at most."""
        if not inputs:
            return
        thread = ThreadPoolExecutor(1)

        def fetch(found: Input) -> tuple[ExitStack, Path]:
            held = ExitStack()
            return held, held.enter_context(self.sources.fetched(found.place, found.sha256))

        coming = deque(thread.submit(fetch, found) for found in inputs[:1])
        try:
            for number, found in enumerate(inputs):
                held, path = coming.popleft().result()
                with held:
                    self.wait_for_room()
                    coming.extend(thread.submit(fetch, later) for later in inputs[number + 1 : number + 2])
                    yield found, found.tables(path)
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    def wait_for_room(self) -> None:
        least = self.plan.options.min_free_gb
        while shutil.disk_usage(self.store.scratch).free < least * 2**30:
            self.watcher.notice_once(
                "disk", f"waiting: the disk of {self.plan.out} has under {least} GB free (--min-free-gb)"
            )
            self.watcher.sleep(DISK_CHECK_SECONDS)
        self.watcher.check_stop()
