from .verdicts cimport Verdicts

cdef list arrange_thread(Verdicts verdicts)
