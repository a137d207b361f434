from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport Text

cdef enum:
    MARKUP_START = 1
    MARKUP_END = 2

cdef int escape(Text marked, bint own_lines, Buffer out) except -1
