"""Refine's rows as documents for the steps, and what comes of them as tables again. Most of it runs in the workers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import is_
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.corpus.parts import arrow_schema
from ccrawl_assets.document import Document
from ccrawl_assets.engine.runner import BATCH_DOCUMENTS, Entry, Runner
from ccrawl_assets.engine.step import AS_READ, CorpusStep, Step, Verdict
from ccrawl_assets.storage.tables import conformed, strings, unpacked, with_columns
from ccrawl_assets.support.declare import Column

ROW, DROPPED, NEW_TEXT, HAS_NOTES = "_row", "_dropped", "_new_text", "_has_notes"
VERDICTS = pa.schema({"step": pa.string(), "reason": pa.string(), "value": pa.string()})
Record = dict[str, Any]  # what one step has found in one row


class Stretch(NamedTuple):
    """The steps that a row takes in one reading of its file. The last is a corpus step, unless it is `is_final`."""

    steps: Sequence[Step]
    replayed: int  # so many of them have judged it before, and only give it their text and columns again
    is_final: bool
    text_column: str
    schema: pa.Schema  # of every column that a step may ask for


class Judged(NamedTuple):
    verdicts: pa.Table  # by row number. `step` is null for a row that passes; `reason` may name what it barely passed
    passing: pa.Table  # for the rows that pass: their keys for the corpus step or, at the end, the changed columns
    measures: dict[int, pa.Table]  # new ones, by the place of their step
    warnings: set[str]


class Judge:
    """There is one in each worker. `allow` renews the time limit."""

    def __init__(self, stretch: Stretch, allow: Callable[[float], None]) -> None:
        self._stretch, self._allow = stretch, allow
        for step in stretch.steps[stretch.replayed :]:
            step.prepare()

    def judged(self, rows: pa.Buffer, stored: Mapping[int, Sequence[pa.Buffer]]) -> Judged:
        records = {
            at: {r[ROW]: r for table in tables for r in unpacked(table).to_pylist()} for at, tables in stored.items()
        }
        return Rows(self._stretch, unpacked(rows), self._allow, records).judged()


def is_measured(step: Step) -> bool:
    return step.does("measure", "measure_batch") and not step.is_given


def loaded_columns(stretch: Stretch, schema: pa.Schema) -> list[str]:
    names = {name for step in stretch.steps for name in step.loaded(schema, stretch.is_final)}
    return [name for name in schema.names if name in names and name not in (stretch.text_column, ROW)]


class Rows(Runner):
    """A table of rows that have passed so far. A step measures only those for which `records` has nothing."""

    def __init__(
        self,
        stretch: Stretch,
        table: pa.Table,
        allow: Callable[[float], None],
        records: Mapping[int, Mapping[int, Record]],
    ) -> None:
        notes = arrow_schema([note for step in stretch.steps for note in step.notes])
        self._stretch, self._table, self._records, self._numbers = stretch, table, records, table[ROW].to_pylist()
        self._kinds = {field.name: field.type for field in (*stretch.schema, *table.schema, *notes)}
        stored = (name for name in self._kinds if name not in (*notes.names, ROW, stretch.text_column))
        super().__init__({name: Column(name, self._kinds[name], "", nullable=True) for name in stored}, allow)
        self._as_read = {name: table[name].to_pylist() for name in loaded_columns(stretch, table.schema)}
        has_text = any(map(is_measured, stretch.steps))
        self._texts = strings(table, stretch.text_column).to_pylist() if has_text else [""] * len(table)
        names, urls = (AS_READ, *self._as_read), strings(table, "url").to_pylist()
        self._entries = [
            Entry(Document(urls[at], values[0], dict(zip(names, values, strict=True))), at)
            for at, values in enumerate(zip(self._texts, *self._as_read.values(), strict=True))
        ]
        self._places = {id(step): at for at, step in enumerate(stretch.steps)}
        self._new: dict[int, list[Record]] = defaultdict(list)
        self._changed: dict[int, set[str]] = defaultdict(set)

    def judged(self) -> Judged:
        steps, entries = self._stretch.steps, self._entries
        size = BATCH_DOCUMENTS if any(map(is_measured, steps)) else len(entries)
        for start in range(0, len(entries), size):
            self.run(steps, entries[start : start + size])
        verdicts = [(self._numbers[e.number], e.step and e.step.name, *e.verdict[:2]) for e in entries if e.verdict]
        schema = VERDICTS.insert(0, pa.field(ROW, pa.uint32()))
        table = pa.table(list(zip(*verdicts, strict=True)), schema) if verdicts else schema.empty_table()
        measures = {at: self._measures(at) for at, records in self._new.items() if records}
        return Judged(table, self._passing([entry for entry in entries if not entry.step]), measures, self.warnings)

    def measure(self, step: Step, entries: list[Entry]) -> None:
        if step.is_stored and not step.is_given:
            self._measure_once(step, entries)
        elif not step.is_given:
            super().measure(step, entries)

    def _measure_once(self, step: Step, entries: list[Entry]) -> None:
        at = self._places[id(step)]
        entries = [entry for entry in entries if not self._restore(at, entry)] if self._records.get(at) else entries
        before = [(entry.document.markdown, dict(entry.document.columns)) for entry in entries] if step.rewrites else []
        super().measure(step, entries)
        own = [
            column.name
            for column in (*step.notes, *step.added())
            if not isinstance(step, CorpusStep) or column in step.notes
        ]
        self._changed[at].update(own)
        for number, entry in enumerate(entries):
            record = entry.document.columns | {ROW: self._numbers[entry.number]}
            record[DROPPED] = entry.verdict.reason if entry.step and entry.verdict else None
            if before and not entry.step:
                text, columns = before[number]
                changed = [
                    name for name, value in entry.document.columns.items() if columns.get(name, self) is not value
                ]
                record[NEW_TEXT] = None if entry.document.markdown == text else entry.document.markdown
                record[HAS_NOTES] = any(str(name).startswith("_") for name in changed)
                self._changed[at].update(n for n in changed if n in self.columns and columns.get(n) != record[n])
            self._new[at] += [record] * (not entry.error)  # the cause of an error may pass

    def _restore(self, at: int, entry: Entry) -> bool:
        record = self._records[at].get(row := self._numbers[entry.number])
        if not record or (record.get(HAS_NOTES) and self._is_measured_after(at, row)):
            return False  # a stage's notes for the next are not stored
        entry.document.columns |= {name: value for name, value in record.items() if name in self._kinds and name != ROW}
        entry.document.markdown = record.get(NEW_TEXT) or entry.document.markdown
        entry.settle(self._stretch.steps[at], record[DROPPED] and Verdict(record[DROPPED]))
        return True

    def _is_measured_after(self, at: int, row: int) -> bool:
        later = (
            self._records.get(n, {}).get(row)
            for n, s in enumerate(self._stretch.steps)
            if n > at and s.does("measure_batch")
        )
        return next((not record for record in later if not record or record[DROPPED]), False)

    def _measures(self, at: int) -> pa.Table:
        kinds = {ROW: pa.uint32(), DROPPED: pa.string()} | {
            name: self._kinds[name] for name in sorted(self._changed[at])
        }
        kinds |= {NEW_TEXT: pa.string(), HAS_NOTES: pa.bool_()} if self._stretch.steps[at].rewrites else {}
        return pa.table({name: pa.array([r.get(name) for r in self._new[at]], kind) for name, kind in kinds.items()})

    def verdicts(self, step: Step, entries: list[Entry]) -> Iterable[Any]:
        if self._places[id(step)] < self._stretch.replayed:
            return [None] * len(entries)
        return (
            step.judge_table(self._read_by(step, entries))
            if step.does("judge_table")
            else super().verdicts(step, entries)
        )

    def _passing(self, entries: list[Entry]) -> pa.Table:
        last, text = self._stretch.steps[-1], self._stretch.text_column
        if entries and isinstance(last, CorpusStep) and not self._stretch.is_final:
            rows = self._read_by(last, entries)
            return with_columns(
                last.keys(rows), [("row", pa.array([self._numbers[e.number] for e in entries], pa.uint32()))]
            )
        names = [text, *self.columns] if entries and self._stretch.is_final else []
        changed = {name: column for name in names if (column := self._changed_column(name, entries)) is not None}
        return pa.table(changed | {ROW: pa.nulls(len(entries) * bool(names))})

    def _read_by(self, step: Step, entries: list[Entry]) -> pa.Table:
        """The columns that it reads, as they are by now."""
        wanted = {"url", *step.reads, *(note.name for note in step.notes)}
        schema = pa.schema({name: kind for name, kind in self._kinds.items() if name.lower() in wanted})
        changed = {name: column for name in schema.names if (column := self._changed_column(name, entries)) is not None}
        table = self._table.select(
            [name for name in schema.names if name in self._table.schema.names and name not in changed] + [ROW]
        )
        table = table if len(entries) == len(table) else table.take(pa.array([entry.number for entry in entries]))
        return conformed(with_columns(table, changed.items()), schema)

    def _changed_column(self, name: str, entries: list[Entry]) -> pa.Array | None:
        """None where it is as in the table."""
        values: list[Any]
        as_read: list[Any]
        if name == self._stretch.text_column:
            values, as_read = [entry.document.markdown for entry in entries], self._texts
        else:
            values = [entry.document.columns.get(name) for entry in entries]
            as_read = self._as_read.get(name) or [None] * len(self._entries)
        if all(map(is_, values, (as_read[entry.number] for entry in entries))):
            return None
        try:
            return pa.array(values, self._kinds[name])
        except (pa.ArrowException, OverflowError):  # another tool's column of that name, such as a signed simhash
            return None


def with_verdicts(verdicts: pa.Table, new: pa.Table) -> pa.Table:
    """Both have row numbers. A new value replaces the old one, and null does not."""
    if not len(new):
        return verdicts
    own = new.take(pc.index_in(verdicts[ROW], new[ROW]))
    had = verdicts.schema.names
    return with_columns(
        verdicts, ((n, pc.coalesce(own[n], verdicts[n]) if n in had else own[n]) for n in own.schema.names)
    )
