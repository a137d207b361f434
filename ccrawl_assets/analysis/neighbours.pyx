"""Joins simhashes that differ in few bits into clusters, without comparing all pairs.

Two values within distance k agree on at least one of any k + 1 groups of bits. Applying that again
inside each bucket keeps the work near linear where one huge cluster would make a SQL join quadratic.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint32_t, uint64_t

from array import array

cdef enum:
    COMPARE_ALL_BELOW = 40

cdef struct Item:
    uint64_t value
    uint32_t index


cdef inline int count_bits(uint64_t bits) noexcept:
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


@cython.final
cdef class Clusters:
    cdef uint32_t* parents
    cdef int distance

    cdef inline uint32_t root(self, uint32_t index) noexcept:
        while self.parents[index] != index:
            self.parents[index] = self.parents[self.parents[index]]
            index = self.parents[index]
        return index

    cdef void compare_all(self, Item* items, Py_ssize_t count) noexcept:
        cdef Py_ssize_t first, second
        cdef uint32_t one, other
        for first in range(count):
            for second in range(first):
                if count_bits(items[first].value ^ items[second].value) <= self.distance:
                    one, other = self.root(items[first].index), self.root(items[second].index)
                    self.parents[max(one, other)] = min(one, other)

    cdef bint are_joined(self, Item* items, Py_ssize_t count) noexcept:
        cdef uint32_t root = self.root(items[0].index)
        cdef Py_ssize_t index
        for index in range(1, count):
            if self.root(items[index].index) != root:
                return False
        return True

    cdef void link(self, Item* items, Py_ssize_t count) noexcept:
        # Splitting costs k + 1 passes, so it pays only for larger buckets as k grows.
        if count < COMPARE_ALL_BELOW * max(1, self.distance - 2):
            self.compare_all(items, count)
            return
        if self.are_joined(items, count):
            return
        cdef uint64_t varying = 0, group, bits
        cdef Py_ssize_t index
        cdef int part, position
        for index in range(count):
            varying |= items[index].value ^ items[0].value
        if count_bits(varying) <= self.distance:
            self.compare_all(items, count)
            return
        for part in range(self.distance + 1):
            group, bits, position = 0, varying, 0
            while bits:
                if position % (self.distance + 1) == part:
                    group |= bits & (~bits + 1)
                bits &= bits - 1
                position += 1
            self.bucket(items, count, group)

    cdef void bucket(self, Item* items, Py_ssize_t count, uint64_t group) noexcept:
        """Links within each set of items that agree on the bits of `group`."""
        if not group or count < COMPARE_ALL_BELOW:
            self.link(items, count)
            return
        cdef uint64_t bit = group & (~group + 1)
        cdef Py_ssize_t index, clear = 0
        cdef Item item
        for index in range(count):
            item = items[index]
            items[index], items[clear] = items[clear], item
            clear += not item.value & bit
        self.bucket(items, clear, group ^ bit)
        self.bucket(items + clear, count - clear, group ^ bit)


def cluster(const uint64_t[::1] values not None, int distance):
    """For each of the distinct `values`, the lowest index in its cluster."""
    cdef Py_ssize_t index, count = values.shape[0]
    roots = array("I", range(count))
    if not count:
        return roots
    cdef uint32_t[::1] parents = roots
    cdef Clusters clusters = Clusters()
    clusters.parents, clusters.distance = &parents[0], distance
    cdef Item* items = <Item*>PyMem_Malloc(count * sizeof(Item))
    if not items:
        raise MemoryError
    for index in range(count):
        items[index] = Item(values[index], index)
    clusters.link(items, count)
    PyMem_Free(items)
    for index in range(count):
        parents[index] = clusters.root(index)
    return roots
