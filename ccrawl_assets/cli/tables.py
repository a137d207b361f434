"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are aligned left, and the figures right."""
    columns = (Column(Text(name), justify="left" if index < labels else "right") for index, name in enumerate(header))
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row))
    Console(width=1000).print(table)
