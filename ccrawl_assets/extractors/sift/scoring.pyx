"""Takes a page's rows through a forest."""

from ccrawl_assets.extractors.native.forest cimport Forest, Lanes

from .features cimport Rows, row_at, score_at


def score(Forest forest not None, Rows rows not None):
    """Gives each row the forest's probability."""
    cdef Lanes lanes
    cdef Py_ssize_t position
    lanes.count = 0
    for position in range(rows.scores.count):
        forest.add(&lanes, <float*>row_at(rows, position), score_at(rows, position))
    forest.finish(&lanes)
