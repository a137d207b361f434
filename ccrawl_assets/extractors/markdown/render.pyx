"""Walks the tree and writes Markdown. Nodes marked `dropped` are left out."""

cimport cython

from ccrawl_assets.extractors.html.node cimport *

from .blocks cimport Document
from .escape cimport escape
from .inline cimport BOLD, ITALIC, STRUCK, Inline, formula, link_text, markup
from .urls cimport Resolver

import re

from ccrawl_assets.extractors.html import images, tables

cdef enum:
    MAX_CONTAINERS = 9  # Markdown parsers stop reading at about twenty levels, and a list takes two
    MAX_PADDED_WIDTH = 32

# What a block boundary means where blocks cannot be written.
cdef enum Flow:
    IN_BLOCKS
    IN_CELL
    IN_LINE

FENCE = re.compile(r"^[ \t]*(`{3,})", re.M)
CLOSING_HASHES = re.compile(r"(?:^|(?<= ))(?=#+$)")
NUMBER = re.compile(r"\s*(\d{1,8})\s*", re.A)
# Ordinals, trade marks and bracketed footnotes read the same on the line.
PLAIN_SCRIPT = re.compile(r"st|nd|rd|th|[®™©]|TM|\[.*\]")
CELL_SEPARATOR = " · "  # in a table within a cell
cdef frozenset PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "\u200b"))


@cython.final
cdef class ListState:
    cdef bint ordered, item_open, has_items
    cdef long number, step
    cdef Py_ssize_t depth
    cdef str delimiter


cdef long number_in(Node node, str attribute, long default):
    found = NUMBER.fullmatch(node.get(attribute)) if node.has(attribute) else None
    return int(found[1]) if found else default


