"""What one step has found in some rows: read from the work files, or noted to be stored there."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pyarrow as pa

from ccrawl_assets.engine.runner import Entry
from ccrawl_assets.engine.step import CorpusStep, Step, Verdict

ROW = "_row"  # a row's number in its file
REMOVAL = pa.struct({"reason": pa.string(), "value": pa.string(), "removes": pa.bool_(), "is_fault": pa.bool_()})
BESIDE_COLUMNS = {ROW: pa.uint32(), "_removal": REMOVAL, "_new_text": pa.string(), "_has_notes": pa.bool_()}


class Measures:
    def __init__(self, step: Step, stored: Iterable[pa.Table], kinds: Mapping[str, pa.DataType]) -> None:
        self._step, self._kinds = step, kinds
        self._known = {record[ROW]: record for table in stored for record in table.to_pylist()}
        self._new: list[dict[str, Any]] = []
        own = step.notes if isinstance(step, CorpusStep) else (*step.notes, *step.added())
        self._names = {column.name for column in own}

    def lacks(self, entry: Entry) -> bool:
        return entry.number not in self._known

    def removes(self, entry: Entry) -> bool:
        return bool(self._known[entry.number]["_removal"])

    def left_notes(self, entry: Entry) -> bool:
        """A stage's own notes for the next one can be anything, and so are not stored."""
        return bool(self._known[entry.number]["_has_notes"])

    def restore(self, entry: Entry) -> None:
        record, document = self._known[entry.number], entry.document
        document.columns |= {name: value for name, value in record.items() if name not in BESIDE_COLUMNS}
        document.markdown = record["_new_text"] or document.markdown
        entry.settle(self._step, record["_removal"] and Verdict(**record["_removal"]))

    def take(self, entries: list[Entry], measure: Callable[[Step, list[Entry]], None]) -> None:
        before = [(e.document.markdown, dict(e.document.columns)) for e in entries if self._step.rewrites]
        measure(self._step, entries)
        records = [entry.document.columns | {ROW: entry.number} for entry in entries]
        for entry, record in zip(entries, records, strict=True):
            if entry.step and entry.verdict:
                record["_removal"] = entry.verdict._asdict()
        for (text, old), entry, record in zip(before, entries, records, strict=False):
            changed = [name for name, value in entry.document.columns.items() if old.get(name) is not value]
            self._names.update(name for name in changed if name in self._kinds and old.get(name) != record[name])
            record["_has_notes"] = any(str(name).startswith("_") for name in changed)
            record["_new_text"] = None if entry.document.markdown == text else entry.document.markdown
        self._new += records

    def new_table(self) -> pa.Table:
        kinds = BESIDE_COLUMNS | {name: self._kinds[name] for name in sorted(self._names)}
        return pa.Table.from_pylist(self._new, pa.schema(kinds))
