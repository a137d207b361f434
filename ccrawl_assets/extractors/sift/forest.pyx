"""Scores rows with boosted trees. Every tree is complete, so a walk has no branch to mispredict."""

cimport cython
from libc.math cimport exp

from .features cimport ROW_FLOATS

from array import array

cdef enum:
    DEPTH = 6
    LEAVES = 64

TREE_DEPTH = DEPTH

cdef enum:
    LANES = 8  # rows that walk a tree together, which hides the wait for each load


@cython.final
cdef class Forest:
    """Each array has LEAVES entries for a tree. Node 1 is the root, and node n has children 2n and 2n + 1."""

    cdef const unsigned char[::1] features
    cdef const float[::1] thresholds
    cdef const float[::1] leaves

    def __init__(self, features, thresholds, leaves):
        if not len(features) == len(thresholds) == len(leaves) or len(leaves) % LEAVES or max(features) >= ROW_FLOATS:
            raise ValueError("The trees do not fit the features.")
        self.features, self.thresholds, self.leaves = features, thresholds, leaves

    def score_all(self, const float[::1] rows not None):
        scores = array("f", bytes(rows.shape[0] // ROW_FLOATS * sizeof(float)))
        self.rescore(rows, scores, 0)
        return scores

    def rescore(self, const float[::1] rows not None, float[::1] scores not None, float least):
        """Replaces each score of at least `least` by the forest's probability for that row."""
        if rows.shape[0] != scores.shape[0] * ROW_FLOATS:
            raise ValueError("There must be one score for each row.")
        cdef int chosen[LANES]
        cdef int index, lane, lanes = 0
        cdef float sums[LANES]
        for index in range(scores.shape[0]):
            if scores[index] >= least:
                chosen[lanes] = index
                lanes += 1
            if lanes == LANES or (lanes and index == scores.shape[0] - 1):
                for lane in range(lanes, LANES):
                    chosen[lane] = chosen[0]
                self.walk(&rows[0], chosen, sums)
                for lane in range(lanes):
                    scores[chosen[lane]] = 1 / (1 + exp(-sums[lane]))
                lanes = 0

    @cython.boundscheck(False)
    @cython.wraparound(False)
    @cython.initializedcheck(False)
    cdef void walk(self, const float* rows, int* chosen, float* sums) noexcept:
        cdef const float* lane_rows[LANES]
        cdef const unsigned char* features
        cdef const float* thresholds
        cdef size_t nodes[LANES]
        cdef int tree, lane, level
        for lane in range(LANES):
            lane_rows[lane], sums[lane] = rows + <Py_ssize_t>chosen[lane] * ROW_FLOATS, 0
        for tree in range(0, self.leaves.shape[0], LEAVES):
            features, thresholds = &self.features[tree], &self.thresholds[tree]
            for lane in range(LANES):
                nodes[lane] = 1
            for level in range(DEPTH):
                for lane in range(LANES):
                    nodes[lane] = 2 * nodes[lane] + (lane_rows[lane][features[nodes[lane]]] > thresholds[nodes[lane]])
            for lane in range(LANES):
                sums[lane] += self.leaves[tree + nodes[lane] - LEAVES]
