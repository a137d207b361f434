"""Finds which of many strings a document quotes, whole or in good part.

Texts are compared by their letters and digits alone, so "don't", "dont" and "don t" are the same. A match starts
where a word does.
"""

from libc.stdint cimport uint32_t, uint64_t

from array import array
from bisect import bisect_right

from .letters cimport WORD_WEIGHT
from .scan cimport *
from .table cimport *

cdef enum:
    SEED_LETTERS = 32  # about seven English words
    ANCHOR_LETTERS = 16
    PIECE_LETTERS = 240  # a longer string is whole piece by piece
    FEWEST_WORDS = 8 * WORD_WEIGHT
    FEWEST_TELLING = 3 * WORD_WEIGHT  # words that are not common ones
    ENOUGH_TELLING = 14 * WORD_WEIGHT
    STOCK_STRINGS = 4  # a seed that so many strings share is a stock phrase
    IS_STOCK = 0x7FFFFFFF  # a seed's value; else it is the number of its first word, plus one
    IS_ANCHOR = 0x7FFFFFFF  # among the pieces, whose values are the number of their string, plus one
    STARTS_STOCK = 128  # in a weight, until `finish`

cdef double ENOUGH_SHARE = 0.6


cdef inline uint64_t hash_from(Scan scan, Py_ssize_t word, Py_ssize_t letters) noexcept:
    return letters_hash(scan, letter_at(scan, word), letters)


cdef Py_ssize_t word_after(Scan scan, Py_ssize_t word, Py_ssize_t letters) noexcept:
    """The first word that does not end within so many letters from the start of `word`."""
    cdef Py_ssize_t end = letter_at(scan, word) + letters
    while word < scan.words.count and letter_at(scan, word + 1) <= end:
        word += 1
    return word


cdef bint is_telling(Scan scan, Py_ssize_t first, Py_ssize_t stop) noexcept:
    cdef Py_ssize_t index, weight = 0, telling = 0
    for index in range(first, stop):
        weight += words_of(scan)[index].weight
        telling += telling_weight(words_of(scan)[index])
    return (
        weight >= FEWEST_WORDS
        and telling >= FEWEST_TELLING
        and letter_at(scan, stop) - letter_at(scan, first) >= ANCHOR_LETTERS
    )


cdef inline int telling_weight(Word word) noexcept:
    return 0 if word.flags & (STOP_WORD | COUNTS) else word.weight


def measured(Scan scan not None):
    """How many entries a string needs, or zero if it is too short or too common to tell anything; and its pieces."""
    cdef Py_ssize_t first = 0, stop
    pieces = []
    if not is_telling(scan, 0, scan.words.count):
        return 0, pieces
    while first < scan.words.count:
        stop = word_after(scan, first, PIECE_LETTERS)
        # A long string's last few words are not a quotation by themselves.
        if (not first or stop < scan.words.count) and is_telling(scan, first, stop):
            letters = letter_at(scan, stop) - letter_at(scan, first)
            pieces.append((hash_from(scan, first, ANCHOR_LETTERS), hash_from(scan, first, letters)))
        first = max(stop, first + 1)
    return scan.words.count, pieces


cdef class Quotations:
    cdef Table seeds, pieces
    cdef bytearray weights, reaches  # for each word of each string: its telling weight, and the words in its seed
    cdef object firsts, needs  # for each string: its first word, and the weight that a document must quote

    def __init__(self, Py_ssize_t words, Py_ssize_t pieces):
        """With room for the sums of what `measured` gave."""
        self.seeds, self.pieces, self.weights, self.reaches = Table(), Table(), bytearray(), bytearray()
        self.firsts, self.needs = array("I"), array("I")
        self.seeds.clear(words)
        self.pieces.clear(2 * pieces)

    def add(self, Scan scan not None, pieces):
        """Strings are numbered from zero in the order in which they are added."""
        cdef Py_ssize_t index, first = len(self.weights), others
        cdef uint64_t hash, anchor
        cdef Slot* slot
        cdef Slot* head
        self.firsts.append(first)
        for anchor, hash in pieces:
            slot_of(self.pieces, ~anchor)[0] = Slot(~anchor, IS_ANCHOR)
            slot = slot_of(self.pieces, hash)
            slot[0] = Slot(hash, slot.value or len(self.firsts))
        for index in range(scan.words.count):
            self.weights.append(telling_weight(words_of(scan)[index]))
            self.reaches.append(min(255, word_after(scan, index, SEED_LETTERS) - index))
            hash, others = hash_from(scan, index, SEED_LETTERS), 0
            head = slot = slot_of(self.seeds, hash)
            while 0 < slot.value <= first:
                slot, others = slot_from(self.seeds, slot + 1, hash), others + 1
            if not hash:
                continue
            if head.value == IS_STOCK:
                self.weights[first + index] |= STARTS_STOCK
            elif not slot.value and others + 1 < STOCK_STRINGS:
                slot[0] = Slot(hash, first + index + 1)
            elif not slot.value:
                self.weights[first + index] |= STARTS_STOCK
                slot = head
                while slot.value:
                    self.weights[slot.value - 1] |= STARTS_STOCK
                    slot.value, slot = IS_STOCK, slot_from(self.seeds, slot + 1, hash)

    def finish(self):
        """Takes the weight from the words of stock seeds, and works out what each string needs."""
        cdef Py_ssize_t index, stock_until = 0
        for index in range(len(self.weights)):
            if self.weights[index] & STARTS_STOCK:
                stock_until = max(stock_until, index + max(1, <Py_ssize_t>self.reaches[index]))
            if index < stock_until:
                self.weights[index] = 0
        for first, stop in zip(self.firsts, [*self.firsts[1:], len(self.weights)]):
            wanted = ENOUGH_SHARE * sum(self.weights[first:stop])
            self.needs.append(int(max(FEWEST_TELLING + WORD_WEIGHT, min(wanted, ENOUGH_TELLING))))

    def find(self, Scan scan not None):
        """The lowest number of a string that the document quotes, or None."""
        cdef Py_ssize_t index, stop, word, reached = 0, string_end = 0, weight = 0
        cdef uint64_t hash
        cdef Slot* slot
        quoted, hits = set(), set()
        for index in range(scan.words.count):
            if letter_at(scan, index) == letter_at(scan, index + 1):  # a symbol, of which there may be any number
                continue
            hash = hash_from(scan, index, SEED_LETTERS)
            slot = slot_of(self.seeds, hash)
            while 0 < slot.value < IS_STOCK:
                hits.add(slot.value - 1)
                slot = slot_from(self.seeds, slot + 1, hash)
            if slot_of(self.pieces, ~hash_from(scan, index, ANCHOR_LETTERS)).value:
                for stop in range(index + 1, word_after(scan, index, PIECE_LETTERS) + 1):
                    slot = slot_of(self.pieces, hash_from(scan, index, letter_at(scan, stop) - letter_at(scan, index)))
                    if 0 < slot.value < IS_ANCHOR:
                        quoted.add(slot.value - 1)
        for word in sorted(hits):
            if word >= string_end:
                string = bisect_right(self.firsts, word) - 1
                string_end = self.firsts[string + 1] if string + 1 < len(self.firsts) else len(self.weights)
                weight = 0
            stop = word + self.reaches[word]
            weight, reached = weight + sum(self.weights[max(word, reached) : stop]), max(stop, reached)
            if weight >= self.needs[string]:
                quoted.add(string)
        return min(quoted, default=None)
