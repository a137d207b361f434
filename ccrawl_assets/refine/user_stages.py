"""Runs users' stages on a batch, and keeps what they change."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, Plugin, explained
from ccrawl_assets.export.rows import DOCUMENTS_PER_PAGE_LIMIT
from ccrawl_assets.refine.rewriting import with_texts
from ccrawl_assets.refine.verdicts import Row
from ccrawl_assets.steps.language import identify
from ccrawl_assets.steps.user_stage import UserStage
from ccrawl_assets.storage.tables import with_columns
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.urls import url_columns

DOCUMENTS_AT_ONCE = 32
DERIVED = {"doc_id": pa.string(), "url": pa.string(), "host": pa.string(), "markdown_length": pa.int64()}
LANGUAGE = {"language": pa.string(), "language_confidence": pa.float64()}


class UserStages:
    def __init__(
        self, stages: Sequence[tuple[Plugin, Maker]], text_column: str, allow: Callable[[float], None]
    ) -> None:
        self._stages = [UserStage(plugin, maker, ()) for plugin, maker in stages]
        self._added = pa.schema(column[:2] for plugin, _ in stages for column in plugin.columns)
        self._text_column, self._allow = text_column, allow

    def run(self, table: pa.Table, rows: list[Row]) -> tuple[pa.Table, list[str]]:
        """On the rows that pass so far. Returns the changes and any warnings."""
        own = pa.schema(field for field in table.schema if field.name not in (self._text_column, "markdown"))
        kinds = DERIVED | LANGUAGE | {field.name: field.type for field in (*own, *self._added)}
        before: dict[int, Document] = {}
        for number, (row, values) in enumerate(zip(rows, table.select(own.names).to_pylist(), strict=True)):
            if not row.step:
                url, text = values["url"] or "", row.text.decode()
                # Stages may count on these columns, which an export always has.
                usual = url_columns(url) | ({} if "language" in values else _language_of(text))
                row.document = before[number] = Document(url, text, dict.fromkeys(kinds) | usual | values)
        warnings: set[str] = set()
        for stage in self._stages:
            stage.declare([Column(name, kind, "", nullable=True) for name, kind in kinds.items()])
            passing = [row for row in rows if not row.step]
            for start in range(0, len(passing), DOCUMENTS_AT_ONCE):
                self._run_one(stage, passing[start : start + DOCUMENTS_AT_ONCE], warnings)
        self._allow(1)
        kept = {number: document for number, document in before.items() if not rows[number].step}
        return self._changes(own, rows, kept), sorted(warnings - {""})

    def _run_one(self, stage: UserStage, rows: list[Row], warnings: set[str]) -> None:
        self._allow(max(1, len(rows) / DOCUMENTS_PER_PAGE_LIMIT))
        try:
            documents = stage.applied([row.document for row in rows])
        except (Exception, SystemExit) as error:
            if len(rows) == 1:
                rows[0].remove(stage.name, f"error:{type(error).__name__}", explained(error))
            for row in rows if len(rows) > 1 else ():  # to find the one that it raises on
                self._run_one(stage, [row], warnings)
            return
        for row, document in zip(rows, documents, strict=True):
            row.document = document
            if reason := document.drop_reason or ("" if document.markdown.strip() else "empty"):
                row.remove(stage.name, reason)
            else:
                warnings.add(stage.warning(document))

    def _changes(self, own: pa.Schema, rows: list[Row], before: dict[int, Document]) -> pa.Table:
        texts: list[str | None] = [None] * len(rows)
        for number, old in before.items():
            if (new := rows[number].document).markdown != old.markdown:
                texts[number], rows[number].text = new.markdown, new.markdown.encode()
                if new.columns["language"] == old.columns["language"]:
                    new.columns |= _language_of(new.markdown)

        def is_changed(name: str) -> bool:
            return any(rows[number].document.columns[name] != old.columns[name] for number, old in before.items())

        columns = {
            field.name: pa.array([None if row.step else row.document.columns[field.name] for row in rows], field.type)
            for field in (
                *(field for field in own if field.name not in DERIVED and is_changed(field.name)),
                *self._added,
            )
        }
        return pa.table(columns | {self._text_column: pa.array(texts, pa.string())})


def _language_of(text: str) -> dict[str, object]:
    return dict(zip(LANGUAGE, identify(text), strict=True))


def with_changes(table: pa.Table, changes: pa.Table, text_column: str) -> pa.Table:
    if not changes.num_columns:
        return table
    table = with_texts(table, text_column, changes[text_column].to_pylist())
    return with_columns(table, ((name, changes[name]) for name in changes.schema.names if name != text_column))
