"""Scores rows with boosted trees. Every tree is complete, so a walk has no branch to mispredict."""

cimport cython
from libc.math cimport exp

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .features cimport Rows, row_at, score_at
from .row cimport Row

from array import array

cdef enum:
    DEPTH = 6
    LEAVES = 64
    LANES = 12  # rows that walk a tree together, which hides the wait for each load

TREE_DEPTH = DEPTH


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

    def __cinit__(self, bytes features not None, bytes thresholds not None, bytes leaves not None):
        """Each has LEAVES entries for a tree: a byte for a feature, and a float for the others."""
        limits, values = array("f", thresholds), array("f", leaves)
        if not len(features) == len(limits) == len(values) or len(values) % LEAVES or max(features) >= sizeof(Row) // 4:
            raise ValueError("The trees do not fit the features.")
        self.arena = Arena()
        self.trees = self.arena.zeroed(len(values) // LEAVES, sizeof(DecisionTree))
        cdef DecisionTree* tree
        cdef Py_ssize_t index
        for index in range(len(values)):
            tree = <DecisionTree*>item(&self.trees, index // LEAVES)
            tree.splits[index % LEAVES] = Split(features[index], limits[index])
            tree.leaves[index % LEAVES] = values[index]

    def score(self, Rows rows not None, float least=0):
        """Replaces each score of at least `least` by the forest's probability for that row."""
        cdef Lanes lanes
        cdef Py_ssize_t position
        lanes.count = 0
        for position in range(rows.scores.count):
            if score_at(rows, position)[0] >= least:
                self.add(&lanes, row_at(rows, position), score_at(rows, position))
        self.finish(&lanes)

    def probabilities(self, Rows rows not None, list positions not None):
        cdef Lanes lanes
        cdef Arena arena = Arena()
        cdef Array found = arena.zeroed(len(positions), sizeof(float))
        lanes.count = 0
        for index, position in enumerate(positions):
            self.add(&lanes, row_at(rows, position), <float*>item(&found, index))
        self.finish(&lanes)
        return [(<float*>item(&found, index))[0] for index in range(found.count)]

    cdef int add(self, Lanes* lanes, Row* row, float* result) except -1:
        lanes.rows[lanes.count], lanes.results[lanes.count] = <const float*>row, result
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
