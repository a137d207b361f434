from .verdicts cimport Verdicts

cdef int fill_holes(Verdicts verdicts) except -1
cdef int finish_the_text(Verdicts verdicts) except -1
cdef int keep_what_is_introduced(Verdicts verdicts) except -1
cdef int complete_a_manual(Verdicts verdicts) except -1
