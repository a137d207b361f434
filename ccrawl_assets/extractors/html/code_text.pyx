"""A code block's text, without its line numbers and buttons."""

cimport cython

from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute, has_attribute
from .node cimport *
from .tags cimport *

import re
from functools import lru_cache

GUTTER = re.compile(
    r"line-?_?n(?:o|um|r)|gutter|blob-num|ln-n|crayon-num|-nums\b|\bnumber-line|\b(?:ln|lnt|gl|lnum|line-count)\b", re.I
)
LINE = re.compile(r"(?:^|\s)(?:line|[\w-]*[-_]line|codeline\w*)(?:\s|$)", re.I)
CHROME = re.compile(r"copy(?!right)|clipboard|toolbar", re.I)
INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff]")
MAX_CHROME_CHARS = 40
SOURCE_LINE_END = re.compile(r"\n[ \t\n]*")
LINE_NUMBER = re.compile(r"^ *(\d{1,5})(?: |$)", re.M)

cdef enum:
    NAMES_GUTTER = 1
    NAMES_LINE = 2
    NAMES_CHROME = 4
    MAX_CLASS_BYTES = 400


def text_of(list parts not None):
    """Each part starts a line."""
    cdef NodeView first = parts[0], view
    cdef Node* node = first.node
    cdef Lines lines = Lines(first.tree)
    # Where <br> ends the lines, the page's own line ends are only white space.
    lines.by_breaks = len(parts) == 1 and holds(node, BREAK) and not (
        node.kind == PREFORMATTED or holds(node, CODE_BLOCK) or contains(attribute(node.element, b"style"), b"pre")
    )
    for view in first.children if has_element_per_line(node) else parts:
        lines.add_line(view.node)
    return without_numbers(lines.text()) if starts_with_line_number(first.tree, node) else lines.text()


def text_of_block(NodeView block not None):
    return text_of(block.parts)


cdef bint has_element_per_line(Node* pre) noexcept:
    """Medium and WeChat set their lines apart by style sheet alone."""
    cdef bint is_medium = True, is_wechat = True
    cdef Node* line = pre.first
    while line and (is_medium or is_wechat):
        is_medium &= line.tag == TAG_SPAN and has_attribute(line.element, b"id")
        is_wechat &= line.tag == TAG_CODE and not line.attributes & HAS_CLASS
        line = line.next
    return pre.kind == PREFORMATTED and pre.first != pre.last and (is_medium or is_wechat)


cdef bint starts_with_line_number(Tree tree, Node* pre) except -1:
    """One that no class names as such."""
    cdef Node* first = pre.first
    return first and first.tag == TAG_SPAN and not first.attributes & HAS_CLASS and tree.plain_text(first) == "1"


cdef str without_numbers(str text):
    counts_lines = list(map(int, LINE_NUMBER.findall(text))) == list(range(1, text.count("\n") + 2))
    return LINE_NUMBER.sub("", text) if counts_lines and "\n" in text else text


@lru_cache(maxsize=1024)
def roles_of(bytes classes):
    names = classes.decode(errors="replace")
    patterns = {NAMES_GUTTER: GUTTER, NAMES_LINE: LINE, NAMES_CHROME: CHROME}
    return sum([role for role, pattern in patterns.items() if pattern.search(names)])


cdef int named_roles(Node* node) except -1:
    return roles_of(node.classes.data[:min(node.classes.size, MAX_CLASS_BYTES)]) if node.classes.size else 0


def only_numbers(NodeView view not None):
    return not view.plain_text().strip("0123456789 .:|")


def is_gutter(NodeView view not None):
    return numbers_lines(view.tree, view.node, named_roles(view.node))


def is_chrome(NodeView view not None):
    return is_button(view.node, named_roles(view.node))


cdef bint numbers_lines(Tree tree, Node* node, int roles) except -1:
    cdef bint is_unselectable = node.attributes & HAS_STYLE and contains(attribute(node.element, b"style"), b"user-sel")
    if not (roles & NAMES_GUTTER or is_unselectable):
        return False
    return not holds(node, CODE) and node.kind != CODE and only_numbers(tree.view(node))


cdef bint is_button(Node* node, int roles) except -1:
    return (node.tag == TAG_BUTTON or roles & NAMES_CHROME) and node.chars <= MAX_CHROME_CHARS


cdef bint is_title_bar(Node* node, int roles) except -1:
    """A strip with a label and a copy button, above the code inside its <pre>."""
    return holds(node, CONTROL) and not (holds(node, CODE) or roles & NAMES_LINE) and node.chars <= MAX_CHROME_CHARS


@cython.final
cdef class Lines:
    """Joins code whose lines end in newlines, <br>, elements, or several of these at once."""

    cdef Tree tree
    cdef Buffer out
    cdef bint by_breaks
    cdef bint line_ended  # by an element, so that a newline right after it is the same line end

    def __cinit__(self, Tree tree):
        self.tree, self.out = tree, Buffer()

    cdef str text(self):
        text = INVISIBLE.sub("", decoded(self.out.text())).replace("\xa0", " ").rstrip()
        return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1:]

    cdef bint ends_in_newline(self) noexcept:
        return byte_at(self.out.text(), self.out.size - 1) == b"\n"

    cdef bint at_line_start(self) noexcept:
        return self.line_ended or not self.out.size or self.ends_in_newline()

    cdef int write(self, Text text) except -1:
        if text.size:
            if self.line_ended and byte_at(text, 0) != b"\n":
                self.out.write(b"\n")
            self.line_ended = False
            self.out.add(text)
        return 0

    cdef int write_source(self, Text text) except -1:
        if self.by_breaks:
            text = self.tree.own(SOURCE_LINE_END.sub("" if self.at_line_start() else " ", decoded(text).rstrip("\n")))
        return self.write(text)

    cdef int add_line(self, Node* node) except -1:
        if self.line_ended or not self.at_line_start():
            self.write(constant(b"\n"))
        cdef Py_ssize_t before = self.out.size
        self.add_content(node)
        self.line_ended |= self.out.size == before or not self.ends_in_newline()
        return 0

    cdef int add_content(self, Node* node) except -1:
        self.write(self.tree.text(node))
        # Outside <pre>, the white space between line elements only indents the page's source.
        cdef bint by_lines = False
        cdef Node* child = node.first if holds_blocks(node) else NULL
        while child:
            by_lines, child = by_lines or child.kind >= BLOCK, child.next
        child = node.first
        while child:
            if child.kind == TEXT:
                if child.chars or not by_lines:
                    self.write_source(child.text)
            elif child.kind == BREAK:
                self.write(constant(b"\n"))
            elif not child.dropped:
                self.add_element(child, named_roles(child))
            child = child.next
        return 0

    cdef int add_element(self, Node* node, int roles) except -1:
        if node.kind == CODE:
            return self.add_content(node)
        if numbers_lines(self.tree, node, roles) or is_button(node, roles) or is_title_bar(node, roles):
            return 0
        if node.kind >= BLOCK or (roles & NAMES_LINE and self.at_line_start()):
            return self.add_line(node)
        return self.add_content(node)
