cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, Buffer
from ccrawl_assets.extractors.native.text cimport Text

from .dom cimport Dom
from .lexbor cimport DomNode
from .tags cimport *

# Which attributes an element has.
cdef enum:
    HAS_CLASS = 1
    HAS_NAMES = 2  # an id, a role or the like
    HAS_ROLE = 4
    HAS_STYLE = 8
    HAS_HREF = 16
    HAS_HIDDEN = 32
    HAS_LABEL = 64


cdef struct Node:
    Node* parent
    Node* first
    Node* last
    Node* next
    DomNode* element  # NULL for text
    Text text  # of a text, a formula or a code block; read the last two through `Tree.text`
    Text classes
    Node* source  # of a code block: its children are the elements that hold the code
    int chars  # below it, white space aside
    int link_chars
    unsigned int kinds_below  # a bit for each
    unsigned short number  # of a list item that no attribute numbers
    unsigned char kind, tag, attributes
    unsigned char chain  # how many elements like it stand each inside the one before, below it
    unsigned char dropped  # with all that is below it
    unsigned char emptied  # it still ends the paragraph before it


cdef inline bint holds(Node* node, int kind) noexcept:
    return node.kinds_below >> kind & 1


cdef inline bint holds_blocks(Node* node) noexcept:
    return node.kinds_below >> BLOCK != 0


cdef inline int heading_level(Node* node) noexcept:
    return node.tag - TAG_H1 + 1 if node.kind == HEADING else 0


cdef inline void adopt(Node* parent, Node* child) noexcept:
    if parent.last:
        parent.last.next = child
    else:
        parent.first = child
    parent.last, child.parent, child.next = child, parent, NULL
    parent.chars += child.chars
    parent.link_chars += child.chars if child.kind == LINK else child.link_chars
    parent.kinds_below |= child.kinds_below | 1u << child.kind


cdef inline Node* disown_all(Node* parent) noexcept:
    """The first of the children that it had, which are still linked to each other."""
    cdef Node* first = parent.first
    parent.first = parent.last = NULL
    parent.chars = parent.link_chars = parent.kinds_below = 0
    return first


cdef inline void prepend(Node* parent, Node* child) noexcept:
    """For marks that are no part of the page's text, and are not counted."""
    child.parent, child.next, parent.first = parent, parent.first, child
    parent.last = parent.last if parent.last else child


cdef inline void append(Node* parent, Node* child) noexcept:
    cdef int chars = parent.chars
    adopt(parent, child)
    parent.chars = chars


@cython.final
cdef class Tree:
    cdef Dom dom
    cdef Arena arena
    cdef Array newest_nodes
    cdef Node* root
    cdef Node* headline  # written first, and then the only heading of its level
    cdef Py_ssize_t node_count
    cdef list owned_texts
    cdef dict deferred, labels

    cdef Node* new_node(self, int kind) except NULL
    cdef Node* new_text(self, Text text) except NULL
    cdef Node* new_like(self, int kind, Node* model) except NULL
    cdef Text own(self, str text) except *
    cdef Node* new_deferred(self, int kind, int chars, object write) except NULL
    cdef Text text(self, Node* node) except *
    cdef int collect_text(self, Node* node, Buffer out) except -1
    cdef str plain_text(self, Node* node)
    cdef NodeView view(self, Node* node)


@cython.final
cdef class NodeView:
    cdef Tree tree
    cdef Node* node
