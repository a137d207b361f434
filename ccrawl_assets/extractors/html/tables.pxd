from .node cimport Node, Tree

cdef bint holds_data(Tree tree, Node* table) except -1
cdef bint may_be_listing(Node* table) noexcept
