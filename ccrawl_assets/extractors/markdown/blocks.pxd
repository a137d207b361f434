cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, Buffer
from ccrawl_assets.extractors.native.text cimport Text

cdef enum:
    MAX_CONTAINERS = 9  # Markdown parsers stop reading at about twenty levels, and a list takes two


# A list item or a quote. Its marker is written with its first block, so an empty one leaves no trace.
cdef struct Container:
    char sign  # ">", "-", or what follows the number
    long number
    int width  # of the marker, once that is written
    bint follows_item
    bint ends_in_paragraph


@cython.final
cdef class Document:
    cdef Buffer out
    cdef Arena arena
    cdef Array containers
    cdef Py_ssize_t headlines  # the blocks at the top, under which a rule would part nothing
    cdef bint rule_due
    cdef bytes label  # of the lettered item that was opened last, until it is written
    cdef Py_ssize_t written  # blocks

    cdef int open(self, char sign, long number=*, bint follows_item=*) except -1
    cdef bint close(self) except -1
    cdef int write(self, Text block, bint is_paragraph=*) except -1

    cdef bint joins_previous(self, Py_ssize_t first_new) except -1
    cdef int new_line(self, Py_ssize_t levels, bint is_blank) except -1
    cdef int write_marker(self, Container* container) except -1