@cython.final
cdef class Renderer:
    cdef Document document
    cdef Inline inline
    cdef Resolver resolver
    cdef bint links, images
    cdef Flow flow
    cdef int style, styles_allowed
    cdef str href
    cdef ListState current_list, last_list
    cdef Py_ssize_t last_list_end

    def __init__(self, Resolver resolver, bint links, bint images):
        self.document, self.inline = Document(), Inline()
        self.resolver, self.links, self.images = resolver, links, images
        self.flow, self.styles_allowed = IN_BLOCKS, BOLD | ITALIC | STRUCK

    cdef int children(self, Node node) except -1:
        for child in node.children:
            if not (<Node>child).dropped:
                self.visit(<Node>child)
        return 0

    cdef int visit(self, Node node) except -1:
        cdef int kind = node.kind
        if kind == TEXT:
            self.inline.add_text(node.text, self.style, self.href)
        elif kind == SPAN:
            self.children(node)
        elif kind < BLOCK:
            self.inline_element(node)
        else:
            self.boundary()
            if self.flow == IN_BLOCKS:
                self.block(node)
            else:
                self.flattened_block(node)
            self.boundary()
        return 0

    cdef int boundary(self) except -1:
        cdef str text
        if not self.inline.runs:
            return 0
        if self.flow == IN_CELL:
            self.inline.add_break()
        elif self.flow == IN_LINE:
            self.inline.add_text(" ", self.style, self.href)
        else:
            text = self.inline.take()
            if text:
                self.document.write(escape(text, True), True)
        return 0

    cdef str content_of(self, Node node, Flow flow, int styles_allowed):
        """A node's content as one marked paragraph of its own."""
        outer = self.inline, self.flow, self.style, self.styles_allowed
        self.inline, self.flow = Inline(), flow
        self.styles_allowed &= styles_allowed
        self.style &= styles_allowed
        self.children(node)
        cdef str text = self.inline.take()
        self.inline, self.flow, self.style, self.styles_allowed = outer
        return text

    # Inline elements

    cdef int inline_element(self, Node node) except -1:
        cdef int kind = node.kind
        if kind == LINK:
            self.link(node)
        elif kind == STRONG or kind == EMPHASIS or kind == STRIKE:
            self.styled(node, BOLD if kind == STRONG else ITALIC if kind == EMPHASIS else STRUCK)
        elif kind == BREAK:
            if self.flow == IN_BLOCKS and not self.inline.after_break():
                self.inline.add_break()
            else:
                self.boundary()
        elif kind == IMAGE:
            self.image(node)
        elif kind == CODE:
            self.code(node)
        elif kind == MATH:
            self.math(node, False)
        elif kind == SCRIPT:
            self.script(node)
        elif kind == CHECKBOX:
            self.inline.add_text("[x] " if node.has("checked") else "[ ] ", 0, None)
        else:
            self.inline.add_text(" ", self.style, self.href)
            self.children(node)
            self.inline.add_text(" ", self.style, self.href)
        return 0

    cdef int styled(self, Node node, int style) except -1:
        cdef int outer = self.style
        self.style |= style & self.styles_allowed
        self.children(node)
        self.style = outer
        return 0

    cdef int link(self, Node node) except -1:
        cdef str outer = self.href, reference = node.get("href")
        if node.chars == 1 and "#" in reference and node.plain_text() in PERMALINK_SIGNS:
            return 0
        if self.links:
            self.href = self.resolver.destination(reference)
        self.children(node)
        self.href = outer
        return 0

    cdef int image(self, Node node) except -1:
        if not self.images:
            return 0
        cdef str alt = collapse(node.get("alt")).strip()
        if 0 < len(alt) <= 8 and "emoji" in node.get("class"):
            return self.inline.add_text(alt, self.style, self.href)
        cdef str address = self.resolver.destination(images.address(node))
        if address is not None:
            self.inline.add_marked(f"\x01![\x02{link_text(alt)}\x01]({address})\x02", self.style, self.href)
        return 0

    cdef int code(self, Node node) except -1:
        """Inline code, in which only links keep their meaning."""
        cdef Node child
        cdef str outer = self.href
        if node.kind == LINK and self.links:
            self.href = self.resolver.destination(node.get("href"))
        self.inline.add_code(" " if node.kind == BREAK else node.text, self.style, self.href)
        for child in node.children:
            self.code(child)
        self.href = outer
        return 0

    cdef int math(self, Node node, bint display) except -1:
        return self.inline.add_marked(formula(node.text, display), self.style, self.href)

    cdef int script(self, Node node) except -1:
        cdef str text = node.plain_text(), outer = self.href
        cdef bint links = self.links
        if not text or (node.tag == "sup" and PLAIN_SCRIPT.fullmatch(text)):
            return self.children(node)
        # A link cannot hold another.
        self.href, self.links = None, links and outer is None
        text = self.content_of(node, IN_LINE, 0)
        self.href, self.links = outer, links
        # White space at its edges goes outside.
        cdef list parts = []
        node.collect_text(parts)
        cdef str written = "".join(parts)
        self.inline.add_text(" " if written[0].isspace() else "", self.style, self.href)
        if text:
            self.inline.add_marked(markup(f"<{node.tag}>") + text + markup(f"</{node.tag}>"), self.style, self.href)
        return self.inline.add_text(" " if written[-1].isspace() else "", self.style, self.href)

    # Blocks

    cdef int block(self, Node node) except -1:
        cdef int kind = node.kind
        if kind == HEADING:
            self.heading(node)
        elif kind == LIST:
            self.list_block(node)
        elif kind == ITEM:
            self.item(node)
        elif kind == TERM:
            self.styled(node, 0 if node.kinds_below >> BLOCK else BOLD)
        elif kind == QUOTE and len(self.document.containers) < MAX_CONTAINERS:
            self.document.open_quote()
            self.contained(node)
        elif kind == TABLE:
            self.table(node)
        elif kind == CODE_BLOCK:
            self.code_block(node)
        elif kind == MATH_BLOCK:
            self.document.write(escape(formula(node.text, True), False))
        elif kind == RULE:
            self.document.rule_due = True
        else:
            self.children(node)
        return 0

    cdef int contained(self, Node node) except -1:
        self.children(node)
        self.boundary()
        self.document.close()
        return 0

    cdef int flattened_block(self, Node node) except -1:
        if node.kind == MATH_BLOCK:
            self.math(node, False)
        elif node.kind == CODE_BLOCK:
            for line in node.text.split("\n"):
                self.inline.add_code(line, self.style, self.href)
                self.boundary()
        elif node.kind == TABLE:
            self.flattened_table(node)
        else:
            self.children(node)
        return 0

    cdef int flattened_table(self, Node node) except -1:
        """A line for each row."""
        self.caption(node)
        for cells in tables.rows_of(node):
            texts = [self.content_of(cell, IN_LINE, BOLD | ITALIC | STRUCK) for cell in cells]
            if any(texts):
                self.inline.add_marked(CELL_SEPARATOR.join(filter(None, texts)), 0, None)
                self.boundary()
        return 0

    cdef int heading(self, Node node) except -1:
        cdef str text = escape(self.content_of(node, IN_LINE, ITALIC | STRUCK), False)
        if text.endswith("#"):
            text = CLOSING_HASHES.sub(r"\\", text, 1)
        if text:
            self.document.write(f"{'#' * int(node.tag[1])} {text}")
        return 0

    cdef int code_block(self, Node node) except -1:
        if not node.text:
            return 0
        cdef str fence = "```"
        if fence in node.text:
            fence = "`" + max(FENCE.findall(node.text), default=fence, key=len)
        return self.document.write(f"{fence}{node.get('data-lang')}\n{node.text}\n{fence}")

    cdef int list_block(self, Node node) except -1:
        cdef ListState outer = self.current_list, state = ListState(), last = self.last_list
        state.ordered, state.depth = node.tag == "ol", len(self.document.containers)
        state.number, state.step, state.delimiter = 1, 1, "."
        if state.ordered:
            if node.has("reversed"):
                state.number, state.step = sum([(<Node>child).kind == ITEM for child in node.children]), -1
            state.number = number_in(node, "start", state.number)
            # Straight after another numbered list, only a new delimiter starts a new count.
            if last is not None and self.last_list_end == self.document.written and last.depth == state.depth:
                state.delimiter = ")" if last.delimiter == "." else "."
        self.current_list = state
        self.children(node)
        self.boundary()
        self.close_item(state)
        self.current_list = outer
        if state.ordered and state.has_items:
            self.last_list, self.last_list_end = state, self.document.written
        return 0

    cdef int close_item(self, ListState state) except -1:
        if state.item_open:
            state.has_items |= self.document.close()
            state.item_open = False
        return 0

    cdef int item(self, Node node) except -1:
        cdef ListState state = self.current_list
        cdef Py_ssize_t depth = len(self.document.containers)
        if state is None or depth != state.depth + state.item_open:
            if depth >= MAX_CONTAINERS:
                return self.children(node)
            self.document.open_item("- ", False)
            return self.contained(node)
        if state.depth >= MAX_CONTAINERS:
            return self.children(node)
        # The item stays open until the next, so a list placed directly in its parent list nests under it.
        self.close_item(state)
        cdef str marker = "- "
        if state.ordered:
            state.number = number_in(node, "value", state.number)
            marker = f"{max(state.number, 0)}{state.delimiter} "
            state.number += state.step
        self.document.open_item(marker, state.has_items)
        state.item_open = True
        self.current_list = None
        self.children(node)
        self.current_list = state
        return 0

    cdef int table(self, Node node) except -1:
        cdef list rows = []
        cdef dict row, texts
        cdef bint headed = tables.has_header_row(node)
        self.caption(node)
        for row in tables.grid(node):
            texts = {}
            for column, cell in row.items():
                text = self.cell(cell, headed and not rows)
                if text:
                    texts[column] = text
            if texts or (headed and not rows):
                rows.append(texts)
        columns = {column: rank for rank, column in enumerate(sorted({column for row in rows for column in row}))}
        if not columns:
            return 0
        if not headed:
            rows.insert(0, {})
        rows.insert(1, dict.fromkeys(columns, "---"))
        return self.document.write("\n".join([
            table_line(row, columns, number == 0 or len(columns) <= MAX_PADDED_WIDTH) for number, row in enumerate(rows)
        ]))

    cdef int caption(self, Node table) except -1:
        cdef Node child
        for child in table.children:
            if child.tag == "caption" and not child.dropped:
                self.visit(child)
        return 0

    cdef str cell(self, Node node, bint in_header):
        if node.dropped:
            return ""
        cdef str text = self.content_of(node, IN_CELL, ITALIC | STRUCK | (0 if in_header else BOLD))
        return escape(text.replace("\n", markup("<br>")), False).replace("|", "\\|")


cdef str table_line(dict texts, dict columns, bint padded):
    # Parsers fill a short row, which keeps a wide, sparse table linear in size.
    cdef list cells = [""] * (len(columns) if padded else columns[max(texts)] + 1)
    for column, text in texts.items():
        cells[columns[column]] = text
    return f"| {' | '.join(cells)} |"


def render(Node root not None, str url, str base, bint links, bint images):
    """Markdown for a tree. References are resolved against `base`, itself resolved against `url`."""
    cdef Renderer renderer = Renderer(Resolver(url, base), links, images)
    renderer.visit(root)
    return "".join(renderer.document.parts)
