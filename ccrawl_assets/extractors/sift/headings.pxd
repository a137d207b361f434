from .verdicts cimport Verdicts

cdef int keep_titles_of_parts(Verdicts verdicts) except -1
cdef int tie_headings(Verdicts verdicts) except -1
cdef int start_at_headline(Verdicts verdicts) except -1
