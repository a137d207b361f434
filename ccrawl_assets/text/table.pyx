"""A table from hashes to numbers, and the hash of a run of words or letters."""

cimport cython
from libc.string cimport memset

POWERS[0] = 1
for exponent in range(MAX_SPAN):
    POWERS[exponent + 1] = POWERS[exponent] * HASH_BASE


@cython.final
cdef class Table:
    """It does not grow: whoever clears it says how many entries there can be."""

    def __init__(self, bytearray memory=None):
        self.use(memory or bytearray(sizeof(Slot)))

    def __reduce__(self):
        return Table, (self.memory,)

    cdef void use(self, bytearray memory) noexcept:
        self.memory, self.slots, self.size = memory, <Slot*><char*>memory, len(memory) // sizeof(Slot)

    cdef int clear(self, Py_ssize_t most) except -1:
        cdef Py_ssize_t size = 2 * most + 16
        if size * <Py_ssize_t>sizeof(Slot) > len(self.memory):
            self.use(bytearray(size * sizeof(Slot)))
        self.size = size
        memset(self.slots, 0, size * sizeof(Slot))
        return 0
