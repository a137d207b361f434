"""What changes in the rows that are kept: their text, the columns that describe it, and token counts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import httpx2
import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.errors import UsageError
from ccrawl_assets.home import typed_path
from ccrawl_assets.hub.account import Account
from ccrawl_assets.refine.inputs import with_columns
from ccrawl_assets.refine.work import unpacked
from ccrawl_assets.stages import pii
from ccrawl_assets.stages._simhash import simhash
from ccrawl_assets.stages.markup import Markup
from ccrawl_assets.stages.signals import Signals, signals

TOKEN_COUNT = "token_count"
TOKENIZED_CHARS = 1 << 20  # a tokenizer takes a hundred times a text's size


def read_tokenizer(typed: str, account: Account) -> str:
    """Its JSON."""
    import huggingface_hub  # these take long to import
    from tokenizers import Tokenizer

    path = typed_path(typed)
    path = path / "tokenizer.json" if path.is_dir() else path
    is_name = not path.exists() and not typed.startswith((".", "/", "~")) and not typed.lower().endswith(".json")
    try:
        if is_name:
            place = {"endpoint": account.endpoint or None, "token": account.token or None}
            path = typed_path(huggingface_hub.hf_hub_download(typed, "tokenizer.json", **place))  # type: ignore[call-overload]
        text = path.read_text("utf-8-sig")
        Tokenizer.from_str(text).compile()
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise UsageError(
            f"Cannot load the tokenizer {typed}: {cause}. Name a tokenizer.json, or a model on the Hub that has one."
        ) from None
    return text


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
        self._settings, self._tokenizer = rewriting, None
        if rewriting.tokenizer:
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_str(rewriting.tokenizer).compile()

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
        if self._tokenizer:
            table = with_columns(table, [(TOKEN_COUNT, pa.array(map(self._count, texts), pa.int64()))])
        return table

    def _count(self, text: str) -> int:
        assert self._tokenizer
        plain: dict[str, Any] = {"add_special_tokens": False, "padding": None, "truncation": None}
        return sum(len(self._tokenizer.encode(part, **plain)) for part in _parts(text))


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > TOKENIZED_CHARS:
        stop = text.rfind(" ", start + TOKENIZED_CHARS // 2, start + TOKENIZED_CHARS)
        stop = stop if stop > 0 else start + TOKENIZED_CHARS
        yield text[start:stop]
        start = stop
    yield text[start:]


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
        name: pc.if_else(is_changed, pa.array([row.get(name) for row in rows]).cast(table[name].type), table[name])
        for name in names & max(rows, key=len).keys()
    }
    return with_columns(table, columns.items())
