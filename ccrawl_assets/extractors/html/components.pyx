"""Moves the parts of a page to where a browser shows them: shadow roots, and the segments that React streams."""

from ccrawl_assets.extractors.native.text cimport *

from .dom cimport *
from .lexbor cimport *

import re

cdef enum:
    MAX_DEPTH = 1000

PLACEHOLDER = re.compile(r"(.*)([BP]):([0-9a-f]+)")  # B stands before a fallback, which the segment replaces


cdef int assemble(Dom dom, list templates, TreeBuilder* builder) except -1:
    cdef Element template
    cdef int is_before
    cdef dict by_id = None
    for template in reversed(templates):  # inner ones first
        if template.has("shadowrootmode") or template.has("shadowroot"):
            attach_shadow(template, lexbor.insertion_place(builder, template.node, &is_before))
    for template in templates:
        if found := PLACEHOLDER.fullmatch(template.get("id")):
            by_id = {one.get("id"): one for one in dom.root.select(having="id")} if by_id is None else by_id
            if segment := by_id.pop(f"{found[1]}S:{found[3]}", None):
                place_segment(template.node, (<Element>segment).node, found[2] == "B")
    return 0


cdef void move_before(DomNode* place, DomNode* node) noexcept:
    lexbor.remove(node)
    lexbor.insert_before(place, node)


cdef void move_content_before(DomNode* place, DomNode* parent) noexcept:
    while parent.first_child:
        move_before(place, parent.first_child)


cdef int attach_shadow(Element template, DomNode* shadow) except -1:
    """The host shows the template's content, and of its own children only those that a slot takes."""
    cdef DomNode* host = template.node.parent
    if shadow == NULL or shadow == template.node or not template.parent or template.parent.tag == "head":
        return 0
    cdef dict assigned = {}
    cdef list slots = []
    cdef DomNode* node = host.first_child
    cdef DomNode* after
    while node:
        after = node.next
        if node != template.node:
            name = decoded(attribute(node, b"slot")) if node.type == ELEMENT_NODE else ""
            assigned.setdefault(name, []).append(<size_t>node)
            lexbor.remove(node)
        node = after
    node = shadow
    while node:
        if node.type == ELEMENT_NODE and equals(tag_name(node), b"slot"):
            slots.append(<size_t>node)
        node = following(node, shadow, True)
    for slot in slots:
        node = <DomNode*><size_t>slot
        for child in assigned.pop(decoded(attribute(node, b"name")), None) or ():
            lexbor.insert_before(node, <DomNode*><size_t>child)
            while is_content(<DomNode*><size_t>child) and node.first_child:  # the slot's fallback
                lexbor.remove(node.first_child)
    move_content_before(template.node, shadow)
    return 0


cdef bint is_content(DomNode* node) except -1:
    return node.type == ELEMENT_NODE or (node.type == TEXT_NODE and not is_blank(content_of(node)))


cdef int place_segment(DomNode* placeholder, DomNode* segment, bint has_fallback) except -1:
    cdef DomNode* node = placeholder
    cdef int depth = 0, boundaries = 1
    while node and node != segment and depth < MAX_DEPTH:
        node, depth = node.parent, depth + 1
    if node or not placeholder.parent:
        return 0  # it would be moved into itself
    node = placeholder.previous
    # A fallback stands between two comments, and may hold further pairs.
    has_fallback &= node != NULL and node.type == COMMENT_NODE
    move_content_before(placeholder, segment)
    while has_fallback and boundaries and (node := placeholder.next):
        if node.type == COMMENT_NODE:
            boundaries += starts_with(content_of(node), b"$") - equals(content_of(node), b"/$")
        lexbor.remove(node)
    return 0
