cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, item

from .layout cimport Block, Layout
from .row cimport Row


@cython.final
cdef class Rows:
    cdef Layout layout
    cdef Arena arena
    cdef Array rows, scores


cdef bint fits_a_headline(Block* block) noexcept
cdef bint may_be_headline(Block* block) noexcept


cdef inline Row* row_at(Rows rows, Py_ssize_t position) except NULL:
    return <Row*>item(&rows.rows, position)


cdef inline float* score_at(Rows rows, Py_ssize_t position) except NULL:
    return <float*>item(&rows.scores, position)
