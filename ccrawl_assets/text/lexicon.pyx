"""Finds the words and phrases of several lists in a document, whatever their case and punctuation."""

from libc.stdint cimport uint32_t, uint64_t

from .letters cimport WORD_WEIGHT
from .scan cimport *
from .table cimport *

cdef enum:
    GOES_ON = 1 << 30  # in an entry's value, beside a bit for each list that has it

MAX_LISTS = 30


cdef class Lexicon:
    """The first list is of stop words, and the second of the phrases with which teasers end."""

    cdef Table table
    cdef Py_ssize_t lists

    def __init__(self, lists):
        cdef Scan scan = Scan()
        cdef uint64_t hash
        cdef Slot* slot
        cdef Py_ssize_t index
        entries = [(number, entry.encode()) for number, listed in enumerate(lists) for entry in listed]
        self.table, self.lists = Table(), len(lists)
        self.table.clear(sum(len(entry) for _, entry in entries))
        for number, entry in entries:
            scan.read(entry)
            hash = 0
            for index in range(scan.words.count):
                hash = hash * HASH_BASE + words_of(scan)[index].hash
                slot = slot_of(self.table, hash)
                slot.key = hash
                slot.value |= GOES_ON if index + 1 < scan.words.count else 1 << <int>number

    def mark(self, Scan scan not None):
        """Flags stop words and teasers' ends.

        Returns, for each list, how many words of the prose it covers, and the different entries that were found. One
        that makes up most of the first line is found twice.
        """
        cdef Word* words = words_of(scan)
        cdef Py_ssize_t start, stop, index, number
        cdef Py_ssize_t opening = (<Line*>scan.lines.items).stop if scan.lines.count else 0
        cdef Py_ssize_t covered[30]
        cdef Py_ssize_t reached[30]
        cdef uint64_t hash
        cdef uint32_t value
        for number in range(self.lists):
            covered[number] = reached[number] = 0
        found = [set() for _ in range(self.lists)]
        for start in range(scan.words.count):
            hash, stop, value = 0, start, GOES_ON
            while value & GOES_ON and stop < scan.words.count and not words[stop].flags & (STRUCTURED | UNREAD):
                hash, stop = hash * HASH_BASE + words[stop].hash, stop + 1
                value = slot_of(self.table, hash).value
                for number in range(self.lists if value & ~GOES_ON else 0):
                    if not value >> number & 1:
                        continue
                    for index in range(max(start, reached[number]), stop):
                        covered[number] += words[index].weight
                        words[index].flags |= STOP_WORD * (number == 0) | TEASES * (number == 1)
                    if number and stop > reached[number]:
                        found[number].add(hash if start >= reached[number] else None)
                        if stop <= opening <= 2 * (stop - start):
                            found[number].add(0)
                    reached[number] = max(stop, reached[number])
        return [(covered[number] / <double>WORD_WEIGHT, len(found[number] - {None})) for number in range(self.lists)]
