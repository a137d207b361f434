from ccrawl_assets.extractors.native.text cimport Text


# What stands before a line's own text.
cdef struct Opening:
    Py_ssize_t stop
    Py_ssize_t number  # where an ordered item's number starts, else `stop`
    Py_ssize_t indent
    bint is_item, is_heading


cdef Opening opening_of(Text line) noexcept
cdef Py_ssize_t run_of(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_code_span(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_formula(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_target(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_html(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_tag(Text line, Py_ssize_t start) noexcept
cdef Py_ssize_t after_address(Text line, Py_ssize_t start) noexcept
