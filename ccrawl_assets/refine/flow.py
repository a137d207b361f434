"""The steps in order. Each first does what the ones before it have left undone, so any of them resumes a run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TypeVar

from filelock import FileLock, Timeout

from ccrawl_assets.corpus.folder import REFINE_FOLDER, REFINED_FILE
from ccrawl_assets.refine.dataset import LISTING, DatasetWriter, Result
from ccrawl_assets.refine.decisions import decide, last_pass, open_pass, score
from ccrawl_assets.refine.earlier_inputs import require_listed, require_unlisted
from ccrawl_assets.refine.files import DATA_GLOBS
from ccrawl_assets.refine.inputs import FIRST_SURVEY, SURVEY, Input, Survey
from ccrawl_assets.refine.passes import Pass, measures_of
from ccrawl_assets.refine.plan import REPORT, RefinePlan
from ccrawl_assets.refine.publisher import DatasetPublisher
from ccrawl_assets.refine.rows import PIECES, SortedRows
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.refine.surveyor import Surveyor
from ccrawl_assets.refine.workspace import INPUTS, RANKS, ROWS, Made, Watcher, Workspace
from ccrawl_assets.storage.column_types import may_lose_values, require_exact
from ccrawl_assets.storage.hub.repo import require_write_token
from ccrawl_assets.storage.work_files import DamagedItem, WorkStore
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.html_report import require_replaceable
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_task
from ccrawl_assets.support.units import counted

T = TypeVar("T")


class Flow:
    def __init__(self, plan: RefinePlan, watcher: Watcher) -> None:
        options = plan.options
        self._plan, self._watcher, self._retry = plan, watcher, Retry(options.retries, watcher)
        self._store = WorkStore(plan.work_place, plan.out / REFINE_FOLDER, self._retry, options.timeout)
        plan.output.open(self._retry)
        self._sources = Sources(plan.account, self._retry, options.timeout, lambda: self._store.scratch)

    def close(self) -> None:
        self._store.close()

    def everything(self) -> Result:
        space = self._surveyed()
        publisher = self._publisher(space)
        with self._alone():
            self._protect_output(space)
            self._adopt(space)
            return self._mending(lambda: self._finish(publisher))

    def survey(self) -> None:
        space = self._surveyed()
        self._publisher(space)
        self._protect_output(space)
        self._adopt(space)

    def score(self, keys: Sequence[str]) -> None:
        self._mending(lambda: score(Pass(self._space), self._inputs(keys)))

    def cluster(self) -> None:
        self._mending(self._before_ranking)

    def rank(self, keys: Sequence[str]) -> None:
        def rank() -> None:
            if not (current := self._before_ranking()).is_final:
                score(current, self._inputs(keys))

        self._mending(rank)

    def cut(self) -> None:
        self._mending(self._clustered)

    def write_rows(self, keys: Sequence[str]) -> None:
        def write() -> None:
            current = open_pass(self._space)
            (SortedRows(current) if current.is_final else self._clustered()).make_missing(self._inputs(keys))

        self._mending(write)

    def share(self) -> tuple[str, int]:
        """Does one task's share of the work on single files that needs no new decision. Returns its kind and size."""
        self.survey()
        current, files = open_pass(self._space), self._space.survey.inputs[parse_task(self._plan.options.task)]
        self._mending(lambda: SortedRows(current).make_missing(files) if current.is_final else score(current, files))
        if outside := current.outside:
            score(outside, outside.space.survey.inputs[parse_task(self._plan.options.task)])
        return current.asset, len(files)

    def decide_for_tasks(self) -> tuple[str, int]:
        """Lists the input, and lets a corpus step decide if all files are scored. Returns what tasks can do next."""
        self.survey()
        current, files = open_pass(self._space), self._space.survey.inputs
        if not current.is_final and all(self._store.find(current.name(file)) for file in files):
            current = self._mending(lambda: decide(current))
        return current.asset, len(files)

    def write_dataset(self, publishes: bool) -> Result:
        publisher = self._publisher(self._space) if publishes else None
        with self._alone():
            self._protect_output(self._space)
            return self._mending(lambda: self._finish(publisher))

    def check(self) -> None:
        def check() -> None:
            (rows := self._clustered()).make_missing(self._space.survey.inputs)
            DatasetWriter(self._space, rows, None).checked()

        self._mending(check)

    def _before_ranking(self) -> Pass:
        current = Pass(self._space)
        while current.asset not in (RANKS, ROWS):
            current = decide(current)
        return current

    def _clustered(self) -> SortedRows:
        return SortedRows(last_pass(self._space))

    def _finish(self, publisher: DatasetPublisher | None) -> Result:
        space, rows = self._space, self._clustered()
        rows.make_missing(space.survey.inputs)
        step = DatasetWriter(space, rows, publisher)
        result = step.run()
        items = [SURVEY, LISTING, *(one.decisions_name() for one in rows.last.before), *(f.note for f in step.files)]
        items += (one.name(found) for found in space.survey.inputs for one in rows.last.before)
        items += map(rows.name, space.survey.inputs)
        needed = {f"{name}.{suffix}" for name in items for suffix in ("json", "bin")}
        needed |= {REPORT, *result.files, *(f"{rows.name(found, PIECES)}.json" for found in space.survey.inputs)}
        needed |= {f"{name}.json" for file in step.files for name, _ in file.parts}
        measured = set(map(measures_of, space.survey.inputs))  # for any later options
        self._store.delete(
            sorted(path for path in self._store.paths() - needed if path.partition("-")[0] not in measured)
        )
        return result

    @cached_property
    def _space(self) -> Workspace:
        """With the latest survey, so that the runs of a backfill all see the same files."""
        survey = self._latest_survey()
        if survey and survey.typed == self._plan.inputs:
            return self.workspace(survey)
        return self._adopt(self._surveyed())

    def _latest_survey(self) -> Survey | None:
        item = self._store.find(SURVEY)
        return Survey.from_json(item.facts) if item else None

    def listed(self) -> Survey:
        plan = self._plan
        if plan.repo:
            require_write_token(plan.repo, plan.account, self._retry, plan.options.timeout)
        return Surveyor(
            self._sources, self._watcher, plan.options.text_column, self._store, self._latest_survey()
        ).survey(plan.inputs, plan.out)

    def _surveyed(self) -> Workspace:
        space = self.workspace(self.listed())
        if space.outside:
            self._watcher.inform(f"comparing with {counted(space.outside.survey.rows, 'row')} of --against")
        schema = space.survey.schema()
        for found, tables in space.read(
            [found for found in space.survey.inputs if may_lose_values(found.schema, schema)]
        ):
            require_exact(tables, schema, found.name)
        return space

    def workspace(self, survey: Survey) -> Workspace:
        return Workspace(self._plan, survey, self._store, self._sources, self._watcher)

    def _adopt(self, space: Workspace) -> Workspace:
        survey, self._space = space.survey, space
        with self._store.writing(SURVEY) as draft:
            draft.facts = survey.to_json()
        self._watcher.surveyed(survey)
        for warning in (*survey.notices, *(text for step in space.steps for text in step.warnings(survey.inputs))):
            self._watcher.notice(warning)
        version = digest_of([(found.name, found.sha256) for found in survey.inputs])
        figures = {"files": len(survey.inputs), "rows": survey.rows, "inputs": ", ".join(survey.typed)[:1000]}
        self._watcher.made(Made(INPUTS, version, figures, False))
        return space

    def _inputs(self, keys: Sequence[str]) -> list[Input]:
        by_key = {found.key: found for found in self._space.survey.inputs}
        if unknown := [key for key in keys if key not in by_key]:
            raise UsageError(f"{unknown[0]} is no file of these inputs. Materialize refine/inputs, and choose again.")
        return [by_key[key] for key in keys]

    def _publisher(self, space: Workspace) -> DatasetPublisher | None:
        return DatasetPublisher(space, self._retry, self._earlier_names()) if self._plan.repo else None

    def _protect_output(self, space: Workspace) -> None:
        out = self._plan.output
        out.fetch(REPORT, self._store.scratch / REPORT)
        require_replaceable(out.folder / REPORT)
        files = {
            str(path): partial(path.open, "rb")
            for glob in DATA_GLOBS
            for path in out.view.glob(glob)
            if REFINED_FILE.search(str(path))
        }
        if files and not self._plan.options.overwrite:
            if listed := self._store.find(LISTING):
                require_listed(space, out.shown(), listed.facts)
            else:
                require_unlisted(space, out.shown(), files, self._earlier_names())

    def _earlier_names(self) -> list[str]:
        """The inputs as version 0.2 noted them."""
        item = self._store.find(FIRST_SURVEY)
        return item.facts["typed"] if item else []

    def _mending(self, action: Callable[[], T]) -> T:
        """Makes a damaged work file again, once."""
        mended = set()
        while True:
            try:
                return action()
            except DamagedItem as error:
                if error.name in mended:
                    raise
                self._watcher.notice(f"the work file {error.name} is damaged or gone, and is made again")
                mended.add(error.name)
                self._store.discard(error.name)
                if self._space.outside:
                    self._space.outside.store.discard(error.name)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = FileLock(self._store.scratch.parent / "writing", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(
                f"Another refine is writing to {self._plan.output.shown()}. Wait for it, or choose another --out."
            ) from None
        try:
            yield
        finally:
            lock.release()
