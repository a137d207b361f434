from .verdicts cimport Verdicts


cdef int apply_rules(Verdicts verdicts, object without) except -1
