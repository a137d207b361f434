cdef extern from "Python.h":
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    Py_UCS4 PyUnicode_READ(int kind, void* data, Py_ssize_t index)
    Py_ssize_t PyUnicode_FindChar(object text, Py_UCS4 char, Py_ssize_t start, Py_ssize_t end, int direction)
    str PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t length)

cdef enum:
    HASH_START = 0x011C9DC5
    NAME_SLOTS = 1024


cdef inline unsigned int hash_step(unsigned int state, unsigned int char) noexcept:
    """One step of FNV-1a that ignores ASCII letter case."""
    if 65 <= char <= 90:
        char += 32
    return (state ^ char) * 16777619u


cdef inline bint is_ascii_letter(unsigned int char) noexcept:
    return (char | 32u) - 97u < 26u


cdef inline Py_UCS4 char_at(str text, Py_ssize_t index) noexcept:
    """Unchecked: index must be within 0..len(text), where the last gives NUL."""
    return PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), index)


cdef unsigned int name_hash(str name) noexcept


cdef struct Slot:
    unsigned int key, flags


cdef class NameTable:
    cdef Slot slots[NAME_SLOTS]

    cdef unsigned int get(self, unsigned int key) noexcept
    cdef unsigned int of_words(self, str text, Py_ssize_t start, Py_ssize_t stop) noexcept
