"""One reading of input files through some of the steps, with the measures that are kept on the way."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import groupby, takewhile
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.pool import Lost, Pool, usable_cores
from ccrawl_assets.engine.step import SELECT, CorpusStep, Step
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.judging import VERDICTS, Judged, Route, RouteWorker, TableRunner, is_measured, with_verdicts
from ccrawl_assets.refine.measures import ROW
from ccrawl_assets.refine.workspace import MEASURES, ROWS, Workspace
from ccrawl_assets.steps.duplicates import Duplicates
from ccrawl_assets.steps.user_stages import UserStage
from ccrawl_assets.storage.json_lines import FAULT
from ccrawl_assets.storage.tables import names_of, packed, strings, values, with_columns
from ccrawl_assets.storage.work_files import Chunk, Draft, Item
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure

METHOD = 4  # raise it when the engine gives other verdicts or rows, or cuts files elsewhere; work files are made anew
BAD_LINE = (("step", SELECT), ("reason", "bad_line"))


class Batch(NamedTuple):
    rows: pa.Table  # as they came, with the columns that corpus steps have given them
    verdicts: pa.Table  # for each of them
    passing: list[pa.Table]  # see `Judged`


class Pass:
    """The steps between two corpus steps. Work is named by a digest of all that it was made from."""

    def __init__(self, space: Workspace, earlier: "Pass | None" = None, decisions: Item | None = None) -> None:
        self.space, self.earlier, self._decisions, self._decided = space, earlier, decisions, by_label(decisions)
        self.before: list[Pass] = [*earlier.before, earlier] if earlier else []
        self._passed: list[Step] = [*earlier._passed, *earlier._own] if earlier else []
        rest = space.steps[len(self._passed) :]
        ends = [at + 1 for at, step in enumerate(rest) if isinstance(step, CorpusStep)]
        self._own: list[Step] = rest[: min(ends, default=None)]
        self.is_final = not ends
        judging = [step.chosen() for step in self._own if not isinstance(step, CorpusStep)]
        self._measuring = {id(step): digest_of(self._measured_by(step)) for step in (*self._passed, *self._own)}
        self._version = digest_of([self._measuring[id(step)] for step in self._own], judging)

    def _measured_by(self, step: Step) -> object:
        """With the steps before it that change the row."""
        changers = [other for other in takewhile(lambda other: other is not step, self.space.steps) if other.rewrites]
        return (
            METHOD,
            self.space.text_column,
            [(type(s).__name__, s.method, s.measured_by()) for s in (*changers, step)],
        )

    @property
    def corpus_step(self) -> CorpusStep:
        step = self._own[-1]
        assert isinstance(step, CorpusStep)
        return step

    @property
    def asset(self) -> str:
        """That its work on each file makes."""
        return ROWS if self.is_final else self.corpus_step.assets[0]

    @cached_property
    def outside(self) -> "Pass | None":
        """The one that gives the data of `--against` the keys of this one's step."""
        is_for_duplicates = not self.is_final and isinstance(self.corpus_step, Duplicates)
        return Pass(self.space.outside) if is_for_duplicates and self.space.outside else None

    def stands_for(self, asset: str) -> bool:
        """Steps may share an asset's name, and Dagster then shows the work of the first."""
        return all(asset not in other.corpus_step.assets for other in self.before)

    def name(self, file: Input, kind: str = "") -> str:
        earlier = self.earlier and (self.earlier.name(file), [chunk.checksum for chunk in self._decided[file.key]])
        return f"{kind or self.asset}/{digest_of(self._version, file.sha256, file.crawl, earlier)}"

    def decisions_name(self) -> str:
        scored = [(file.key, self.name(file)) for file in self.space.survey.inputs]
        outside = self.outside and sorted(found.sha256 for found in self.outside.space.survey.inputs)
        return f"{self.corpus_step.assets[1]}/{digest_of(self.corpus_step.chosen(), scored, outside)}"

    def run(self, files: Sequence[Input]) -> Iterator[tuple[Input, Iterator[Batch]]]:
        space, options = self.space, self.space.plan.options
        # Steps that only look at columns run here: a list of hosts is large, and rows that they remove need not travel.
        here = [] if self.earlier else list(takewhile(_only_judges, self._own))
        replayed = [step for step in self._passed if _changes_rows(step)]
        has_new_text = any(step.rewrites for step in (*replayed, *self._own))
        rest = [step for step in self._own[len(here) :] if has_new_text or not step.follows_text]
        route = Route([*replayed, *rest], space.text_column, space.every_column, len(replayed), self.is_final)
        sent = route._replace(steps=[step.for_workers() for step in route.steps])
        seconds = options.stage_timeout * any(isinstance(step, UserStage) for step in route.steps)
        jobs = self._jobs(files, Route(here, space.text_column, space.every_column), route)
        limits = (step.most_workers for step in rest)
        workers = min(filter(None, (options.workers or usable_cores(), *limits)))
        with Pool(workers, partial(RouteWorker, sent), wall_seconds=seconds, monitor=space.watcher) as pool:
            answers = pool.in_order(jobs, lambda job: job.ask(pool))
            for file, of_file in groupby(answers, lambda answer: answer[0].file):
                yield file, self._batches(file, route, ((job, job.replies(pool, reply)) for job, reply in of_file))

    def _measures_name(self, step: Step, file: Input) -> str:
        after = (one for one in (*self.before, self) if one.earlier and one.earlier.corpus_step.changes_text)
        changes = [
            [c.checksum for c in one._decided[file.key]] for one in after if all(step is not s for s in one._passed)
        ]
        return f"{measures_of(file)}-{digest_of(self._measuring[id(step)], file.crawl, changes)}"

    def _jobs(self, files: Sequence[Input], here: Route, route: Route) -> Iterator["_Job"]:
        store = self.space.store
        wanted = {"url", route.text_column.lower(), *(name for step in route.steps for name in step.reads)}
        for file, tables in self.space.read(files):
            items = {
                at: item
                for at, s in enumerate(route.steps)
                if s.is_stored and is_measured(s) and (item := store.find(self._measures_name(s, file)))
            }
            chunks = {at: by_label(item) for at, item in items.items()}
            for rows, verdicts in self._so_far(file, tables):
                for step in self._own:
                    step.require(file, rows)
                rows = rows.drop_columns([FAULT] * (FAULT in rows.schema.names))
                going = with_columns(_with_usual_names(rows, file), [(ROW, verdicts[ROW])])
                if here.steps and verdicts["step"].null_count:
                    verdicts = with_verdicts(
                        verdicts,
                        TableRunner(here, going.filter(verdicts["step"].is_null()), {}, lambda _: None)
                        .judged()
                        .verdicts,
                    )
                names = {ROW, *route.loaded(going.schema)}
                going = going.select([name for name in going.schema.names if name in names or name.lower() in wanted])
                going = going.filter(verdicts["step"].is_null()) if route.steps else going[:0]
                label = str(verdicts[ROW][0]) if len(going) else ""
                stored = {at: list(map(packed, store.tables(items[at].name, chunks[at][label]))) for at in items}
                yield _Job(file, rows, verdicts, going, label, stored)

    def _so_far(self, file: Input, tables: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Each table with its verdicts, those of the last corpus step included."""
        if not (self.earlier and self._decisions):
            start = 0
            for rows in tables:
                numbers, start = pa.arange(start, start + len(rows)).cast(pa.uint32()), start + len(rows)
                verdicts = pa.table(
                    {field.name: pa.nulls(len(rows), field.type) for field in VERDICTS} | {ROW: numbers}
                )
                if FAULT in rows.schema.names:
                    named = (
                        (name, pc.if_else(rows[FAULT].is_valid(), text, verdicts[name])) for name, text in BAD_LINE
                    )
                    verdicts = with_columns(verdicts, [*named, ("value", rows[FAULT])])
                yield rows, verdicts
            return
        store, step = self.space.store, self.earlier.corpus_step
        item = store.get(self.earlier.name(file))
        decided = _Sorted(store.tables(self._decisions.name, self._decided[file.key]))
        given = [c.name for s in self._passed if isinstance(s, CorpusStep) for c in (*s.added(), *s.decided)]
        for rows, verdicts in zip(tables, store.tables(item.name, item.labelled("verdicts")), strict=True):
            verdicts = with_columns(verdicts, step.undecided(rows).items())
            if len(rows) and (own := decided.through(verdicts[ROW][-1].as_py())):
                names = pc.if_else(own["reason"].is_valid(), step.name, pa.scalar(None, pa.string()))
                verdicts = with_verdicts(verdicts, with_columns(own, [("step", names)]))
            yield (
                with_columns(rows, ((name, verdicts[name]) for name in given if name in verdicts.schema.names)),
                verdicts,
            )

    def _batches(self, file: Input, route: Route, answers: Iterable[tuple["_Job", list[Any]]]) -> Iterator[Batch]:
        store, watcher, drafts = self.space.store, self.space.watcher, dict[int, Draft]()
        stages = [step.name for step in route.steps if isinstance(step, UserStage)]
        suspects = "+".join(stages) or "".join(step.name for step in route.steps[-1:])  # a dead worker cannot say
        done, reached, faults = 0, 0, list[str]()
        with ExitStack() as writing:
            for job, replies in answers:
                verdicts, passing = job.verdicts, list[pa.Table]()
                for reply in replies:
                    if not isinstance(reply, Judged):
                        reply = self._lost(reply[0], reply[1], suspects)
                    for at, table in reply.measures.items():
                        if at not in drafts:
                            drafts[at] = writing.enter_context(
                                store.extending(self._measures_name(route.steps[at], file))
                            )
                        drafts[at].add(job.label, table)
                    verdicts = with_verdicts(with_verdicts(verdicts, reply.verdicts), reply.reported)
                    if len(reply.passing):
                        passing.append(reply.passing)
                    removed = reply.verdicts.filter(reply.verdicts["step"].is_valid()).to_pylist()
                    faults += (
                        "{step} failed with {reason}: {value}".format(**row) for row in removed if row["is_fault"]
                    )
                    reached += sum(row["step"] in stages or row["is_fault"] for row in removed)
                    for warning in (*reply.warnings, *faults[:1]):
                        watcher.notice_once(warning, f"warning: {warning}")
                yield Batch(job.rows, verdicts, passing)
                done, reached = done + len(verdicts), reached + verdicts["step"].null_count
                watcher.advance(file.key, len(verdicts), done / max(1, file.rows))
                watcher.check_stop()
            if faults and self.is_final:  # other rows may have been removed in favour of that one
                raise Failure(f"In {file.name}, {faults[0]}. Run again, or leave that row out with --where.")
            if len(faults) > max(1, reached / 2):
                raise Failure(f"On {len(faults):,} rows of {file.name}, {faults[0]}. Mend the stage, and run again.")

    def _lost(self, lost: Lost, number: pa.ChunkedArray, step: str) -> Judged:
        self.space.watcher.notice(f"warning: {step} failed with {lost.reason}: {lost.about()}")
        return Judged(
            pa.table(
                {ROW: number, "step": [step], "reason": [lost.reason], "value": [lost.about()], "is_fault": [True]}
            ),
            pa.table({}),
            {},
            set(),
        )


class _Job(NamedTuple):
    file: Input
    rows: pa.Table
    verdicts: pa.Table
    sent: pa.Table
    label: str  # of the batch, among the chunks of measures
    stored: Mapping[int, list[pa.Buffer]]

    def ask(self, pool: Pool) -> Any:
        return pool.submit("judged", packed(self.sent), self.stored) if len(self.sent) else None

    def replies(self, pool: Pool, reply: Any) -> list[Any]:
        """A table that ends a worker is cut until single rows are lost. Those come with their numbers."""
        middle, sent = len(self.sent) // 2, self.sent
        if not isinstance(reply, Lost):
            return [reply] * (reply is not None)
        if reply.waited_seconds or not middle:  # each half would wait as long again
            pages = [(url, packed(sent[at : at + 1])) for at, url in enumerate(strings(sent, "url").to_pylist())]
            replies = enumerate(pool.singly("judged", pages, self.stored))
            return [(one, sent[ROW][at : at + 1]) if isinstance(one, Lost) else one for at, one in replies]
        halves = [self._replace(sent=half) for half in (sent[:middle], sent[middle:])]
        return [one for half, asked in [(h, h.ask(pool)) for h in halves] for one in half.replies(pool, asked.result())]


class _Sorted:
    """Tables whose row numbers rise."""

    def __init__(self, tables: Iterator[pa.Table]) -> None:
        self._tables, self._held = tables, next(tables, None)

    def through(self, last: int) -> pa.Table | None:
        if self._held is None:
            return None
        while (count := bisect_left(self._held[ROW], last + 1, key=lambda value: value.as_py())) == len(self._held):
            if (more := next(self._tables, None)) is None:
                break
            self._held = pa.concat_tables([self._held, more])
        taken, self._held = self._held[:count], self._held[count:]
        return taken


def measures_of(file: Input) -> str:
    """How the names of all its stored measures start."""
    return f"{MEASURES}/{file.sha256[:16]}"


def _only_judges(step: Step) -> bool:
    return not is_measured(step) and not isinstance(step, CorpusStep)


def _changes_rows(step: Step) -> bool:
    return (
        is_measured(step)
        and not isinstance(step, CorpusStep)
        and bool(step.rewrites or step.follows_text or step.added())
    )


def by_label(item: Item | None) -> dict[str, list[Chunk]]:
    chunks = defaultdict(list)
    for chunk in item.chunks if item else ():
        chunks[chunk.label].append(chunk)
    return chunks


def _with_usual_names(rows: pa.Table, file: Input) -> pa.Table:
    """Steps know a column by our name, whatever another tool has called it."""
    kinds = {"crawl_date": pa.string(), "crawl_id": pa.string(), "language_confidence": pa.float64()}
    usual = {
        name: values(rows, name, kind)
        for name, kind in kinds.items()
        if names_of(rows.schema, name) not in ([], [name])
    }
    return with_columns(
        rows, (({"crawl_id": strings(rows, "crawl_id", file.crawl)} if file.crawl else {}) | usual).items()
    )
