"""What changes in the rows that are kept: their text, and the columns that describe it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.tables import unpacked, with_columns
from ccrawl_assets.refine.tokens import TOKEN_COUNT, TokenCounter
from ccrawl_assets.stages import pii
from ccrawl_assets.stages._simhash import simhash
from ccrawl_assets.stages.markup import Markup
from ccrawl_assets.stages.signals import Signals, signals


class Rewriting(NamedTuple):
    text_column: str
    markup: Markup
    masks_pii: bool
    tokenizer: str  # as JSON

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
        texts = [settings.markup.rewritten(text) for text in before]
        if settings.masks_pii:
            texts = [pii.mask(text) for text in texts]
            names = [f.name for f in table.schema if f.name in pii.TEXT_COLUMNS and f.type == pa.string()]
            masked = {name: [text and pii.mask(text) for text in table[name].to_pylist()] for name in names}
            table = with_columns(table, ((name, pa.array(masked[name], pa.string())) for name in names))
        table = with_texts(
            table, settings.text_column, [new if new != old else None for new, old in zip(texts, before, strict=True)]
        )
        if self._count:
            table = with_columns(table, [(TOKEN_COUNT, pa.array(map(self._count, texts), pa.int64()))])
        return table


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
