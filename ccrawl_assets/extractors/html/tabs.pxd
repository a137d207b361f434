cimport cython

from .node cimport Node, Tree


@cython.final
cdef class Tabs:
    cdef Tree tree
    cdef list labels, panels
    cdef int depth  # of the row of labels, or 0

    cdef int note(self, Node* node, int depth) except -1
    cdef int settle(self) except -1
