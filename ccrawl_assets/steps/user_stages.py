"""Runs a user's stage so that nothing it does can spoil a file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, Plugin, as_markdown
from ccrawl_assets.engine.step import Choices, InputFile, Step
from ccrawl_assets.steps.language import Language
from ccrawl_assets.support.declare import Column
from ccrawl_assets.support.literal import as_code, as_text
from ccrawl_assets.support.urls import url_columns

if TYPE_CHECKING:
    import pyarrow as pa

PLUGINS = "stages"  # in a recipe, as name@version
FIXED = ("doc_id", "url", "host", "markdown_length", "extractor", "markdown")  # a stage cannot change these columns


@dataclass(frozen=True, kw_only=True)
class UserStage(Step):
    plugin: Plugin
    maker: Maker
    language: Language  # for a text that the stage has changed
    name: str = ""  # type: ignore[misc]
    columns: tuple[Column, ...] = ()  # type: ignore[misc]

    rewrites = adds_new_columns = True

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        (language,) = Language.of(choices)
        return [
            cls(plugin=plugin, maker=maker, language=language, name=plugin.name, columns=plugin.columns)
            for plugin, maker in choices.stages
        ]

    def settings(self) -> dict[str, Any]:
        return {PLUGINS: [self.plugin.stamp]}

    def measured_by(self) -> object:
        return self.plugin.stamp, self.maker.digest

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        source = f" Source code: {as_code(self.maker.digest)}." * bool(files)  # an export's card lists each shard's
        return f"Run the stage {as_code(self.plugin.stamp)}{described(self.plugin.description)}{source}"

    def loaded(self, schema: "pa.Schema", is_final: bool) -> Iterable[str]:
        return list(schema.names)

    @cached_property
    def _stage(self) -> Any:
        return self.maker.make()

    def prepare(self) -> None:
        self._stage  # noqa: B018

    def measure_batch(self, documents: list[Document], columns: Mapping[str, Column]) -> Iterable[str]:
        """The stage gets copies, so that a batch on which it raises can be tried again as it was."""
        stored = {name: column for name, column in columns.items() if name != "markdown"}
        originals = [_completed(document, stored, self.language) for document in documents]
        given = list(copies := deepcopy(originals))
        returned = self._stage.apply(given)
        for listed in (given, returned) if isinstance(returned, list | tuple | Iterator) else (given,):
            if {*map(id, listed)} != {*map(id, copies)}:
                raise TypeError("apply must change its documents in place, and remove one with document.drop(reason)")
        for before, after in zip(originals, copies, strict=True):
            _check(before, after, stored)
            is_new = not after.drop_reason and after.markdown != before.markdown
            if is_new and after.columns.get("language") == before.columns["language"]:
                self.language.measure(after)
        kept = [(document, after) for document, after in zip(documents, copies, strict=True) if not after.drop_reason]
        unknown = (
            name
            for _, after in kept
            for name in after.columns
            if name not in (*stored, *FIXED, *(c.name for c in Language.columns))
        )
        warnings = [
            f"a stage sets the column {name!r}, which is not stored: declare it in `columns`"
            for name in unknown
            if not str(name).startswith("_")
        ]
        for document, after in zip(documents, copies, strict=True):
            document.drop_reason = after.drop_reason
        for document, after in kept:
            document.markdown = after.markdown
            document.columns |= {name: value for name, value in after.columns.items() if name not in FIXED}
        return warnings[:1]


def described(description: str) -> str:
    return f": {as_text(description.removesuffix('.'))}." if description else "."


def _completed(document: Document, stored: Mapping[str, Column], identifier: Language) -> Document:
    """Stages may count on the columns that an export always has."""
    text, own = document.markdown, {name: value for name, value in document.columns.items() if name != "markdown"}
    language = {} if "language" in own else identifier.columns_of(text)
    usual = dict.fromkeys(stored) | url_columns(document.url) | language
    return Document(document.url, text, usual | own | {"markdown_length": len(text.encode())})


def _check(before: Document, after: Document, stored: Mapping[str, Column]) -> None:
    if reason := after.drop_reason:
        after.drop(reason)  # it may have been set directly
        return
    if after.url != before.url or "markdown" in after.columns:
        raise TypeError("a stage cannot change document.url, and the text is document.markdown")
    after.markdown = as_markdown("" if after.markdown is None else after.markdown)
    for name, column in stored.items():
        if name not in after.columns or after.columns[name] is not before.columns[name]:
            after.columns[name] = _typed(after.columns.get(name, column.empty), column)


def _typed(value: Any, column: Column) -> Any:
    """As plain Python, which the writer is sure to take."""
    if value is None and column.nullable:
        return None
    if column.type == "int64" and type(value) is int and abs(value) < 1 << 63:
        return value  # so that a stage without columns does not load pyarrow

    import pyarrow as pa

    kind = pa.type_for_alias(column.type) if isinstance(column.type, str) else column.type
    try:
        typed = pa.scalar(value, kind).as_py()
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        typed = None
    # pyarrow would also round a number, take a string for a list of letters, and ignore a mistyped key.
    is_bent = (
        (isinstance(typed, int) and typed != value)
        or (isinstance(typed, list) and isinstance(value, str | bytes))
        or (isinstance(typed, dict) and isinstance(value, dict) and bool(value.keys() - typed.keys()))
    )
    if typed is None or is_bent:
        raise TypeError(f"the column {column.name!r} takes {kind}, not {value!r:.80}")
    return typed
