from .node cimport Node, Tree

# What an inline style does to its element.
cdef enum:
    UNDISPLAYED = 1
    DISPLAYED = 2  # which overrules the `hidden` attribute
    INVISIBLE = 4
    VISIBLE = 8  # which overrules an invisible ancestor
    AS_BLOCK = 16
    SPREADS_CHILDREN = 32
    KEEPS_LINES = 64
    NOT_BOLD = 128

cdef int effects_on(Node* node) except -1
cdef int apply_style(Tree tree, Node* node, int effects) except -1
cdef void apply_role(Node* node) noexcept
