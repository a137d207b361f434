"""Looks up tag, attribute and class names by hash, without making a string of each."""

cimport cython


cdef unsigned int name_hash(str name) noexcept:
    cdef unsigned int state = HASH_START
    cdef Py_UCS4 char
    for char in name:
        state = hash_step(state, char)
    return state


@cython.final
cdef class NameTable:
    """Built from {flag: "names separated by spaces"}; a name has all the flags it is listed under."""

    def __init__(self, dict names_by_flag):
        cdef unsigned int key, slot
        for flag, names in names_by_flag.items():
            for name in names.split():
                key = name_hash(name)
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

    cdef unsigned int of_words(self, str text, Py_ssize_t start, Py_ssize_t stop) noexcept:
        """The flags of every run of ASCII letters in `text[start:stop]`, together."""
        cdef unsigned int state = HASH_START, found = 0
        cdef int kind = PyUnicode_KIND(text)
        cdef void* data = PyUnicode_DATA(text)
        cdef Py_ssize_t index
        cdef Py_UCS4 char
        for index in range(start, min(stop, len(text))):
            char = PyUnicode_READ(kind, data, index)
            if is_ascii_letter(char):
                state = hash_step(state, char)
            elif state != HASH_START:
                found |= self.get(state)
                state = HASH_START
        return found | self.get(state)
