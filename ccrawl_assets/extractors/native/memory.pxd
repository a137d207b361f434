cimport cython
from libc.string cimport memset

from .text cimport Text


# Of structs or numbers. Reach them through `item` and `push`, which raise IndexError past the end.
cdef struct Array:
    char* items
    Py_ssize_t count, room, item_size


cdef int out_of_bounds() except -1


cdef inline void* item(Array* array, Py_ssize_t index) except NULL:
    if <size_t>index >= <size_t>array.count:
        out_of_bounds()
        return NULL
    return array.items + index * array.item_size


cdef inline void* push(Array* array, Py_ssize_t item_size) except NULL:
    """A new last item, zeroed. The size is given again, since a constant makes zeroing it cheap."""
    if array.count >= array.room or item_size != array.item_size:
        out_of_bounds()
        return NULL
    array.count += 1
    return memset(array.items + (array.count - 1) * item_size, 0, item_size)


@cython.final
cdef class Arena:
    cdef void** newest

    cdef Array empty(self, Py_ssize_t room, Py_ssize_t item_size) except *
    cdef Array zeroed(self, Py_ssize_t count, Py_ssize_t item_size) except *
    cdef int make_room(self, Array* array, Py_ssize_t more) except -1


@cython.final
cdef class Buffer:
    cdef unsigned char* data
    cdef Py_ssize_t size, room

    cdef unsigned char* extend(self, Py_ssize_t more) except NULL
    cdef int add(self, Text text) except -1
    cdef int write(self, const char* text) except -1
    cdef int add_str(self, str text) except -1
    cdef int repeat(self, unsigned char byte, Py_ssize_t count) except -1
    cdef int insert(self, Py_ssize_t index, Text text) except -1
    cdef void truncate(self, Py_ssize_t size) noexcept
    cdef Text text(self) noexcept
    cdef bint add_collapsed(self, Text text, bint after_space) except -1


cpdef str collapse(str text)
