cdef enum:
    BOLD = 1
    ITALIC = 2
    STRUCK = 4


cdef class Inline:
    cdef list runs
    cdef bint spaced

    cdef int add(self, int kind, str text, int style, str href) except -1
    cdef int add_text(self, str text, int style, str href) except -1
    cdef int add_code(self, str text, int style, str href) except -1
    cdef int add_marked(self, str marked, int style, str href) except -1
    cdef int add_break(self) except -1
    cdef bint after_break(self)
    cdef str take(self)


cdef str markup(str text)
cdef str link_text(str marked)
cdef str formula(str tex, bint display)
