"""Looks up names and class words by hash, without making a string of each."""

cimport cython

from .text cimport *


@cython.final
cdef class NameTable:
    """Built from {flag: "names separated by spaces"}; a name has all the flags it is listed under."""

    def __init__(self, dict names_by_flag):
        cdef unsigned int key, slot
        if len(" ".join(names_by_flag.values()).split()) > NAME_SLOTS // 2:
            raise ValueError("The table has no room for so many names.")
        for flag, names in names_by_flag.items():
            for name in names.encode().split():
                key = name_hash(borrowed(name))
                slot = key % NAME_SLOTS
                while self.slots[slot].flags and self.slots[slot].key != key:
                    slot = (slot + 1) % NAME_SLOTS
                self.slots[slot].key = key
                self.slots[slot].flags |= <unsigned int>flag

    cdef unsigned int get(self, unsigned int key) noexcept:
        cdef unsigned int slot = key % NAME_SLOTS
        while self.slots[slot].flags and self.slots[slot].key != key:
            slot = (slot + 1) % NAME_SLOTS
        return self.slots[slot].flags

    cdef unsigned int of_words(self, Text text) noexcept:
        """The flags of every run of ASCII letters, together."""
        cdef unsigned int state = HASH_START, found = 0
        cdef Py_ssize_t index
        for index in range(text.size):
            if is_ascii_letter(text.data[index]):
                state = hash_step(state, text.data[index])
            elif state != HASH_START:
                found |= self.get(state)
                state = HASH_START
        return found | self.get(state)
