"""Tells data tables from layout tables, and lays data tables out on a grid."""

from ccrawl_assets.extractors.native.memory cimport Array, item, push
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute, has_attribute
from .node cimport *
from .tags cimport *

import re

DIGITS = re.compile(r"\d+")
NUMBER = re.compile(r"\W{0,3}\d")

cdef enum:
    ROWS_COMPARED = 4
    MAX_LABEL_CHARS = 60
    MAX_FRAME_ROWS = 4
    STACKED_BLOCKS = 3
    MAX_CELL_CHARS = 500
    MAX_HEADED_CELL_CHARS = 2500
    MAX_SPAN = 1000
    # Past this many grid positions per cell, spans are ignored, which keeps time and output linear.
    MAX_POSITIONS_PER_CELL = 16


cdef struct Survey:
    int rows, filled_rows, wide_rows  # with any cell, with any text, and with text in several cells
    int fewest_cells, most_cells
    int chars, longest
    unsigned int kinds_below
    bint has_heading_cell, has_page_section, has_stack, starts_with_headings


cdef int add_rows(Tree tree, Node* section, Array* rows) except -1:
    """In the order that a browser shows them: head, body, foot."""
    cdef Node* child
    cdef int place
    for place in range(3):
        child = section.first
        while child:
            if place == (child.tag != TAG_THEAD) + (child.tag == TAG_TFOOT):
                if child.kind == ROW:
                    tree.arena.make_room(rows, 1)
                    (<Node**>push(rows, sizeof(Node*)))[0] = child
                elif child.kind == BLOCK and child.tag != TAG_CAPTION and holds(child, ROW):
                    add_rows(tree, child, rows)
            child = child.next
    return 0


cdef Array row_nodes(Tree tree, Node* table) except *:
    cdef Array rows = tree.arena.empty(4, sizeof(Node*))
    add_rows(tree, table, &rows)
    return rows


cdef inline Node* row_at(Array* rows, Py_ssize_t index) except NULL:
    return (<Node**>item(rows, index))[0]


cdef inline Node* cell_from(Node* node) noexcept:
    while node and node.kind != CELL:
        node = node.next
    return node


cdef void survey_row(Survey* survey, Node* row) noexcept:
    cdef int cells = 0, filled = 0, headings = 0
    cdef Node* cell = cell_from(row.first)
    while cell:
        cells, filled = cells + 1, filled + (cell.chars > 0)
        headings += cell.tag == TAG_TH and cell.chars < MAX_CELL_CHARS // 5
        survey.chars, survey.longest = survey.chars + cell.chars, max(survey.longest, cell.chars)
        survey.kinds_below |= cell.kinds_below
        survey.has_heading_cell |= cell.tag == TAG_TH and cell.chars > 0
        survey.has_page_section |= is_page_section(cell)
        survey.has_stack |= count_stacked(cell) >= STACKED_BLOCKS
        cell = cell_from(cell.next)
    if cells:
        if not survey.rows:
            survey.fewest_cells, survey.starts_with_headings = cells, headings == cells
        survey.fewest_cells, survey.most_cells = min(survey.fewest_cells, cells), max(survey.most_cells, cells)
        survey.rows += 1
        survey.filled_rows += filled > 0
        survey.wide_rows += filled > 1


cdef int count_stacked(Node* node) noexcept:
    """The divisions with text that stand one under another in it."""
    cdef Node* child = node.first if holds(node, BLOCK) else NULL
    cdef int count = 0
    while child:
        if child.kind == BLOCK and child.tag != TAG_P and child.chars:
            count += max(count_stacked(child), 1)
        child = child.next
    return count


cdef bint is_page_section(Node* cell) noexcept:
    if holds(cell, HEADING):
        return cell.chars > MAX_CELL_CHARS // 5
    return cell.chars > MAX_CELL_CHARS and (holds(cell, BLOCK) or holds(cell, BREAK))


cdef bint holds_data(Tree tree, Node* table) except -1:
    cdef Text role = attribute(table.element, b"role")
    if not table.chars or equals(role, b"presentation") or equals(role, b"none"):
        return False
    cdef Array rows = row_nodes(tree, table)
    cdef Survey survey = Survey(0, 0, 0, 0, 0, 0, 0, 0, False, False, False, False)
    cdef Py_ssize_t index
    for index in range(rows.count):
        survey_row(&survey, row_at(&rows, index))
    cdef int outside = table.chars - survey.chars
    cdef bint is_headed = survey.has_heading_cell
    cdef Node* child = table.first
    while child:
        outside -= child.chars if child.tag == TAG_CAPTION or child.kind == CELL else 0
        is_headed |= child.tag == TAG_THEAD
        child = child.next
    # What it takes for a table with another in it not to be layout.
    cdef bint is_headed_grid = survey.starts_with_headings and survey.rows > 2
    is_headed_grid &= survey.fewest_cells == survey.most_cells > 1
    if outside or not survey.chars or (holds(table, TABLE) and not is_headed_grid):
        return False
    if is_headed:
        if survey.most_cells < 2 and (survey.rows <= 2 or survey.longest > MAX_CELL_CHARS):
            return False
        if survey.wide_rows < 2 and survey.has_page_section:  # an article under a row of labels
            return False
        return survey.longest <= MAX_HEADED_CELL_CHARS or not survey.has_page_section
    if survey.kinds_below & (1u << ROW | 1u << CODE_BLOCK | 1u << QUOTE | 1u << RULE):
        return False
    if survey.wide_rows < 2 or 2 * survey.wide_rows < survey.filled_rows:
        return False
    if survey.has_stack and survey.rows <= MAX_FRAME_ROWS:  # as a forum's post is
        return False
    # One cell with most of the text is the content column of a page.
    cdef bint has_main_cell = 2 * survey.longest > table.chars and survey.longest > MAX_CELL_CHARS // 2
    return not (survey.has_page_section or has_main_cell)


