"""Gives an element's children the structure that a reader sees, where the markup says something else."""

from ccrawl_assets.extractors.native.text cimport *

from .dom cimport attribute
from .node cimport *
from .tags cimport *

import re

cdef enum:
    LONG_ITEM_CHARS = 300
    MAX_LEVELS = 9

WORD_LEVEL = re.compile(r"mso-list:\s*l\d+ level(\d)")
# Word pads a marker with no-break spaces. Its bullets are letters of symbol fonts.
WORD_MARKER = re.compile(r"\s*(?:(?P<number>\d{1,4})[.)]|(?P<label>\(?[\w.]{1,6}[.)])|(?P<bullet>\S))\s+")


cdef Text first_class(Node* node) noexcept:
    return part(node.classes, 0, find(node.classes, b" ", 0))


cdef bint is_like(Node* one, Node* other) noexcept:
    return one.kind == other.kind == BLOCK and one.classes.size and same(first_class(one), first_class(other))


cdef void adopt_unnested(Node* parent, Node* chain) noexcept:
    """Posts that lack their end tags stand side by side again."""
    cdef Node* node = chain
    cdef Node* outer
    cdef Node* inner
    cdef Node* after
    while node:
        after = node.next
        if is_like(node, chain) and node.chain and node.kinds_below >> BLOCK:
            outer, node = node, disown_all(node)
            while node and not (outer.chars and is_like(node, chain)):
                inner, node = node, node.next
                adopt(outer, inner)
            outer.chain = UNCLOSED_CHAIN
            adopt(parent, outer)
            after = followed_by(node, after)
        else:
            adopt(parent, node)
        node = after


cdef Node* followed_by(Node* first, Node* rest) noexcept:
    cdef Node* last = first
    while rest and last and last.next:
        last = last.next
    if rest and last:
        last.next = rest
    return first if first else rest


cdef int part_custom_elements(Tree tree, Node* parent, bint in_sentence) except -1:
    """Only a style sheet says that these are blocks. With no other text around them, they nearly always are."""
    cdef int with_text = 0
    cdef Node* child = parent.first
    while child:
        if child.kind == TEXT and child.chars:
            return 0
        with_text, child = with_text + (child.chars > 0), child.next
    child = parent.first if with_text > 1 else NULL
    while child:
        if child.tag == TAG_CUSTOM and child.kind == SPAN and child.chars:
            if in_sentence:
                append(child, tree.new_text(constant(b" ")))
            else:
                child.kind = BLOCK
                parent.kinds_below |= 1u << BLOCK
        child = child.next
    return 0


cdef void unwrap_layout_list(Node* node) noexcept:
    """A list with one item that holds a whole text only lays the page out."""
    cdef Node* child = node.first
    cdef Node* longest = NULL
    cdef int items = 0
    while child:
        items += child.chars > 0
        longest = child if not longest or child.chars > longest.chars else longest
        child = child.next
    if not longest or not holds_blocks(longest):
        return
    cdef int divisions = count_divisions(longest)
    cdef bint is_long = longest.chars >= LONG_ITEM_CHARS, has_parts = divisions > 2 or holds(longest, HEADING)
    if items == 1:
        is_layout = has_parts or (is_long and divisions > (node.tag == TAG_OL))
    else:
        is_layout = has_parts and is_long and node.tag != TAG_OL
    if is_layout and 10 * longest.chars > 8 * node.chars:
        node.kind, child = BLOCK, node.first
        while child:
            child.kind, child = BLOCK if child.kind == ITEM else child.kind, child.next


cdef int count_divisions(Node* item) noexcept:
    cdef Node* child = item.first
    cdef int count = 0
    while child:
        if (child.kind == BLOCK or child.kind == QUOTE) and child.tag != TAG_P and child.chars:
            count += max(count_divisions(child), 1)
        child = child.next
    return count


cdef int gather_word_lists(Tree tree, Node* parent) except -1:
    """Word exports a list as paragraphs that each start with a marker."""
    cdef Node* lists[MAX_LEVELS + 1]  # those that are open, by level
    cdef Node* child = disown_all(parent)
    cdef Node* after
    cdef int depth = 0, level
    while True:
        after, level = child.next if child else NULL, make_item(tree, child) if child else 0
        level = min(level, depth + 1, MAX_LEVELS)
        if level and level <= depth and (lists[level].tag == TAG_OL) != (child.number > 0):
            depth = close_lists(parent, lists, depth, level - 1)
        depth = close_lists(parent, lists, depth, level)
        if not child:
            return 0
        if level > depth:
            lists[level], depth = tree.new_node(LIST), level
            lists[level].tag = TAG_OL if child.number else TAG_OTHER
        adopt(lists[level] if level else parent, child)
        child = after


cdef int close_lists(Node* parent, Node** lists, int depth, int level) noexcept:
    while depth > level:
        adopt(lists[depth - 1] if depth > 1 else parent, lists[depth])
        depth -= 1
    return depth


cdef bint is_word_item(Node* node) noexcept:
    if node.attributes & HAS_STYLE and contains(attribute(node.element, b"style"), b"mso-list"):
        return True
    return starts_with(node.classes, b"MsoListParagraph")


cdef int make_item(Tree tree, Node* node) except -1:
    """Takes the marker off a paragraph of a Word list, and returns its level. Any other node has none."""
    if node.tag != TAG_P or not is_word_item(node):
        return 0
    marker = WORD_MARKER.match(tree.plain_text(node))
    level = WORD_LEVEL.search(decoded(attribute(node.element, b"style")))
    if not marker or (not level and marker["bullet"] in ("A", "I", "a")):
        return 0
    if not marker["label"]:  # Markdown has no lettered lists, so letters stay in the text
        cut_start(node, len(marker[0].strip()))
    node.kind, node.number = ITEM, int(marker["number"] or 0)
    return max(int(level[1]), 1) if level else 1


cdef int cut_start(Node* node, int chars) noexcept:
    """Returns how many are still to be cut."""
    cdef Py_ssize_t index = 0
    cdef Py_UCS4 char
    cdef Node* child = node.first
    while chars and index < node.text.size:
        char = read_char(node.text, &index)
        chars -= char > 32 and char != NO_BREAK_SPACE
    node.text = part(node.text, index, node.text.size) if index else node.text
    while chars and child:
        chars, child = cut_start(child, chars), child.next
    return chars
