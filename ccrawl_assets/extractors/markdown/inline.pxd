cimport cython

from ccrawl_assets.extractors.native.memory cimport Arena, Array, Buffer
from ccrawl_assets.extractors.native.text cimport Text

from .emphasis cimport Neighbour


# A piece of a buffer, which stays valid as the buffer grows.
cdef struct Span:
    Py_ssize_t start, stop


cdef struct Look:
    int style
    Span link  # its destination in `Inline.destinations`; empty outside a link


cdef struct Run:
    int kind
    Look look
    Span span


@cython.final
cdef class Inline:
    cdef Buffer destinations
    cdef Buffer source, paragraph  # the runs' texts, and what `take` makes of them
    cdef Arena arena
    cdef Array runs
    cdef bint spaced
    cdef bint line_wrapped  # the space at the end stands for a line end in the source

    cdef int add_text(self, Text text, Look look) except -1
    cdef int add_code(self, Text text, Look look) except -1
    cdef int add_line_of_code(self, Text line, Look look) except -1
    cdef int add_marked(self, Text marked, Look look) except -1
    cdef int add_break(self) except -1
    cdef bint after_break(self) noexcept
    cdef Text take(self) except *

    cdef int join_unspaced(self, Text line) except -1
    cdef int remove_last_space(self) except -1
    cdef int end_run(self, int kind, Py_ssize_t start, Look look) except -1
    cdef bint same_link(self, Span one, Span other) noexcept
    cdef Text text_of(self, Run* run) noexcept
    cdef int replace_text(self, Run* run) except -1
    cdef int finish_run(self, Run* run) except -1
    cdef int link_up(self) except -1
    cdef int write_link(self, Span destination) except -1
    cdef int emphasise(self, Py_ssize_t first, Py_ssize_t end, int active, Neighbour before, Neighbour after) except -1


cdef int add_link_text(Text marked, Buffer out) except -1
