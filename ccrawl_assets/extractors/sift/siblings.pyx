"""Siblings of one shape are kept or dropped together."""

from ccrawl_assets.extractors.html.tags cimport *

from .layout cimport *
from .verdicts cimport *

cdef enum:
    ROW_SIZE = 200
    BLOCKS_OF_AN_ITEM = 3


cdef int score_siblings_alike(Verdicts verdicts) except -1:
    """Gives one score to a list's blocks, or to a run of short siblings. A list of cards or posts is left alone."""
    cdef Py_ssize_t index = 0
    cdef Element* element
    verdicts.add_up()
    while index < verdicts.layout.elements.count:
        element = element_at(verdicts.layout, index)
        index += 1
        is_list = element.node.kind == LIST or element.node.tag == TAG_DL
        if is_list and element.totals.blocks > 1 and not element.totals.headings:
            if element.totals.blocks <= BLOCKS_OF_AN_ITEM * count_items(verdicts.layout, element):
                verdicts.give_score(element, share(verdicts.mass(element), element.totals.size))
                index = element.end_element
        elif element.repeats >= LEAST_RUN and not (element.rank and element.node.tag == TAG_P):
            index = max(index, score_run(verdicts, element))
    return 0


cdef int count_items(Layout layout, Element* element) except -1:
    cdef Py_ssize_t index
    cdef int items = 0
    for index in range(element.number, element.end_element):
        items += element_at(layout, index).node.kind in (ITEM, TERM)
    return items


cdef Py_ssize_t score_run(Verdicts verdicts, Element* first) except -1:
    """Options, steps, or labels with their values. Returns the number of the element after them, or zero."""
    cdef Element run = first[0]
    cdef Element* sibling = first
    cdef float best = 0
    cdef int size = 0, count = 0
    while sibling and sibling.signature == first.signature and is_short_row(sibling):
        run.end_block, run.end_element = sibling.end_block, sibling.end_element
        size, count = size + sibling.totals.size, count + 1
        best = max(best, share(verdicts.mass(sibling), sibling.totals.size))
        sibling = element_at(verdicts.layout, run.end_element) if run.end_element < first.parent.end_element else NULL
    if count < first.repeats and (count < LEAST_RUN or first.node.tag == TAG_P):
        return 0
    verdicts.give_score(&run, (share(verdicts.mass(&run), size) + best) / 2)
    return run.end_element


cdef inline bint is_short_row(Element* element) noexcept:
    cdef Totals* totals = &element.totals
    if totals.prose_size or totals.headings or totals.blocks > BLOCKS_OF_AN_ITEM:
        return False
    return 0 < totals.size <= ROW_SIZE and totals.link_size < totals.size
