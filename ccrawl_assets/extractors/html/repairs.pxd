from .node cimport Node, Tree

cdef enum:
    UNCLOSED_CHAIN = 5  # like elements, each inside the one before

cdef bint is_like(Node* one, Node* other) noexcept
cdef void adopt_unnested(Node* parent, Node* chain) noexcept
cdef int part_custom_elements(Tree tree, Node* parent, bint in_sentence) except -1
cdef void unwrap_layout_list(Node* node) noexcept
cdef int gather_word_lists(Tree tree, Node* parent) except -1
cdef bint is_word_item(Node* node) noexcept
