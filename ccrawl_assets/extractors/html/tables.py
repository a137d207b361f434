"""Tells data tables from layout tables, and lays data tables out on a grid."""

from ccrawl_assets.extractors.html.node import Kind, Node

MAX_CELL_CHARS = 500
MAX_HEADED_CELL_CHARS = 2500
MAX_SPAN = 1000
# Past this many grid positions per cell, spans are ignored, which keeps time and output linear.
MAX_POSITIONS_PER_CELL = 16


def _row_nodes(table: Node) -> list[tuple[Node, Node]]:
    """Each row with its section, in the order a browser shows them."""
    rows = []
    for child in sorted(table.children, key=lambda section: (section.tag != "thead") + (section.tag == "tfoot")):
        if child.kind == Kind.ROW:
            rows.append((table, child))
        elif child.kind == Kind.BLOCK and child.tag != "caption":
            rows += _row_nodes(child)
    return rows


def _cells(row: Node) -> list[Node]:
    return [cell for cell in row.children if cell.kind == Kind.CELL]


def rows_of(table: Node) -> list[list[Node]]:
    return [cells for _, row in _row_nodes(table) if (cells := _cells(row))]


def holds_data(table: Node) -> bool:
    if table.get("role") in ("presentation", "none"):
        return False
    rows = rows_of(table)
    cells = [cell for row in rows for cell in row]
    outside = table.chars - sum(node.chars for node in (*cells, *table.children) if node.tag in ("td", "th", "caption"))
    if outside or not any(cell.chars for cell in cells) or (table.holds(Kind.TABLE) and not _is_headed_grid(rows)):
        return False
    longest = max(cell.chars for cell in cells)
    if any(cell.tag == "th" and cell.chars for cell in cells) or any(part.tag == "thead" for part in table.children):
        has_columns = any(len(row) > 1 for row in rows) or (len(rows) > 2 and longest <= MAX_CELL_CHARS)
        return has_columns and (longest <= MAX_HEADED_CELL_CHARS or not any(map(_is_page_section, cells)))
    if any(cell.holds(Kind.ROW, Kind.CODE_BLOCK, Kind.QUOTE, Kind.RULE) for cell in cells):
        return False
    filled = [sum(cell.chars > 0 for cell in row) for row in rows]
    wide_rows = sum(count > 1 for count in filled)
    if wide_rows < 2 or 2 * wide_rows < sum(count > 0 for count in filled):
        return False
    # One cell with most of the text is the content column of a page.
    dominant = 2 * longest > table.chars and longest > MAX_CELL_CHARS // 2
    return not dominant and not any(map(_is_page_section, cells))


def _is_headed_grid(rows: list[list[Node]]) -> bool:
    """What it takes for a table with another in it not to be layout."""
    is_headed = all(cell.tag == "th" and cell.chars < MAX_CELL_CHARS // 5 for cell in rows[0])
    return is_headed and len(rows) > 2 and all(len(row) == len(rows[0]) > 1 for row in rows)


def _is_page_section(cell: Node) -> bool:
    if cell.holds(Kind.HEADING):
        return cell.chars > MAX_CELL_CHARS // 5
    return cell.chars > MAX_CELL_CHARS and cell.holds(Kind.BLOCK, Kind.BREAK)


def has_header_row(table: Node) -> bool:
    section, row = next((section, row) for section, row in _row_nodes(table) if _cells(row))
    filled = [cell for cell in _cells(row) if cell.chars]
    return section.tag == "thead" or all(cell.tag == "th" or _is_all_bold(cell) for cell in filled)


def _is_all_bold(node: Node) -> bool:
    return node.kind == Kind.STRONG or any(child.chars == node.chars and _is_all_bold(child) for child in node.children)


def _span(cell: Node, name: str) -> int:
    value = cell.get(name).strip()
    if not (value.isascii() and value.isdigit()):
        return 1
    return min(int(value[:9]), MAX_SPAN) or (MAX_SPAN if name == "rowspan" else 1)


def grid(table: Node) -> list[dict[int, Node]]:
    """Each row's cells by column. A spanning cell stands in its first position only."""
    rows = [(section, _cells(row)) for section, row in _row_nodes(table)]
    budget = MAX_POSITIONS_PER_CELL * sum(len(cells) + 1 for _, cells in rows)
    placed: list[dict[int, Node]] = []
    spans: list[tuple[int, int, int]] = []  # first column, column after, last row
    for number, (section, cells) in enumerate(rows):
        if number and section is not rows[number - 1][0]:
            spans = []
        spans = sorted(span for span in spans if span[2] >= number)
        budget -= len(spans)
        if budget < 0:
            return _without_spans(rows)
        above, column, row = spans[::-1], 0, {}
        for cell in cells:
            while above and above[-1][0] <= column:
                column = max(column, above.pop()[1])
            row[column] = cell
            end = column + _span(cell, "colspan")
            if (height := _span(cell, "rowspan")) > 1:
                spans.append((column, end, number + height - 1))
            column = end
        if row:
            placed.append(row)
    # Columns in which no cell starts say nothing.
    index = {column: rank for rank, column in enumerate(sorted({column for row in placed for column in row}))}
    if sum(index[max(row)] for row in placed) > budget:
        return _without_spans(rows)
    return [{index[column]: cell for column, cell in row.items()} for row in placed]


def _without_spans(rows: list[tuple[Node, list[Node]]]) -> list[dict[int, Node]]:
    return [dict(enumerate(cells)) for _, cells in rows if cells]
