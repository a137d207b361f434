cimport cython

from .memory cimport Arena, Array

cdef enum:
    DEPTH = 6
    LEAVES = 64
    LANES = 12  # rows that walk a tree together, which hides the wait for each load


cdef struct Split:
    unsigned int feature
    float threshold


# Split 1 is the root, and split n leads to 2n and 2n + 1.
cdef struct DecisionTree:
    Split splits[LEAVES]
    float leaves[LEAVES]


cdef struct Lanes:
    int count
    const float* rows[LANES]
    float* results[LANES]


@cython.final
cdef class Forest:
    cdef Arena arena
    cdef Array trees
    cdef Py_ssize_t width  # of the rows that it reads

    cdef int add(self, Lanes* lanes, const float* row, float* result) except -1
    cdef int finish(self, Lanes* lanes) except -1
    cdef int walk(self, const float** rows, float* sums) except -1
