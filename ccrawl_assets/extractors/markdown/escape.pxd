# Control characters, which never survive in a page's text.
cdef enum:
    MARKUP_START = 1
    MARKUP_END = 2

cdef str escape(str marked, bint own_lines)
