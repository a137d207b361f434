from .memory cimport Arena, Array, item

# Numbers distinct keys from 0, in the order in which they first appear.
cdef struct Numbering:
    Array slots
    int used

cdef struct Numbered:
    unsigned int key
    int number_plus_one


cdef inline Numbering new_numbering(Arena arena, Py_ssize_t most) except *:
    cdef Py_ssize_t slots = 16
    while slots <= 2 * most:
        slots *= 2
    return Numbering(arena.zeroed(slots, sizeof(Numbered)), 0)


cdef inline int number_of(Numbering* numbering, unsigned int key) except -1:
    cdef Py_ssize_t index = (key * 0x9E3779B97F4A7C15ULL >> 32) & (numbering.slots.count - 1)
    cdef Numbered* slot = <Numbered*>item(&numbering.slots, index)
    while slot.number_plus_one and slot.key != key:
        index = (index + 1) & (numbering.slots.count - 1)
        slot = <Numbered*>item(&numbering.slots, index)
    if not slot.number_plus_one:
        numbering.used += 1
        slot[0] = Numbered(key, numbering.used)
    return slot.number_plus_one - 1
