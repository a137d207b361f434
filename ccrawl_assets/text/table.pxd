cimport cython
from libc.stdint cimport uint32_t, uint64_t

cdef extern from *:
    """
    #define HASH_BASE 0x9E3779B97F4A7C15ULL
    """
    const uint64_t HASH_BASE

cdef enum:
    MAX_SPAN = 512


cdef packed struct Slot:
    uint64_t key
    uint32_t value  # zero in a free slot


cdef uint64_t POWERS[MAX_SPAN + 1]


cdef inline uint64_t mixed(uint64_t value) noexcept:
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL
    return value ^ value >> 32


cdef inline uint64_t span_hash(const uint64_t* prefixes, Py_ssize_t start, Py_ssize_t stop) noexcept:
    """Of at most MAX_SPAN items, given the hash of every prefix."""
    return prefixes[stop] - prefixes[start] * POWERS[stop - start]


@cython.final
cdef class Table:
    cdef bytearray memory
    cdef Slot* slots
    cdef uint64_t size

    cdef void use(self, bytearray memory) noexcept
    cdef int clear(self, Py_ssize_t most) except -1


cdef inline Slot* slot_from(Table table, Slot* slot, uint64_t key) noexcept:
    """The next slot that has the key or is free. A key may have several."""
    while True:
        if slot == table.slots + table.size:
            slot = table.slots
        if not slot.value or slot.key == key:
            return slot
        slot += 1


cdef inline Slot* slot_of(Table table, uint64_t key) noexcept:
    return slot_from(table, table.slots + ((key * HASH_BASE >> 32) * table.size >> 32), key)
