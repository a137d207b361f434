"""ccrawl's simhash: FNV-1a over the distinct runs of three lower-cased tokens."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint64_t

cdef uint64_t FNV_START = 14695981039346656037ULL
cdef uint64_t FNV_PRIME = 1099511628211ULL
cdef uint64_t LOW_BITS = 0x0101010101010101ULL


@cython.final
cdef class Features:
    """Hashes all three overlapping features at once, since each byte belongs to three of them."""

    cdef uint64_t newest, middle, oldest
    cdef uint64_t token_hashes[2]
    cdef uint64_t* hashes
    cdef Py_ssize_t tokens

    def __cinit__(self, Py_ssize_t length):
        self.hashes = <uint64_t*>PyMem_Malloc(8 * (length // 2 + 2))
        if not self.hashes:
            raise MemoryError
        self.newest = FNV_START

    def __dealloc__(self):
        PyMem_Free(self.hashes)

    cdef inline void add_byte(self, unsigned char byte) noexcept:
        self.newest = (self.newest ^ byte) * FNV_PRIME
        self.middle = (self.middle ^ byte) * FNV_PRIME
        self.oldest = (self.oldest ^ byte) * FNV_PRIME

    cdef void add_wide(self, unsigned int code) noexcept:
        """Adds a code point as UTF-8."""
        cdef int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
        self.add_byte((0xFF80 >> tail) | (code >> 6 * tail) if tail else code)
        while tail:
            tail -= 1
            self.add_byte(0x80 | (code >> 6 * tail) & 63)

    cdef inline void end_token(self) noexcept:
        if self.tokens < 2:
            self.token_hashes[self.tokens] = self.newest
        else:
            self.hashes[self.tokens - 2] = self.oldest
        self.tokens += 1
        self.add_byte(32)
        self.oldest, self.middle, self.newest = self.middle, self.newest, FNV_START


cdef extern from "Python.h":
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 char)


cdef Py_ssize_t keep_distinct(uint64_t* hashes, Py_ssize_t count) except -1:
    cdef Py_ssize_t slots = 16, index, slot, kept = 0
    while slots < 2 * count:
        slots *= 2
    cdef unsigned int* seen = <unsigned int*>PyMem_Calloc(slots, sizeof(unsigned int))
    if not seen:
        raise MemoryError
    for index in range(count):
        slot = (hashes[index] ^ hashes[index] >> 32) & (slots - 1)
        while seen[slot] and hashes[seen[slot] - 1] != hashes[index]:
            slot = (slot + 1) & (slots - 1)
        if not seen[slot]:
            hashes[kept] = hashes[index]
            kept += 1
            seen[slot] = kept
    PyMem_Free(seen)
    return kept


cdef uint64_t majority(uint64_t* hashes, Py_ssize_t count) noexcept:
    cdef Py_ssize_t votes[64]
    cdef Py_ssize_t start, index
    cdef uint64_t lanes, result = 0
    cdef int bit, byte
    for bit in range(64):
        votes[bit] = 0
    # Eight counters to a word, emptied before any can pass 255.
    for start in range(0, count, 255):
        for bit in range(8):
            lanes = 0
            for index in range(start, min(start + 255, count)):
                lanes += hashes[index] >> bit & LOW_BITS
            for byte in range(8):
                votes[8 * byte + bit] += lanes >> 8 * byte & 255
    for bit in range(64):
        result |= <uint64_t>(2 * votes[bit] > count) << bit
    return result


def simhash(str text not None):
    cdef Features features = Features(len(text))
    cdef bint in_token = False
    cdef Py_UCS4 char
    cdef unsigned int code
    for char in text:
        code = char
        if (code | 32u) - 97u < 26u or code - 48u < 10u:
            features.add_byte(code | 32u)
            in_token = True
        elif code >= 128 and (char.isalpha() or char.isdecimal()):
            features.add_wide(Py_UNICODE_TOLOWER(char))
            in_token = True
        elif in_token:
            features.end_token()
            in_token = False
    if in_token:
        features.end_token()
    if features.tokens < 3:
        return majority(features.token_hashes, keep_distinct(features.token_hashes, features.tokens))
    return majority(features.hashes, keep_distinct(features.hashes, features.tokens - 2))
