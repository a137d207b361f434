from .verdicts cimport Verdicts

cdef int score_siblings_alike(Verdicts verdicts) except -1
