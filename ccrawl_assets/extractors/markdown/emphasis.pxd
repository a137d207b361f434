from ccrawl_assets.extractors.native.memory cimport Buffer

cdef enum:
    BOLD = 1
    ITALIC = 2
    STRUCK = 4
    EVERY_STYLE = 7

# What decides whether a delimiter may stand beside a text.
cdef struct Neighbour:
    Py_UCS4 char
    bint is_delimiter

cdef Neighbour SPACE

cdef bint is_punctuation(Py_UCS4 char) except -1
cdef Neighbour ending_of(Buffer out) noexcept
cdef bint wrap(Buffer out, Py_ssize_t first, int style, Neighbour before, Neighbour after, bint nested) except -1
