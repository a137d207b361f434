"""Runs a user's stage so that nothing it does can spoil a file."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import Maker, Plugin, as_markdown
from ccrawl_assets.support.declare import Column


class UserStage:
    def __init__(self, plugin: Plugin, maker: Maker, columns: Sequence[Column]) -> None:
        self.name, self.maker, self._stage = plugin.name, maker, maker.make()
        self.declare(columns)

    def declare(self, columns: Sequence[Column]) -> None:
        """The columns that are stored, and so must keep their types."""
        self._columns = {column.name: column for column in columns if column.name != "markdown"}

    def applied(self, documents: list[Document]) -> list[Document]:
        """Changed copies, so that a batch on which the stage raises can be tried again as it was."""
        copies = deepcopy(documents)
        for copy in copies:
            copy.columns["markdown_length"] = len(copy.markdown.encode())
        given = list(copies)
        returned = self._stage.apply(given)
        for listed in (given, returned) if isinstance(returned, list | tuple | Iterator) else (given,):
            if {*map(id, listed)} != {*map(id, copies)}:
                raise TypeError("apply must change its documents in place, and remove one with document.drop(reason)")
        for before, after in zip(documents, copies, strict=True):
            if reason := after.drop_reason:
                after.drop(reason)  # it may have been set directly
                continue
            if after.url != before.url or "markdown" in after.columns:
                raise TypeError("a stage cannot change document.url, and the text is document.markdown")
            after.markdown = as_markdown("" if after.markdown is None else after.markdown)
            for name, column in self._columns.items():
                if name not in after.columns or after.columns[name] is not before.columns[name]:
                    after.columns[name] = _typed(after.columns.get(name, column.empty), column)
        return copies

    def warning(self, document: Document) -> str:
        unknown = [name for name in document.columns if name not in self._columns and not str(name).startswith("_")]
        return (
            f"a stage sets the column {unknown[0]!r}, which is not stored: declare it in `columns`" if unknown else ""
        )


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
