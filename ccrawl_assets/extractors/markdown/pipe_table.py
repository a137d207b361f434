"""Lays finished cells out as a GFM table."""

MAX_PADDED_WIDTH = 32

Row = dict[int, str]  # the cells that have text, by column


def lines(header: Row, body: list[Row]) -> str:
    """Without the rows and columns that are empty."""
    columns = {column: rank for rank, column in enumerate(sorted(set(header).union(*body)))}
    if not columns:
        return ""
    # Parsers fill a short row, which keeps a wide, sparse table linear in size.
    padded = len(columns) <= MAX_PADDED_WIDTH
    head = [_line(row, columns, True) for row in (header, dict.fromkeys(columns, "---"))]
    return "\n".join(head + [_line(row, columns, padded) for row in body if row])


def _line(row: Row, columns: dict[int, int], padded: bool) -> str:
    cells = [""] * (len(columns) if padded else columns[max(row)] + 1)
    for column, text in row.items():
        cells[columns[column]] = text
    return f"| {' | '.join(cells)} |"
