"""Takes a page's rows through a forest."""

from ccrawl_assets.extractors.native.forest cimport Forest, Lanes
from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .features cimport Rows, row_at, score_at


def score(Forest forest not None, Rows rows not None, float least=0):
    """Replaces each score of at least `least` by the forest's probability for that row."""
    cdef Lanes lanes
    cdef Py_ssize_t position
    lanes.count = 0
    for position in range(rows.scores.count):
        if score_at(rows, position)[0] >= least:
            forest.add(&lanes, <float*>row_at(rows, position), score_at(rows, position))
    forest.finish(&lanes)


def probabilities(Forest forest not None, Rows rows not None, list positions not None):
    cdef Lanes lanes
    cdef Arena arena = Arena()
    cdef Array found = arena.zeroed(len(positions), sizeof(float))
    lanes.count = 0
    for index, position in enumerate(positions):
        forest.add(&lanes, <float*>row_at(rows, position), <float*>item(&found, index))
    forest.finish(&lanes)
    return [(<float*>item(&found, index))[0] for index in range(found.count)]
