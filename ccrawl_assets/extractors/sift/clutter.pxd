from .layout cimport Block, Layout
from .verdicts cimport Verdicts

cdef enum:
    TEASER_SIZE = 600

cdef int bar_notices(Verdicts verdicts) except -1
cdef int bar_comments(Verdicts verdicts) except -1
cdef int bar_teasers(Verdicts verdicts) except -1
cdef bint advertises(Layout layout, Block* block) except -1
cdef int drop_copies(Verdicts verdicts) except -1
cdef bint has_content(Verdicts verdicts) except -1
