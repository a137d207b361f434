"""What the steps share: the surveyed input, the work files, the workers, and whoever is watching."""

import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ccrawl_assets.engine.pool import Lost, Pool
from ccrawl_assets.refine.inputs import Input, Survey, tables_of
from ccrawl_assets.refine.plan import Plan
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.storage.tables import packed
from ccrawl_assets.storage.work_files import WorkStore
from ccrawl_assets.support.monitor import Monitor

INPUTS, SCORES, CLUSTERS, ROWS, DATASET, HUB_COMMIT = "inputs", "scores", "clusters", "rows", "dataset", "hub_commit"
DISK_CHECK_SECONDS = 10


class Made(NamedTuple):
    """A step's result, or its part for one input file."""

    asset: str
    version: str
    figures: Mapping[str, Any]
    is_new: bool  # not just found among the work files
    key: str | None = None


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str
    is_warning: bool = False  # the others stop the run


class Watcher(Monitor):
    def begin(self, asset: str, files: int) -> None:
        """So many files are about to be worked on."""

    def surveyed(self, survey: Survey) -> None:
        pass

    def made(self, made: Made) -> None:
        pass

    def checked(self, checks: list[Check]) -> None:
        pass


@dataclass(frozen=True)
class Workshop:
    plan: Plan
    survey: Survey
    schema: pa.Schema  # of the dataset
    store: WorkStore
    sources: Sources
    watcher: Watcher

    def read(self, inputs: Sequence[Input]) -> Iterator[tuple[Input, Iterator[pa.Table]]]:
        """One file is downloaded ahead, so two are held at most."""
        if not inputs:
            return
        thread, scratch = ThreadPoolExecutor(1), self.store.scratch

        def fetch(found: Input) -> tuple[ExitStack, Path]:
            held = ExitStack()
            return held, held.enter_context(self.sources.fetched(found.place, found.sha256, scratch))

        coming = deque(thread.submit(fetch, found) for found in inputs[:1])
        try:
            for number, found in enumerate(inputs):
                held, path = coming.popleft().result()
                with held:
                    self.wait_for_room()
                    coming.extend(thread.submit(fetch, later) for later in inputs[number + 1 : number + 2])
                    yield found, tables_of(path, found.name)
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


class Job(NamedTuple):
    subject: Any
    table: pa.Table
    arguments: tuple[object, ...] = ()


def answered(pool: Pool, task: str, jobs: Iterable[Job]) -> Iterator[tuple[Any, list[Any]]]:
    """Each job's subject and replies, in order. A table that ends a worker is cut until single rows are Lost."""

    def ask(job: Job) -> Future[Any]:
        return pool.submit(task, packed(job.table), *job.arguments)

    def replies(job: Job, future: Future[Any]) -> list[Any]:
        reply, middle = future.result(), len(job.table) // 2
        if not isinstance(reply, Lost):
            return [reply]
        if reply.waited_seconds or not middle:  # each half would wait as long again
            urls = enumerate(job.table["url"].to_pylist())
            return pool.singly(task, [(url or "", packed(job.table[at : at + 1])) for at, url in urls], *job.arguments)
        halves = [job._replace(table=half) for half in (job.table[:middle], job.table[middle:])]
        return [reply for half, future in [(half, ask(half)) for half in halves] for reply in replies(half, future)]

    waiting: deque[tuple[Job, Future[Any]]] = deque()
    for job in jobs:
        waiting.append((job, ask(job)))
        while waiting and (pool.is_far_ahead(len(waiting)) or waiting[0][1].done()):
            yield waiting[0][0].subject, replies(*waiting.popleft())
    while waiting:
        yield waiting[0][0].subject, replies(*waiting.popleft())
