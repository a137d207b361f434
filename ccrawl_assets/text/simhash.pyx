"""ccrawl's simhash: FNV-1a over the distinct runs of three lower-cased tokens."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint64_t
from libc.string cimport memmove

from ccrawl_assets.extractors.native.memory cimport Arena, Array
from ccrawl_assets.extractors.native.text cimport write_char

cdef uint64_t FNV_START = 14695981039346656037ULL
cdef uint64_t FNV_PRIME = 1099511628211ULL
cdef uint64_t LOW_BITS = 0x0101010101010101ULL
cdef unsigned char SPACE = 32
cdef unsigned char FOLDED[128]
FOLDED[:] = [ord(chr(code).lower()) if chr(code).isalnum() else SPACE for code in range(128)]


cdef Py_ssize_t hash_features(const unsigned char* tokens, Py_ssize_t size, uint64_t* hashes) noexcept:
    """A space ends each token. Each byte belongs to three features, which are hashed at once. Returns how many."""
    cdef uint64_t newest = FNV_START, middle = 0, oldest = 0, byte, ends
    cdef Py_ssize_t at, count = 0
    for at in range(size):
        byte, hashes[count] = tokens[at], oldest
        ends = -<uint64_t>(byte == SPACE)
        newest, middle, oldest = (newest ^ byte) * FNV_PRIME, (middle ^ byte) * FNV_PRIME, (oldest ^ byte) * FNV_PRIME
        oldest, middle, newest = choose(ends, middle, oldest), choose(ends, newest, middle), choose(ends, FNV_START, newest)
        count += byte == SPACE
    if count >= 3:
        memmove(hashes, hashes + 2, (count - 2) * sizeof(uint64_t))
        return count - 2
    count, hashes[0] = 0, FNV_START  # a shorter text has its tokens as features
    for at in range(size):
        count += tokens[at] == SPACE
        hashes[count] = FNV_START if tokens[at] == SPACE else (hashes[count] ^ tokens[at]) * FNV_PRIME
    return count


cdef inline uint64_t choose(uint64_t mask, uint64_t one, uint64_t other) noexcept:
    return one & mask | other & ~mask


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
    cdef Arena arena = Arena()
    cdef unsigned char* tokens = <unsigned char*>arena.empty(len(text) * (1 if text.isascii() else 4) + 1, 1).items
    cdef unsigned char folded, last = SPACE
    cdef Py_ssize_t size = 0
    cdef Py_UCS4 char
    cdef unsigned int code
    for char in text:
        code = char
        if code < 128 or not (char.isalpha() or char.isdecimal()):
            # Without a branch at a token's ends, which the processor cannot foresee.
            folded = FOLDED[code if code < 128 else 0]
            tokens[size], size, last = folded, size + ((folded != SPACE) | (last != SPACE)), folded
        else:
            size, last = size + write_char(Py_UNICODE_TOLOWER(char), tokens + size), 0
    tokens[size], size = SPACE, size + (last != SPACE)
    cdef Array features = arena.empty(size // 2 + 1, sizeof(uint64_t))
    cdef uint64_t* hashes = <uint64_t*>features.items
    return majority(hashes, keep_distinct(hashes, hash_features(tokens, size, hashes)))
