"""Finds the words and phrases of several lists in a document, whatever their case and punctuation.

An entry that ends in `*` stands for every word that begins so.
"""

from libc.stdint cimport uint32_t, uint64_t

from .letters cimport WORD_WEIGHT
from .scan cimport *
from .table cimport *

cdef enum:
    GOES_ON = 1 << 30  # in an entry's value, beside a bit for each list that has it
    STEM_LETTERS = 4  # the fewest before a `*`
    LONGEST_STEM = 24

MAX_LISTS = 30


cdef inline uint64_t stem_key(uint64_t before, Scan scan, Py_ssize_t start, Py_ssize_t letters) noexcept:
    return ~(before * HASH_BASE + mixed(letters_hash(scan, start, letters)))


cdef class Lexicon:
    """The first list is of stop words, and the second of the phrases with which teasers end."""

    cdef Table table
    cdef Py_ssize_t lists
    cdef bint has_stems

    def __init__(self, lists):
        cdef Scan scan = Scan()
        cdef uint64_t hash
        cdef Py_ssize_t index
        entries = [(number, entry.encode()) for number, listed in enumerate(lists) for entry in listed]
        self.table, self.lists = Table(), len(lists)
        self.table.clear(sum(len(entry) for _, entry in entries))
        for number, entry in entries:
            scan.read(entry)
            hash = 0
            for index in range(scan.words.count):
                start, letters = letter_at(scan, index), letter_at(scan, index + 1) - letter_at(scan, index)
                is_last = index + 1 == scan.words.count
                if is_last and entry.endswith(b"*") and STEM_LETTERS <= letters <= LONGEST_STEM:
                    self.has_stems = True
                    self.enter(stem_key(hash, scan, start, STEM_LETTERS), GOES_ON)
                    self.enter(stem_key(hash, scan, start, letters), 1 << <int>number)
                else:
                    hash = hash * HASH_BASE + words_of(scan)[index].hash
                    self.enter(hash, 1 << <int>number if is_last else GOES_ON)

    cdef void enter(self, uint64_t key, uint32_t value) noexcept:
        cdef Slot* slot = slot_of(self.table, key)
        slot.key, slot.value = key, slot.value | value

    cdef uint32_t stems_of(self, Scan scan, Py_ssize_t word, uint64_t before) noexcept:
        """The lists that have the start of this word, after the words whose hash is given."""
        cdef Py_ssize_t start = letter_at(scan, word), letters = letter_at(scan, word + 1) - start, length
        cdef uint32_t lists = 0
        if letters >= STEM_LETTERS and slot_of(self.table, stem_key(before, scan, start, STEM_LETTERS)).value:
            for length in range(STEM_LETTERS, min(letters, <int>LONGEST_STEM) + 1):
                lists |= slot_of(self.table, stem_key(before, scan, start, length)).value
        return lists & ~GOES_ON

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
                value = self.stems_of(scan, stop, hash) if self.has_stems else 0
                hash, stop = hash * HASH_BASE + words[stop].hash, stop + 1
                value |= slot_of(self.table, hash).value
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
