"""Walks the tree and writes Markdown into one buffer. What sift has dropped is left out."""

cimport cython

from ccrawl_assets.extractors.html.dom cimport attribute, has_attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport *

from .blocks cimport MAX_CONTAINERS, Document
from .emphasis cimport BOLD, EVERY_STYLE, ITALIC, STRUCK
from .escape cimport escape
from .inline cimport Inline, Look, Span, add_link_text
from .urls cimport Resolver

import re

from ccrawl_assets.extractors.html import images, tables
from ccrawl_assets.extractors.html.code_language import language_of
from ccrawl_assets.extractors.markdown import fences, lettering, pipe_table, tex

# What a block boundary means where blocks cannot be written.
cdef enum Flow:
    IN_BLOCKS
    IN_CELL
    IN_LINE

CLOSING_HASHES = re.compile(r"(?:^|(?<= ))(?=#+$)")
NUMBER = re.compile(r"\s*(\d{1,8})\s*", re.A)
# Ordinals, trade marks and bracketed footnotes read the same on the line.
PLAIN_SCRIPT = re.compile(r"st|nd|rd|th|[®™©]|TM|\[.*\]")
cdef bytes CELL_SEPARATOR = " · ".encode()  # in a table within a cell
cdef char BULLET = b"-"
cdef Span NO_LINK = Span(0, 0)


cdef struct ListState:
    char sign  # "-", or what follows each number
    long number, step
    Py_ssize_t depth
    char lettering  # the `type` of a list that counts in letters or Roman numerals
    bint item_open, has_items


cdef long number_in(Node* node, const char* name, long default) except? -1:
    found = NUMBER.fullmatch(decoded(attribute(node.element, name))) if has_attribute(node.element, name) else None
    return int(found[1]) if found else default


