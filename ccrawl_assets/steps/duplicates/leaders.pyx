"""Splits a chain of pairs, so that each row is removed only for one that it resembles."""

from libc.stdint cimport uint32_t, uint64_t

from array import array

from ccrawl_assets.extractors.native.memory cimport Arena

cdef extern from *:
    int __builtin_popcountll(unsigned long long)

cdef enum:
    SKETCH_WORDS = 4
    SLOT_BITS = 20


cdef struct Leader:
    uint32_t root, row  # the root plus one, so that zero is an empty slot
    uint64_t sketch[SKETCH_WORDS]


cdef class Leaders:
    """Is given the rows of each connected group together, the best first. A row that resembles no leader becomes one.

    Leaders are found by their bands, in a table of fixed size. One that has lost its slots only leaves more rows kept.
    """

    cdef Arena arena
    cdef Leader* slots
    cdef Leader best
    cdef int most_mismatches

    def __init__(self, int most_mismatches):
        self.arena, self.most_mismatches = Arena(), most_mismatches
        self.slots = <Leader*>self.arena.zeroed(1 << SLOT_BITS, sizeof(Leader)).items

    def of(self, const uint32_t[::1] roots, const uint32_t[::1] rows, const uint64_t[:, ::1] signatures):
        """The leader of each row. A signature is a sketch and then bands."""
        cdef Py_ssize_t at, word, width = signatures.shape[1]
        cdef Leader own
        cdef Leader* found
        leaders = array("I")
        for at in range(rows.shape[0]):
            own.root, own.row = roots[at] + 1, rows[at]
            for word in range(SKETCH_WORDS):
                own.sketch[word] = signatures[at, word]
            if self.best.root != own.root:
                self.best = own
            found, word = &self.best, SKETCH_WORDS
            while not self.resembles(found, &own) and word < width:
                found, word = &self.slots[signatures[at, word] >> 64 - SLOT_BITS], word + 1
            if not self.resembles(found, &own):
                found = &own
                for word in range(SKETCH_WORDS, width):
                    self.slots[signatures[at, word] >> 64 - SLOT_BITS] = own
            leaders.append(found.row)
        return leaders

    cdef inline bint resembles(self, Leader* one, Leader* other) noexcept:
        cdef uint64_t* a = one.sketch
        cdef uint64_t* b = other.sketch
        cdef int differing = __builtin_popcountll(a[0] ^ b[0] | a[1] ^ b[1])
        differing += __builtin_popcountll(a[2] ^ b[2] | a[3] ^ b[3])
        return one.root == other.root and differing <= self.most_mismatches
