from .verdicts cimport Verdicts

cdef int follow_neighbours(Verdicts verdicts) except -1
