"""Refine's rows as documents for the steps, and what comes of them as tables again. Most of it runs in the workers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import is_
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.document import Document
from ccrawl_assets.engine.runner import BATCH_DOCUMENTS, Entry, Runner
from ccrawl_assets.engine.step import AS_READ, CorpusStep, Step
from ccrawl_assets.refine.measures import ROW, Measures
from ccrawl_assets.steps.language import ModelLanguage
from ccrawl_assets.storage.tables import arrow_schema, conformed, strings, unpacked, with_columns
from ccrawl_assets.support.declare import Column
from ccrawl_assets.text.scans import SCANS

VERDICTS = pa.schema(
    {ROW: pa.uint32(), "step": pa.string(), "reason": pa.string(), "value": pa.string(), "is_fault": pa.bool_()}
)
REPORTED = "_reported_"  # before the name of a column that the verdicts carry, also for rows that are removed later
CACHED_DOCUMENTS = 8  # whose words stay in the processor's cache from one step to the next


class Route(NamedTuple):
    """The steps that a row takes in one reading of its file."""

    steps: Sequence[Step]
    text_column: str
    schema: pa.Schema  # of every column that a step may ask for
    replayed: int = 0  # so many have judged it in an earlier pass, and only give it their text and columns again
    is_final: bool = False

    def loaded(self, schema: pa.Schema) -> list[str]:
        names = {name for step in self.steps for name in step.loaded(schema, self.is_final)}
        return [name for name in schema.names if name in names and name not in (self.text_column, ROW)]


class Judged(NamedTuple):
    verdicts: pa.Table  # `step` is null for a row that passes; `reason` may then name what it barely passed
    passing: pa.Table  # for the rows that pass: their keys for the corpus step or, at the end, the changed columns
    measures: dict[int, pa.Table]  # new ones, by the place of their step
    warnings: set[str]
    reported: pa.Table | None = None


class RouteWorker:
    """There is one in each process of the pool. `allow` renews the time limit."""

    def __init__(self, route: Route, allow: Callable[[float], None]) -> None:
        self._route, self._allow = route, allow
        for step in route.steps[route.replayed :]:
            step.prepare()

    def judged(self, rows: pa.Buffer, stored: Mapping[int, Sequence[pa.Buffer]]) -> Judged:
        return TableRunner(self._route, unpacked(rows), stored, self._allow).judged()


def is_measured(step: Step) -> bool:
    return step.does("measure", "measure_batch") and not step.is_given


class TableRunner(Runner):
    """For a table of rows that have passed so far. A step measures only those that `stored` lacks."""

    def __init__(
        self, route: Route, table: pa.Table, stored: Mapping[int, Sequence[pa.Buffer]], allow: Callable[[float], None]
    ) -> None:
        kinds = {field.name: field.type for field in (*route.schema, *table.schema) if field.name != ROW}
        columns = {
            name: Column(name, kind, "", nullable=True) for name, kind in kinds.items() if name != route.text_column
        }
        super().__init__(columns, allow)
        self._route, self._table = route, table
        self._kinds = kinds | {f.name: f.type for step in route.steps for f in arrow_schema(step.notes)}
        self._measures = {
            at: Measures(step, map(unpacked, stored.get(at, ())), self._kinds)
            for at, step in enumerate(route.steps)
            if step.is_stored and is_measured(step)
        }
        texts = strings(table, route.text_column) if any(map(is_measured, route.steps)) else pa.repeat("", len(table))
        self._as_read = pa.table(
            {AS_READ: texts} | {name: table[name] for name in route.loaded(table.schema)}
        ).to_pylist()
        places = zip(strings(table, "url").to_pylist(), self._as_read, table[ROW].to_pylist(), strict=True)
        self._entries = [Entry(Document(url, row[AS_READ], dict(row)), number) for url, row, number in places]

    def judged(self) -> Judged:
        steps, entries = self._route.steps, self._entries
        size = BATCH_DOCUMENTS if any(step.does("measure_batch", "judge_table") for step in steps) else CACHED_DOCUMENTS
        size = size if any(map(is_measured, steps)) else len(entries)
        for start in range(0, len(entries), size):
            self.run(steps, entries[start : start + size])
            SCANS.release()
        found = [(e.number, e.step and e.step.name, *e.verdict[:2], e.verdict.is_fault) for e in entries if e.verdict]
        verdicts = pa.table(list(zip(*found, strict=True)), VERDICTS) if found else VERDICTS.empty_table()
        measures = {at: table for at, own in self._measures.items() if len(table := own.new_table())}
        passing = self._passing([entry for entry in entries if not entry.step])
        return Judged(verdicts, passing, measures, self.warnings, self._reported())

    def _reported(self) -> pa.Table | None:
        own = self._route.steps[self._route.replayed :]
        scores = {name.lower() for step in own for name in step.scores()}
        names = [name for name in self._kinds if name.lower() in scores]
        names += ["language"] * any(isinstance(step, ModelLanguage) for step in own)
        found = {name: [entry.document.columns.get(name) for entry in self._entries] for name in names}
        columns = {REPORTED + name: pa.array(found[name], self._kinds[name]) for name in names}
        return pa.table({ROW: self._table[ROW]} | columns) if names else None

    def measure(self, at: int, step: Step, entries: list[Entry]) -> None:
        if measures := self._measures.get(at):
            unmeasured = []
            for entry in entries:
                if measures.lacks(entry) or (measures.left_notes(entry) and self._meets_a_new_stage(at, entry)):
                    unmeasured.append(entry)
                else:
                    measures.restore(entry)
            measures.take(unmeasured, self.measure_now)
        elif not step.is_given:
            self.measure_now(step, entries)

    def _meets_a_new_stage(self, after: int, entry: Entry) -> bool:
        for at, later in self._measures.items():
            if (
                at > after
                and self._route.steps[at].does("measure_batch")
                and (later.lacks(entry) or later.removes(entry))
            ):
                return later.lacks(entry)
        return False

    def verdicts(self, at: int, step: Step, entries: list[Entry]) -> Iterable[Any]:
        if at < self._route.replayed:
            return [None] * len(entries)
        if step.does("judge_table"):
            return step.judge_table(self._read_by(step, entries))
        return super().verdicts(at, step, entries)

    def _passing(self, entries: list[Entry]) -> pa.Table:
        last, numbers = self._route.steps[-1], pa.array([entry.number for entry in entries], pa.uint32())
        if entries and self._route.is_final:
            return pa.table({ROW: numbers} | self._changed([self._route.text_column, *self.columns], entries))
        if entries and isinstance(last, CorpusStep):
            return with_columns(last.keys(self._read_by(last, entries)), [("row", numbers)])
        return pa.table({})

    def _read_by(self, step: Step, entries: list[Entry]) -> pa.Table:
        """The columns that it reads, as they are by now."""
        wanted = {"url", *step.reads, *(note.name for note in step.notes)}
        schema = pa.schema({name: kind for name, kind in self._kinds.items() if name.lower() in wanted})
        table = self._table.select([name for name in self._table.schema.names if name in schema.names])
        return conformed(
            with_columns(table.take(self._places(entries)), self._changed(schema.names, entries).items()), schema
        )

    def _places(self, entries: list[Entry]) -> pa.Array:
        return pc.index_in(pa.array([entry.number for entry in entries], pa.uint32()), self._table[ROW])

    def _changed(self, names: Iterable[str], entries: list[Entry]) -> dict[str, pa.Array]:
        """Those columns that are no longer as in the table."""
        changed, as_read = {}, [self._as_read[at] for at in self._places(entries).to_pylist()]
        for name in names:
            is_text = name == self._route.text_column
            values = [e.document.markdown if is_text else e.document.columns.get(name) for e in entries]
            if not all(map(is_, values, [row.get(AS_READ if is_text else name) for row in as_read])):
                with suppress(OverflowError):  # another tool's column of that name, such as a signed simhash
                    changed[name] = pa.array(values, self._kinds[name])
        return changed


def with_verdicts(verdicts: pa.Table, new: pa.Table | None) -> pa.Table:
    """Both have row numbers. A new value replaces the old one, and null does not."""
    if not new:
        return verdicts
    own = new.take(pc.index_in(verdicts[ROW], new[ROW]))
    had = verdicts.schema.names
    return with_columns(
        verdicts, ((n, pc.coalesce(own[n], verdicts[n]) if n in had else own[n]) for n in own.schema.names)
    )
