"""Images and rules have no text to judge, so they go with the text around them."""

from ccrawl_assets.extractors.html.dom cimport attribute
from ccrawl_assets.extractors.html.node cimport *
from ccrawl_assets.extractors.html.tags cimport *
from ccrawl_assets.extractors.native.text cimport *

from .layout cimport *
from .verdicts cimport *
from .words cimport group_bits

import re

from ccrawl_assets.extractors.sift.vocabulary import CLUTTER_GROUPS

cdef unsigned int CLUTTER = group_bits(CLUTTER_GROUPS)
INTERFACE_IMAGE = re.compile(r"/(?:buttons?|statusicon|imageset|icons?|ranks?)/[^?]*\.(?:gif|png|svg)")


cdef int follow_neighbours(Verdicts verdicts) except -1:
    cdef Py_ssize_t number
    cdef Verdict* verdict
    cdef Element* element
    verdicts.add_up()
    for number in range(verdicts.count):
        verdict = verdict_at(verdicts, number)
        element = verdict.block.element
        is_beside_kept = is_kept(verdict.previous) or is_kept(verdict.following)
        if verdict.block.size or element.groups & CLUTTER or not is_beside_kept:
            continue
        # A figure stands beside its caption, which may be dropped without it.
        while element.totals.blocks < 2 and element.parent and not element.groups & CLUTTER:
            element = element.parent
        if 2 * verdicts.kept_size(element) > element.totals.size:
            if not (is_logo(verdicts, number) or is_interface(node_at(verdicts.layout, verdict.block.first_node))):
                keep(verdict)
    return 0


cdef Node* first_leaf(Node* node) noexcept:
    while node.first:
        node = node.first
        while node.kind == TEXT and node.next:
            node = node.next
    return node


cdef bint is_logo(Verdicts verdicts, Py_ssize_t number) except -1:
    """One of several pictures in a row that have no words, not even as `alt`."""
    cdef Verdict* verdict = verdict_at(verdicts, number)
    cdef Py_ssize_t first = verdict.previous.block.number + 1 if verdict.previous else 0
    cdef Py_ssize_t end = verdict.following.block.number if verdict.following else verdicts.count
    if not verdict.block.images or max(end - first, verdict.block.images) < LEAST_RUN:
        return False
    return is_blank(attribute(first_leaf(node_at(verdicts.layout, verdict.block.first_node)).element, b"alt"))


cdef bint is_interface(Node* node) except -1:
    """A forum's buttons and badges."""
    return INTERFACE_IMAGE.search("/" + decoded(attribute(first_leaf(node).element, b"src"))) is not None
