from ccrawl_assets.extractors.native.text cimport Text

from .syntax cimport Opening

cdef enum:  # a line's kind
    BLANK  # but for the marks of quotes
    RULE
    WORDS
    INDENTED
    OPENS_FENCE
    FENCED
    CLOSES_FENCE


cdef struct Lines:
    Text text
    Text line  # the current one, without white space at its end
    Py_ssize_t start, stop  # its place in the text, up to the line break
    Opening opening
    int kind
    bint follows_blank, in_list
    Py_ssize_t fence
    unsigned char fence_byte


cdef Lines lines_of(Text text) noexcept
cdef bint advance(Lines* lines) noexcept