@cython.final
cdef class Renderer:
    cdef Tree tree
    cdef Resolver resolver
    cdef bint links, images
    cdef Document document
    cdef Buffer destinations, block_text
    cdef Inline inline
    cdef list spare_inlines
    # Where the walk is
    cdef Flow flow
    cdef Look look
    cdef int styles_allowed
    cdef ListState* current_list
    cdef ListState last_list  # the last numbered one
    cdef Py_ssize_t last_list_end

    def __cinit__(self, Tree tree, Resolver resolver):
        self.tree, self.resolver = tree, resolver
        self.document, self.destinations, self.block_text = Document(), Buffer(), Buffer()
        self.inline, self.spare_inlines = Inline(self.destinations), []
        self.flow, self.styles_allowed, self.last_list_end = IN_BLOCKS, EVERY_STYLE, -1

    cdef int children(self, Node* node) except -1:
        cdef Node* child = NULL if node.emptied else node.first
        while child:
            if not child.dropped:
                self.visit(child)
            child = child.next
        return 0

    cdef int visit(self, Node* node) except -1:
        if node.kind == TEXT:
            return self.inline.add_text(node.text, self.look)
        if node.kind == SPAN:
            return self.children(node)
        if node.kind < BLOCK:
            return self.inline_element(node)
        self.boundary()
        if node.emptied and node.kind != ITEM:  # an item that is left out still has its number
            return 0
        if self.flow == IN_BLOCKS:
            self.block(node)
        else:
            self.flattened_block(node)
        return self.boundary()

    cdef int boundary(self) except -1:
        if not self.inline.runs.count:
            return 0
        if self.flow == IN_CELL:
            return self.inline.add_break()
        if self.flow == IN_LINE:
            return self.space()
        self.block_text.truncate(0)
        escape(self.inline.take(), True, self.block_text)
        return self.document.write(self.block_text.text(), True) if self.block_text.size else 0

    cdef int space(self) except -1:
        return self.inline.add_text(constant(b" "), self.look)

    cdef bytes content_of(self, Node* node, Flow flow, int styles_allowed):
        """A node's content as one marked paragraph of its own."""
        cdef Inline outer = self.inline
        cdef Flow outer_flow = self.flow
        cdef int outer_style = self.look.style, outer_allowed = self.styles_allowed
        self.inline, self.flow = self.spare_inlines.pop() if self.spare_inlines else Inline(self.destinations), flow
        self.styles_allowed &= styles_allowed
        self.look.style &= styles_allowed
        self.children(node)
        cdef Text text = self.inline.take()
        self.spare_inlines.append(self.inline)
        self.inline, self.flow, self.look.style, self.styles_allowed = outer, outer_flow, outer_style, outer_allowed
        return text.data[:text.size] if text.size else b""

    cdef str escaped(self, bytes marked):
        """For a place where no block can start."""
        self.block_text.truncate(0)
        escape(borrowed(marked), False, self.block_text)
        return decoded(self.block_text.text())

    cdef int write(self, str block) except -1:
        self.block_text.truncate(0)
        self.block_text.add_str(block)
        return self.document.write(self.block_text.text())

    # Inline elements

    cdef int inline_element(self, Node* node) except -1:
        cdef int kind = node.kind
        if kind == LINK:
            self.link(node)
        elif kind == STRONG or kind == EMPHASIS or kind == STRIKE:
            self.styled(node, BOLD if kind == STRONG else ITALIC if kind == EMPHASIS else STRUCK)
        elif kind == BREAK and self.flow == IN_BLOCKS and not self.inline.after_break():
            self.inline.add_break()
        elif kind == BREAK:
            self.boundary()
        elif kind == IMAGE:
            self.image(node)
        elif kind == CODE:
            self.code(node)
        elif kind == MATH:
            self.math(node)
        elif kind == SCRIPT:
            self.script(node)
        elif kind == CHECKBOX:
            mark = b"[x] " if has_attribute(node.element, b"checked") else b"[ ] "
            self.inline.add_text(borrowed(mark), Look(0, NO_LINK))
        else:
            self.space()
            self.children(node)
            self.space()
        return 0

    cdef int styled(self, Node* node, int style) except -1:
        cdef int outer = self.look.style
        self.look.style |= style & self.styles_allowed
        self.children(node)
        self.look.style = outer
        return 0

    cdef int enter_link(self, Node* node) except -1:
        cdef Py_ssize_t start = self.destinations.size
        if self.links:
            self.resolver.add_destination(attribute(node.element, b"href"), self.destinations)
            self.look.link = Span(start, self.destinations.size)
        return 0

    cdef int link(self, Node* node) except -1:
        cdef Span outer = self.look.link
        if node.emptied:
            return 0
        self.enter_link(node)
        self.children(node)
        self.look.link = outer
        return 0

    cdef int image(self, Node* node) except -1:
        if not self.images:
            return 0
        address, described = images.address_and_text(self.tree.dom.element(node.element))
        cdef Buffer alt = Buffer(), marked = Buffer()
        if alt.add_collapsed(self.tree.own(described), True):
            alt.truncate(alt.size - 1)
        if contains(node.classes, b"emoji") and 0 < len(decoded(alt.text())) <= 8:
            return self.inline.add_text(alt.text(), self.look)
        marked.write(b"\x01![\x02")
        add_link_text(alt.text(), marked)
        marked.write(b"\x01](")
        cdef Py_ssize_t before_address = marked.size
        self.resolver.add_destination(self.tree.own(address), marked)
        if marked.size > before_address:
            marked.write(b")\x02")
            self.inline.add_marked(marked.text(), self.look)
        return 0

    cdef int code(self, Node* node) except -1:
        """Inline code, in which only links keep their meaning."""
        cdef Node* child = node.first
        cdef Span outer = self.look.link
        if node.kind == LINK:
            self.enter_link(node)
        self.inline.add_code(constant(b" ") if node.kind == BREAK else self.tree.text(node), self.look)
        while child:
            self.code(child)
            child = child.next
        self.look.link = outer
        return 0

    cdef int math(self, Node* node) except -1:
        cdef str source = decoded(self.tree.text(node))
        if source:
            self.inline.add_marked(self.tree.own(f"\x01{tex.delimited(source, False)}\x02"), self.look)
        return 0

    cdef int script(self, Node* node) except -1:
        cdef str text = self.tree.plain_text(node)
        if not text or (node.tag == TAG_SUP and PLAIN_SCRIPT.fullmatch(text)):
            return self.children(node)
        # A link cannot hold another.
        cdef Span outer = self.look.link
        cdef bint links = self.links
        self.look.link, self.links = NO_LINK, links and outer.start == outer.stop
        cdef bytes content = self.content_of(node, IN_LINE, 0), name = b"sup" if node.tag == TAG_SUP else b"sub"
        self.look.link, self.links = outer, links
        # White space at its edges goes outside.
        cdef Buffer written = Buffer()
        self.tree.collect_text(node, written)
        if char_at(written.text(), 0).isspace():
            self.space()
        if content:
            content = b"\x01<%b>\x02%b\x01</%b>\x02" % (name, content, name)
            self.inline.add_marked(borrowed(content), self.look)
        return self.space() if char_before(written.text(), written.size).isspace() else 0

    # Blocks

    cdef int block(self, Node* node) except -1:
        cdef int kind = node.kind
        if kind == HEADING:
            self.heading(node, max(heading_level(node), 1 + (self.tree.headline != NULL)))
        elif kind == LIST:
            self.list_block(node)
        elif kind == ITEM:
            self.item(node)
        elif kind == TERM:
            self.styled(node, 0 if holds_blocks(node) else BOLD)
        elif kind == QUOTE:
            self.contained(node, b">")
        elif kind == TABLE:
            self.table(node)
        elif kind == CODE_BLOCK:
            self.code_block(node)
        elif kind == MATH_BLOCK and self.tree.text(node).size:
            self.write(tex.delimited(decoded(node.text), True))
        elif kind == RULE:
            self.document.rule_due = True
        else:
            self.children(node)
        return 0

    cdef int contained(self, Node* node, char sign) except -1:
        if self.document.containers.count >= MAX_CONTAINERS:
            return self.children(node)
        self.document.open(sign)
        self.children(node)
        self.boundary()
        self.document.close()
        return 0

    cdef int flattened_block(self, Node* node) except -1:
        cdef Text code
        cdef Py_ssize_t start = 0, stop
        if node.kind == MATH_BLOCK:
            self.math(node)
        elif node.kind == CODE_BLOCK:
            code = self.tree.text(node)
            while start < code.size:
                stop = find(code, b"\n", start)
                self.inline.add_line_of_code(part(code, start, stop), self.look)
                self.boundary()
                start = stop + 1
        elif node.kind == TABLE:
            self.flattened_table(node)
        else:
            self.children(node)
        return 0

    cdef int flattened_table(self, Node* node) except -1:
        """A line for each row."""
        cdef NodeView cell
        self.caption(node)
        for cells in tables.rows_of(self.tree.view(node)):
            texts = [self.content_of(cell.node, IN_LINE, EVERY_STYLE) for cell in cells]
            line = CELL_SEPARATOR.join(filter(None, texts))
            if line:
                self.inline.add_marked(borrowed(line), Look(0, NO_LINK))
                self.boundary()
        return 0

    cdef int heading(self, Node* node, int level) except -1:
        cdef str text = self.escaped(self.content_of(node, IN_LINE, ITALIC | STRUCK))
        if text.endswith("#"):
            text = CLOSING_HASHES.sub(r"\\", text, 1)
        return self.write(f"{'#' * level} {text}") if text else 0

    cdef int code_block(self, Node* node) except -1:
        cdef str code = decoded(self.tree.text(node))
        return self.write(fences.fenced(code, language_of(self.tree.view(node)))) if code else 0

    cdef int list_block(self, Node* node) except -1:
        cdef ListState* outer = self.current_list
        cdef ListState state = ListState(b"-", 1, 1, self.document.containers.count, 0, False, False)
        cdef Node* child = node.first
        if node.tag == TAG_OL:
            # Straight after another numbered list, only a new delimiter starts a new count.
            adjoins = self.last_list_end == self.document.written and self.last_list.depth == state.depth
            state.sign = ord(")" if adjoins and self.last_list.sign == b"." else ".")
            if has_attribute(node.element, b"reversed"):
                state.number, state.step = 0, -1
                while child:
                    state.number, child = state.number + (child.kind == ITEM), child.next
            state.number = number_in(node, b"start", state.number)
            state.lettering = lettering.style_of(self.tree.view(node)) if node.element else 0
        self.current_list = &state
        self.children(node)
        self.boundary()
        self.close_item(&state)
        self.current_list = outer
        if node.tag == TAG_OL and state.has_items:
            self.last_list, self.last_list_end = state, self.document.written
        return 0

    cdef int close_item(self, ListState* state) except -1:
        if state.item_open:
            state.has_items |= self.document.close()
            state.item_open = False
        return 0

    cdef int item(self, Node* node) except -1:
        cdef ListState* state = self.current_list
        cdef bint is_in_list = state and self.document.containers.count == state.depth + state.item_open
        if not is_in_list or state.depth >= MAX_CONTAINERS:
            return self.contained(node, b"-")
        # The item stays open until the next, so a list placed directly in its parent list nests under it.
        self.close_item(state)
        if state.sign != b"-":
            state.number = node.number or number_in(node, b"value", state.number)
        self.document.open(BULLET if state.lettering else state.sign, max(state.number, 0), state.has_items)
        if state.lettering:
            self.document.label = lettering.label(state.lettering, state.number).encode()
        state.number, state.item_open = state.number + state.step, True
        self.current_list = NULL
        self.children(node)
        self.current_list = state
        return 0

    cdef int table(self, Node* node) except -1:
        cdef list rows = tables.grid(self.tree.view(node))
        cdef bint headed = tables.starts_with_header(rows)
        cdef dict row
        self.caption(node)
        texts = [self.cells(row, headed and not number) for number, row in enumerate(rows)]
        written = pipe_table.lines(texts.pop(0) if headed else {}, texts)
        return self.write(written) if written else 0

    cdef int caption(self, Node* table) except -1:
        cdef Node* child = table.first
        while child:
            if child.tag == TAG_CAPTION and not child.dropped:
                self.visit(child)
            child = child.next
        return 0

    cdef dict cells(self, dict row, bint in_header):
        cdef dict texts = {}
        cdef NodeView cell
        cdef int styles = ITALIC | STRUCK | (0 if in_header else BOLD)
        for column, cell in row.items():
            marked = b"" if cell.node.dropped else self.content_of(cell.node, IN_CELL, styles)
            if marked:
                texts[column] = self.escaped(marked.replace(b"\n", b"\x01<br>\x02")).replace("|", "\\|")
        return texts


def render(Tree tree not None, str url not None, str base not None):
    """References are resolved against `base`, itself resolved against `url`."""
    cdef Renderer renderer = Renderer(tree, Resolver(url, base))
    if tree.headline:
        renderer.heading(tree.headline, 1)
    renderer.links = renderer.images = True  # the headline has neither
    renderer.document.headlines = renderer.document.written
    renderer.visit(tree.root)
    return decoded(renderer.document.out.text())
