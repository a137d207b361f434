"""What changes in the rows that are kept: their text, and the columns that describe it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.steps.markup import Markup, link_measures
from ccrawl_assets.steps.pii import masked_columns
from ccrawl_assets.steps.signals import Signals, signals
from ccrawl_assets.steps.tokens import TOKEN_COUNT, TokenCounter
from ccrawl_assets.storage.tables import doc_ids, strings, unpacked, values, with_columns
from ccrawl_assets.text.masking import mask_markdown
from ccrawl_assets.text.simhash import simhash


class Rewriting(NamedTuple):
    text_column: str
    markup: Markup
    masks_pii: bool
    tokenizer: str  # as JSON
    is_unjudged: bool  # so a later refine may want to know of the links

    @property
    def added_columns(self) -> list[str]:
        return [column.name for column in Markup.columns] if self.is_unjudged and not self.markup.links else []

    def text(self, text: str, extractor: str) -> str:
        text = self.markup.rewritten(text, extractor)
        return mask_markdown(text) if self.masks_pii else text

    def names(self, table: pa.Table) -> dict[str, Any]:
        """The rows' `doc_id` and `url`, as they are published."""
        names = pa.table({"doc_id": doc_ids(table), "url": strings(table, "url")})
        names = _masked(names, "") if self.masks_pii else names
        return {name: names[name] for name in names.schema.names}

    @property
    def changes_text(self) -> bool:
        return self.markup.is_set or self.masks_pii


class Rewriter:
    """There is one in each worker."""

    def __init__(self, rewriting: Rewriting, allow: object) -> None:
        self._settings, self._count = rewriting, TokenCounter(rewriting.tokenizer) if rewriting.tokenizer else None

    def rewritten(self, rows: pa.Buffer) -> pa.Table:
        table, settings = unpacked(rows), self._settings
        before = table[settings.text_column].to_pylist()
        texts = list(map(settings.text, before, strings(table, "extractor").to_pylist()))
        measures = [link_measures(text) for text in before] if settings.added_columns else []
        for name in settings.added_columns:
            own = pa.array([row[name] for row in measures], pa.float64())
            table = with_columns(table, [(name, pc.max_element_wise(own, values(table, name, pa.float64())))])
        if settings.masks_pii:
            table = _masked(table, settings.text_column)
        table = with_texts(
            table, settings.text_column, [new if new != old else None for new, old in zip(texts, before, strict=True)]
        )
        if self._count:
            table = with_columns(table, [(TOKEN_COUNT, pa.array(map(self._count, texts), pa.int64()))])
        return table


def _masked(table: pa.Table, text_column: str) -> pa.Table:
    texts = [field for field in table.schema if re.search("string|json", str(field.type)) and field.name != text_column]
    rows = [masked_columns(row) for row in table.select([field.name for field in texts]).to_pylist()]
    return with_columns(
        table, ((field.name, pa.array([row[field.name] for row in rows], field.type)) for field in texts)
    )


def with_texts(table: pa.Table, text_column: str, texts: Sequence[str | None]) -> pa.Table:
    """None leaves a row as it is. Elsewhere the columns that were measured on the old text follow the new one."""
    if all(text is None for text in texts):
        return table
    names = (
        set(table.schema.names) if text_column == "markdown" else {text_column} | {TOKEN_COUNT} & {*table.schema.names}
    )
    has_signals = {column.name for column in Signals.columns} <= names

    def described(text: str) -> dict[str, Any]:
        values = {text_column: text, "markdown_length": len(text.encode()), TOKEN_COUNT: None}
        values |= {"simhash": simhash(text)} if "simhash" in names and table["simhash"].type == pa.uint64() else {}
        # The share of link text stays true of the page when targets are left out, as in an export.
        return values | {n: v for n, v in (signals(text) if has_signals else {}).items() if n != "link_text_share"}

    rows = [{} if text is None else described(text) for text in texts]
    is_changed = pa.array(map(bool, rows), pa.bool_())
    columns = {
        name: pc.if_else(is_changed, pa.array([row.get(name) for row in rows], table[name].type), table[name])
        for name in names & max(rows, key=len).keys()
        if name == text_column or pa.types.is_integer(table[name].type) or pa.types.is_floating(table[name].type)
    }
    return with_columns(table, columns.items())
