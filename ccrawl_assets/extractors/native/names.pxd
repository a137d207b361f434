cimport cython

from .text cimport Text

cdef enum:
    HASH_START = 0x011C9DC5
    NAME_SLOTS = 1024
    RECENT_TEXTS = 512


cdef inline unsigned int hash_step(unsigned int state, unsigned int char) noexcept:
    """One step of FNV-1a that ignores ASCII letter case."""
    return (state ^ (char | 32u * (char - 65u < 26u))) * 16777619u


cdef inline unsigned int letter_step(unsigned int state, unsigned int letter) noexcept:
    return (state ^ (letter | 32u)) * 16777619u


cdef inline unsigned int name_hash(Text name) noexcept:
    cdef unsigned int state = HASH_START
    cdef Py_ssize_t index
    for index in range(name.size):
        state = hash_step(state, name.data[index])
    return state


cdef struct Slot:
    unsigned int key, flags


cdef struct Remembered:
    unsigned long long fingerprint
    unsigned int flags


@cython.final
cdef class NameTable:
    cdef Slot slots[NAME_SLOTS]
    cdef Remembered recent[RECENT_TEXTS]

    cdef unsigned int get(self, unsigned int key) noexcept
    cdef unsigned int of_words(self, Text text) noexcept
    cdef unsigned int read_words(self, Text text) noexcept


cdef Py_ssize_t end_of_hash(Text text, Py_ssize_t start) noexcept
