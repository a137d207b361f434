from .verdicts cimport Verdicts

cdef int keep_footnotes(Verdicts verdicts) except -1
