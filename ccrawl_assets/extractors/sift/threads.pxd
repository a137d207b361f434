from .verdicts cimport Verdicts

cdef int arrange_thread(Verdicts verdicts) except -1
