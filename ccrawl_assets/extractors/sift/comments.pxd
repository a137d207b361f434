from .verdicts cimport Verdicts

cdef int bar_comments(Verdicts verdicts) except -1
