cdef class Container:
    cdef str marker, indent
    cdef bint started, is_item, follows_item


cdef class Document:
    cdef list parts, containers
    cdef bint rule_due
    cdef Container last_paragraph_in
    cdef Py_ssize_t written

    cdef int open_item(self, str marker, bint follows_item) except -1
    cdef int open_quote(self) except -1
    cdef bint close(self) except -1
    cdef int write(self, str block, bint is_paragraph=*) except -1
    cdef bint joins_previous(self, Py_ssize_t first_new)