cdef bint may_be_listing(Node* table) noexcept:
    """A quick look at the last row, for code beside line numbers."""
    cdef Node* row = table
    while row and row.kind != ROW:
        row = row.last
    cdef Node* numbers = cell_from(row.first) if row else NULL
    cdef Node* code = cell_from(numbers.next) if numbers else NULL
    if not code:
        return row == NULL
    is_named = contains(code.classes, b"ode") or contains(code.classes, b"ODE")
    return is_named or holds(code, CODE_BLOCK) or has_attribute(numbers.element, b"data-line-number")


cdef list sections_and_cells(NodeView table):
    cdef Array rows = row_nodes(table.tree, table.node)
    cdef list found = [], cells
    cdef Node* cell
    cdef Py_ssize_t index
    for index in range(rows.count):
        cell, cells = cell_from(row_at(&rows, index).first), []
        while cell:
            cells.append(table.tree.view(cell))
            cell = cell_from(cell.next)
        found.append((<size_t>row_at(&rows, index).parent, cells))
    return found


def rows_of(NodeView table not None):
    return [cells for _, cells in sections_and_cells(table) if cells]


def starts_with_header(list rows not None):
    """By its tags or, where those are plain, by a look or a kind of value that sets the first row apart."""
    first, others = rows[0], rows[1:1 + ROWS_COMPARED]
    if is_marked_as_header(first.values()):
        return True
    cdef NodeView cell
    if len(others) < 2 or len(first) < max(2, *map(len, others)):
        return False
    for cell in first.values():
        if cell.node.chars > MAX_LABEL_CHARS or cell.node.tag == TAG_TH or cell.plain_text().endswith(":"):
            return False
    looks = [look_of(row) for row in others]
    if look_of(first) not in looks and (len(set(looks)) < len(looks) or len(looks) == 2 and not holds_number(first)):
        return True
    # Two columns are more often labels and their values.
    if len(first) == 2 and len(others) < ROWS_COMPARED:
        return False
    return not holds_number(first) and any([
        all([column in row and is_number(row[column]) for row in others]) for column in first
    ])


cdef tuple look_of(dict row):
    """Of the row and its last cell. A class may hold the row's number."""
    cell = row[max(row)]
    nodes = (cell, cell.parent)
    return tuple([(DIGITS.sub("", node.get("class")), node.get("style"), node.get("bgcolor")) for node in nodes])


cdef bint is_number(NodeView cell) except -1:
    return NUMBER.match(cell.plain_text()) is not None


cdef bint holds_number(dict row) except -1:
    return any([is_number(cell) for cell in row.values()])


def is_marked_as_header(cells):
    cdef NodeView cell
    for cell in cells:
        if cell.node.chars and not (
            cell.node.tag == TAG_TH or cell.node.parent.parent.tag == TAG_THEAD or is_all_bold(cell.node)
        ):
            return False
    return True


cdef bint is_all_bold(Node* node) noexcept:
    cdef Node* child = node.first
    while child and child.chars != node.chars:
        child = child.next
    return node.kind == STRONG or (child != NULL and is_all_bold(child))


cdef int span_of(NodeView cell, const char* name, int meaning_of_zero) except -1:
    cdef Text written = attribute(cell.node.element, name)
    cdef str value = decoded(written).strip()
    if not (written.size and value.isascii() and value.isdigit()):
        return 1
    return min(int(value[:9]), MAX_SPAN) or meaning_of_zero


def grid(NodeView table not None):
    """Each row's cells by column. A spanning cell stands in its first position only."""
    rows = sections_and_cells(table)
    budget = MAX_POSITIONS_PER_CELL * sum([len(cells) + 1 for _, cells in rows])
    placed = []
    spans = []  # first column, column after, last row
    for number, (section, cells) in enumerate(rows):
        if number and section != rows[number - 1][0]:
            spans = []
        spans = sorted([span for span in spans if span[2] >= number])
        budget -= len(spans)
        if budget < 0:
            return without_spans(rows)
        above, column, row = spans[::-1], 0, {}
        for cell in cells:
            while above and above[-1][0] <= column:
                column = max(column, above.pop()[1])
            row[column] = cell
            end = column + span_of(cell, b"colspan", 1)
            if (height := span_of(cell, b"rowspan", MAX_SPAN)) > 1:
                spans.append((column, end, number + height - 1))
            column = end
        if row:
            placed.append(row)
    # Columns in which no cell starts say nothing.
    index = {column: rank for rank, column in enumerate(sorted({column for row in placed for column in row}))}
    if sum(index[max(row)] for row in placed) > budget:
        return without_spans(rows)
    return [{index[column]: cell for column, cell in row.items()} for row in placed]


def without_spans(rows):
    return [dict(enumerate(cells)) for _, cells in rows if cells]
