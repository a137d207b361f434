cimport cython

from .names cimport NameTable

cdef enum:
    COUNT_SLOTS = 1024

cdef enum:
    UNCOUNTED = 1  # void, or closed without an end tag
    BLOCK = 2
    WRAPPER = 4
    UNSEEN_TEXT = 8
    RAW_TEXT = 16
    FOREIGN = 32
    TABLE_PART = 64
    MEANINGFUL = 128
    DRAWING = 256
    DOCUMENT = 512
    FORMATTING = 1024
    METADATA = 2048
    PLAIN_BLOCK = 4096  # white space at its edges is never shown
    KEEPS_SPACE = 8192

cdef NameTable TAGS


cdef struct Open:
    unsigned int name
    unsigned int flags
    bint written, may_hide


@cython.final
cdef class Nesting:
    cdef Open* stack
    cdef Py_ssize_t depth, written_depth
    cdef Py_ssize_t foreign, keeping_space  # how many of the open elements have that flag
    cdef int open_counts[COUNT_SLOTS]

    cdef bint open(self, unsigned int name, unsigned int flags, bint may_hide, bint self_closing) except -1
    cdef bint close(self, unsigned int name, unsigned int flags) noexcept
    cdef bint ends_visible_block(self, unsigned int name, unsigned int flags) noexcept
    cdef void pop(self) noexcept
