from cpython.mem cimport PyMem_Calloc, PyMem_Realloc


cdef inline void* zeroed(Py_ssize_t count, Py_ssize_t size) except NULL:
    """With room for one more than `count`."""
    cdef void* memory = PyMem_Calloc(count + 1, size)
    if not memory:
        raise MemoryError
    return memory


cdef inline int make_room(void** array, Py_ssize_t* room, Py_ssize_t needed, Py_ssize_t size) except -1:
    cdef void* grown
    if needed > room[0]:
        grown = PyMem_Realloc(array[0], (2 * needed + 256) * size)
        if not grown:
            raise MemoryError
        array[0], room[0] = grown, 2 * needed + 256
    return 0
