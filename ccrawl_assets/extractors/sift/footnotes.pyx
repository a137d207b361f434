"""Keeps the notes that the kept text's markers point to, wherever the page puts them."""

from ccrawl_assets.extractors.html.dom cimport attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .verdicts cimport *

cdef enum:
    MAX_MARKER_CHARS = 5
    MAX_NOTE_SIZE = 2000


cdef int keep_footnotes(Verdicts verdicts) except -1:
    """Unless they are more than half as long as the text, as an encyclopedia's references are."""
    cdef Layout layout = verdicts.layout
    cdef set wanted = set()
    cdef list notes = []
    cdef Py_ssize_t number, index, size = 0
    cdef Block* block
    cdef Element* note
    for number in range(verdicts.count):
        block = block_at(layout, number)
        if verdict_at(verdicts, number).keep:
            for index in range(block.first_node, block.end_node if 0 < 4 * block.inner_link_size < block.size else 0):
                add_targets(node_at(layout, index), wanted)
        elif wanted and block.size and (note := note_that_starts_with(layout, block, wanted)):
            notes.append(note.number)
            size += note.totals.size
    verdicts.add_up()
    for number in notes if 2 * size < verdict_at(verdicts, verdicts.count).kept_size else ():
        verdicts.keep_text(element_at(layout, number))
    return 0


cdef int add_targets(Node* node, set wanted) except -1:
    cdef Text address
    cdef Node* child = node.first if holds(node, LINK) else NULL
    if node.kind == LINK and 0 < node.chars <= MAX_MARKER_CHARS:
        address = attribute(node.element, b"href")
        wanted.add(decoded(part(address, find(address, b"#", 0) + 1, address.size)))
        wanted.discard("")
    while child:
        add_targets(child, wanted)
        child = child.next
    return 0


cdef Element* note_that_starts_with(Layout layout, Block* block, set wanted) except? NULL:
    """Its id is on an element that starts with the block, or on an anchor at the block's start."""
    cdef Element* element = block.element
    cdef Node* node = element.node.first
    if block.heading_level or element.totals.size > MAX_NOTE_SIZE:
        return NULL
    while node and node.kind < BLOCK:
        if is_named(node, wanted):
            return element
        node = node.first
    while element.parent and element.first_block == block.number and element.totals.size <= MAX_NOTE_SIZE:
        if is_named(element.node, wanted):
            return NULL if element.totals.headings else element
        element = element.parent
    return NULL


cdef bint is_named(Node* node, set wanted) except -1:
    if node.attributes & HAS_NAMES and decoded(attribute(node.element, b"id")) in wanted:
        return True
    return node.tag == TAG_A and decoded(attribute(node.element, b"name")) in wanted
