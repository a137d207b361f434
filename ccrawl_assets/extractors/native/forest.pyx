"""Scores rows with boosted trees. Every tree is complete, so a walk has no branch to mispredict."""

cimport cython
from libc.math cimport exp

from .memory cimport item

from array import array

TREE_DEPTH = DEPTH


@cython.final
cdef class Forest:
    def __cinit__(self, bytes features not None, bytes thresholds not None, bytes leaves not None):
        """Each has LEAVES entries for a tree: a byte for a feature, and a float for the others."""
        limits, values = array("f", thresholds), array("f", leaves)
        if not len(features) == len(limits) == len(values) or len(values) % LEAVES:
            raise ValueError("The parts of the trees differ in length.")
        self.arena, self.width = Arena(), max(features) + 1
        self.trees = self.arena.zeroed(len(values) // LEAVES, sizeof(DecisionTree))
        cdef DecisionTree* tree
        cdef Py_ssize_t index
        for index in range(len(values)):
            tree = <DecisionTree*>item(&self.trees, index // LEAVES)
            tree.splits[index % LEAVES] = Split(features[index], limits[index])
            tree.leaves[index % LEAVES] = values[index]

    def probability(self, list row not None):
        cdef float values[256]
        cdef float total = 0
        cdef DecisionTree* tree
        cdef Py_ssize_t index
        cdef size_t at
        cdef int _level
        for index in range(self.width):
            values[index] = row[index]
        for index in range(self.trees.count):
            tree, at = <DecisionTree*>item(&self.trees, index), 1
            for _level in range(DEPTH):
                at = 2 * at + (values[tree.splits[at].feature] > tree.splits[at].threshold)
            total += tree.leaves[at - LEAVES]
        return <float>(1 / (1 + exp(-total)))

    cdef int add(self, Lanes* lanes, const float* row, float* result) except -1:
        lanes.rows[lanes.count], lanes.results[lanes.count] = row, result
        lanes.count += 1
        return self.finish(lanes) if lanes.count == LANES else 0

    cdef int finish(self, Lanes* lanes) except -1:
        cdef float sums[LANES]
        cdef int lane
        if lanes.count:
            for lane in range(lanes.count, LANES):
                lanes.rows[lane] = lanes.rows[0]
            self.walk(lanes.rows, sums)
        for lane in range(lanes.count):
            lanes.results[lane][0] = 1 / (1 + exp(-sums[lane]))
        lanes.count = 0
        return 0

    cdef int walk(self, const float** rows, float* sums) except -1:
        cdef DecisionTree* tree
        cdef Split* split
        cdef size_t at[LANES]
        cdef Py_ssize_t number
        cdef int lane, _level
        for lane in range(LANES):
            sums[lane] = 0
        for number in range(self.trees.count):
            tree = <DecisionTree*>item(&self.trees, number)
            for lane in range(LANES):
                at[lane] = 1
            for _level in range(DEPTH):
                for lane in range(LANES):
                    split = &tree.splits[at[lane]]
                    at[lane] = 2 * at[lane] + (rows[lane][split.feature] > split.threshold)
            for lane in range(LANES):
                sums[lane] += tree.leaves[at[lane] - LEAVES]
        return 0
