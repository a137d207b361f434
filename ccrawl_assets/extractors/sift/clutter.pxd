from .verdicts cimport Verdicts

cdef int drop_pointers(Verdicts verdicts) except -1
cdef int bar_templates(Verdicts verdicts) except -1
cdef int drop_copies(Verdicts verdicts) except -1
cdef int refuse_scraps(Verdicts verdicts) except -1
