"""Text and tables for the terminal."""

from collections.abc import Iterable, Sequence


def printable(text: object) -> str:
    """Pages, servers and files are quoted, and their control characters must not reach the terminal."""
    return "".join(char if char.isprintable() else " " for char in str(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are aligned left, and the figures right."""
    from rich.console import Console  # too slow for `--help`
    from rich.table import Column, Table
    from rich.text import Text

    names = (Text(printable(name)) for name in header)
    columns = (Column(name, justify="left" if index < labels else "right") for index, name in enumerate(names))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(cell)) for cell in row))
    Console(width=1000).print(table)
