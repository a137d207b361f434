from .verdicts cimport Verdicts

cdef int score_siblings_alike(Verdicts verdicts) except -1
cdef int fill_holes(Verdicts verdicts) except -1
cdef int keep_parts_of_the_text(Verdicts verdicts) except -1
cdef int tie_lead_ins(Verdicts verdicts) except -1
cdef int tie_headings(Verdicts verdicts) except -1
cdef int follow_neighbours(Verdicts verdicts) except -1
cdef int keep_standfirst(Verdicts verdicts) except -1
