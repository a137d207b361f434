"""The steps in order. Each first does what the ones before it have left undone, so any of them resumes a run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import TypeVar

from filelock import FileLock, Timeout

from ccrawl_assets.corpus.folder import REFINE_FOLDER
from ccrawl_assets.refine.dataset import LISTING, DatasetStep, Result
from ccrawl_assets.refine.earlier_inputs import require_listed, require_unlisted
from ccrawl_assets.refine.inputs import FIRST_SURVEY, SURVEY, Input, Survey
from ccrawl_assets.refine.plan import REPORT, Plan
from ccrawl_assets.refine.publisher import Publisher
from ccrawl_assets.refine.rows import PIECES, RowsStep
from ccrawl_assets.refine.scores import score, scores_name
from ccrawl_assets.refine.sources import Sources
from ccrawl_assets.refine.workshop import INPUTS, Made, Watcher, Workshop
from ccrawl_assets.steps.duplicates.clusters import cluster, clusters_name
from ccrawl_assets.storage.column_types import may_lose_values, require_exact
from ccrawl_assets.storage.work_files import Spoiled, WorkStore, digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.retry import Retry

T = TypeVar("T")


def refine(plan: Plan, watcher: Watcher) -> Result:
    with closing(Flow(plan, watcher)) as flow:
        return flow.everything()


class Flow:
    def __init__(self, plan: Plan, watcher: Watcher) -> None:
        options = plan.options
        self._plan, self._watcher, self._retry = plan, watcher, Retry(options.retries, watcher)
        self._store = WorkStore(plan.work_place, plan.out / REFINE_FOLDER, self._retry, options.timeout)
        self._sources = Sources(plan.account, self._retry, options.timeout)

    def close(self) -> None:
        self._store.close()

    def everything(self) -> Result:
        shop = self._surveyed()
        publisher = self._publisher(shop)
        with self._alone():
            self._protect_output(shop)
            self._adopt(shop)
            return self._mending(lambda: self._finish(publisher))

    def survey(self) -> None:
        shop = self._surveyed()
        self._publisher(shop)
        self._protect_output(shop)
        self._adopt(shop)

    def score(self, keys: Sequence[str]) -> None:
        score(self._shop, self._inputs(keys))

    def cluster(self) -> None:
        self._mending(self._clustered)

    def write_rows(self, keys: Sequence[str]) -> None:
        def write() -> None:
            clusters = self._store.find(clusters_name(self._shop))
            (RowsStep(self._shop, clusters) if clusters else self._clustered()).make_missing(self._inputs(keys))

        self._mending(write)

    def write_dataset(self, publishes: bool) -> Result:
        publisher = self._publisher(self._shop) if publishes else None
        with self._alone():
            self._protect_output(self._shop)
            return self._mending(lambda: self._finish(publisher))

    def check(self) -> None:
        def check() -> None:
            (rows := self._clustered()).make_missing(self._shop.survey.inputs)
            DatasetStep(self._shop, rows, None).checked()

        self._mending(check)

    def _clustered(self) -> RowsStep:
        score(self._shop, self._shop.survey.inputs)
        return RowsStep(self._shop, cluster(self._shop))

    def _finish(self, publisher: Publisher | None) -> Result:
        shop, rows = self._shop, self._clustered()
        rows.make_missing(shop.survey.inputs)
        step = DatasetStep(shop, rows, publisher)
        result = step.run()
        items = [SURVEY, LISTING, clusters_name(shop), *(file.note for file in step.files)]
        items += (name for found in shop.survey.inputs for name in (scores_name(shop, found), rows.name(found)))
        needed = {f"{name}.{suffix}" for name in items for suffix in ("json", "bin")}
        needed |= {REPORT, *result.files, *(f"{rows.name(found, PIECES)}.json" for found in shop.survey.inputs)}
        self._store.delete(sorted(self._store.paths() - needed))
        return result

    @cached_property
    def _shop(self) -> Workshop:
        """With the latest survey, so that the runs of a backfill all see the same files."""
        survey = self._latest_survey()
        if survey and survey.typed == self._plan.inputs:
            return self._workshop(survey)
        return self._adopt(self._surveyed())

    def _latest_survey(self) -> Survey | None:
        item = self._store.find(SURVEY)
        return Survey.from_json(item.facts) if item else None

    def _surveyed(self) -> Workshop:
        shop = self._workshop(Survey.take(self._plan.inputs, self._sources, self._latest_survey(), self._plan.out))
        schema = shop.survey.schema()
        for found, tables in shop.read(
            [found for found in shop.survey.inputs if may_lose_values(found.schema, schema)]
        ):
            require_exact(tables, schema, found.name)
        return shop

    def _workshop(self, survey: Survey) -> Workshop:
        return Workshop(self._plan, survey, self._plan.schema(survey), self._store, self._sources, self._watcher)

    def _adopt(self, shop: Workshop) -> Workshop:
        survey, self._shop = shop.survey, shop
        with self._store.writing(SURVEY) as draft:
            draft.facts = survey.to_json()
        self._watcher.surveyed(survey)
        for warning in self._plan.warnings(survey):
            self._watcher.notice(warning)
        version = digest_of([(found.name, found.sha256) for found in survey.inputs])
        figures = {"files": len(survey.inputs), "rows": survey.rows, "inputs": ", ".join(survey.typed)[:1000]}
        self._watcher.made(Made(INPUTS, version, figures, False))
        return shop

    def _inputs(self, keys: Sequence[str]) -> list[Input]:
        by_key = {found.key: found for found in self._shop.survey.inputs}
        if unknown := [key for key in keys if key not in by_key]:
            raise UsageError(f"{unknown[0]} is no file of these inputs. Materialize refine/inputs, and choose again.")
        return [by_key[key] for key in keys]

    def _publisher(self, shop: Workshop) -> Publisher | None:
        return Publisher(shop, self._retry, self._earlier_names()) if self._plan.repo else None

    def _protect_output(self, shop: Workshop) -> None:
        out = self._plan.out
        files = {str(path): partial(path.open, "rb") for path in out.glob("data/*/refined-*")}
        if files and not self._plan.options.overwrite:
            if listed := self._store.find(LISTING):
                require_listed(shop, str(out), listed.facts)
            else:
                require_unlisted(shop, str(out), files, self._earlier_names())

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
            except Spoiled as error:
                if error.name in mended:
                    raise
                self._watcher.notice(f"the work file {error.name} is damaged or gone, and is made again")
                mended.add(error.name)
                self._store.discard(error.name)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = FileLock(self._store.scratch.parent / "writing", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(
                f"Another refine is writing to {self._plan.out}. Wait for it, or choose another --out."
            ) from None
        try:
            yield
        finally:
            lock.release()
