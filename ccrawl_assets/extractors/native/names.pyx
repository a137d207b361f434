"""Looks up names and class words by hash, without making a string of each."""

cimport cython
from libc.string cimport memcpy

from .text cimport *


cdef inline unsigned long long fingerprint_of(Text text) noexcept:
    cdef unsigned long long state = text.size, word = 0
    cdef Py_ssize_t index = 0
    while text.size < 8 and index < text.size:
        word, index = word << 8 | text.data[index], index + 1
    while index < text.size:
        memcpy(&word, text.data + min(index, text.size - 8), 8)
        state, index = (state ^ word) * 0x9E3779B97F4A7C15ULL, index + 8
        state, word = state ^ state >> 29, 0
    return (state * 0xBF58476D1CE4E5B9ULL ^ word) * 0x9E3779B97F4A7C15ULL


@cython.final
cdef class NameTable:
    """Built from {flag: "names separated by spaces"}; a name has all the flags it is listed under."""

    def __init__(self, dict names_by_flag):
        cdef unsigned int key, slot
        if len(" ".join(names_by_flag.values()).split()) > NAME_SLOTS * 3 // 4:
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
        """The flags of every run of ASCII letters, together. A page repeats its classes, so the last few are kept."""
        cdef unsigned long long fingerprint = fingerprint_of(text)
        cdef Remembered* known = &self.recent[(fingerprint >> 40) % RECENT_TEXTS]
        if known.fingerprint != fingerprint:
            known[0] = Remembered(fingerprint, self.read_words(text))
        return known.flags

    cdef unsigned int read_words(self, Text text) noexcept:
        cdef unsigned int state, found = 0
        cdef Py_ssize_t index = 0, start = 0  # of the run of letters and digits, until it proves to be no number
        while index < text.size:
            state = HASH_START
            while is_ascii_letter(byte_at(text, index)):
                state, index = letter_step(state, text.data[index]), index + 1
            if is_ascii_digit(byte_at(text, index)) and start <= index and end_of_hash(text, start) > index:
                index = end_of_hash(text, start)
                continue
            found |= self.get(state) if state != HASH_START else 0
            start, index = text.size if is_ascii_digit(byte_at(text, index)) else index + 1, index + 1
        return found


cdef Py_ssize_t end_of_hash(Text text, Py_ssize_t start) noexcept:
    """Where a hexadecimal number such as `3ad9f1` ends, whose letters spell words by chance. Else `start`."""
    cdef Py_ssize_t index = start
    cdef bint has_digit = False
    while is_ascii_digit(byte_at(text, index)) or b"a" <= byte_at(text, index) | 32 <= b"f":
        has_digit, index = has_digit or is_ascii_digit(text.data[index]), index + 1
    return index if has_digit and index - start > 4 and not is_ascii_letter(byte_at(text, index)) else start
