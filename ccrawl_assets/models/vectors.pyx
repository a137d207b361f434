"""A text's vector in a fastText model, worked out from the mapped file.

The library reads a model into each process's own memory, which is gigabytes for each worker. A mapping is shared.
"""

cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from array import array

from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport *

cdef extern from *:
    void __builtin_prefetch(const void*)

cdef enum:
    AFTER_A_WORD = 10  # in the dictionary: a zero, a count, and whether it is a label
    ROWS_AHEAD = 8  # are asked of the memory while one is added
    WORD_RUN_BASE = 116049371

cdef uint32_t FNV_START = 2166136261
cdef bytes IS_SPACE = bytes(byte in b" \n\r\t\v\f\0" for byte in range(256))


cdef inline uint32_t hashed(uint32_t hash, Text text) noexcept:
    cdef Py_ssize_t at
    for at in range(text.size):
        hash = (hash ^ <uint32_t><int8_t>text.data[at]) * 16777619u
    return hash


@cython.final
cdef class Vectors:
    cdef const unsigned char[::1] mapped
    cdef Text file
    cdef int64_t[::1] starts  # of each word in the file, and of the first label
    cdef int32_t[::1] slots  # a word's number plus one, by its hash
    cdef uint32_t words, buckets, dimensions
    cdef int word_run, fewest_letters, most_letters
    cdef Buffer rows, hashes, token
    cdef readonly Py_ssize_t labels_start
    cdef public Py_ssize_t matrix_start  # the caller sets it, once it has checked that the matrix fits the file

    def __init__(self, mapped, Py_ssize_t at, header):
        """`at` is where the dictionary's words start."""
        cdef uint32_t number
        cdef Py_ssize_t slot
        self.mapped, self.words, self.buckets, self.dimensions = mapped, header.words, header.buckets, header.dimensions
        self.word_run = header.word_run
        self.fewest_letters, self.most_letters = header.fewest_letters, header.most_letters
        self.file, self.rows, self.hashes, self.token = Text(&self.mapped[0], len(mapped)), Buffer(), Buffer(), Buffer()
        self.starts = array("q", [at]) * (self.words + 1)
        self.slots = array("i", [0]) * (2 << header.words.bit_length())
        for number in range(self.words):
            at = self.starts[number + 1] = find(self.file, 0, at) + AFTER_A_WORD
            if at > self.file.size:
                raise ValueError("it is cut short")
            slot = self.slot_of(self.word(number), hashed(FNV_START, self.word(number)))
            self.slots[slot] = number + 1
        self.labels_start = at

    def of(self, str text not None):
        """As one line. It is the mean of the rows for its words, their runs of letters, and its runs of words."""
        cdef bytes encoded = text.encode(errors="replace")
        cdef Text line = borrowed(encoded)
        cdef const char* is_space = IS_SPACE
        cdef Py_ssize_t start = 0, stop
        self.rows.truncate(0)
        self.hashes.truncate(0)
        for stop in range(line.size + 1):
            if is_space[byte_at(line, stop)]:
                if stop > start and not starts_with(part(line, start, stop), b"__label__"):
                    self.add_word(part(line, start, stop), self.most_letters)
                start = stop + 1
        self.add_word(constant(b"</s>"), 0)
        self.add_word_runs()
        return self.mean()

    cdef inline Text word(self, uint32_t number) noexcept:
        return part(self.file, self.starts[number], self.starts[number + 1] - AFTER_A_WORD)

    cdef Py_ssize_t slot_of(self, Text word, uint32_t hash) noexcept:
        cdef uint32_t mask = self.slots.shape[0] - 1, slot = hash & mask
        while self.slots[slot] and not same(self.word(self.slots[slot] - 1), word):
            slot = slot + 1 & mask
        return slot

    cdef inline int add_row(self, uint32_t row) except -1:
        (<uint32_t*>self.rows.extend(sizeof(row)))[0] = row
        return 0

    cdef int add_word(self, Text word, int most_letters) except -1:
        cdef uint32_t hash = hashed(FNV_START, word), number = self.slots[self.slot_of(word, hash)]
        cdef Py_ssize_t start = 0, stop
        cdef int letters
        (<uint32_t*>self.hashes.extend(sizeof(hash)))[0] = hash
        if number:
            self.add_row(number - 1)
        if most_letters <= 0 or not self.buckets:
            return 0
        self.token.truncate(0)
        self.token.write(b"<"), self.token.add(word), self.token.write(b">")
        word = self.token.text()
        while start < word.size:
            hash, stop, letters = FNV_START, start, 0
            while stop < word.size and letters < most_letters:
                hash, stop = hashed(hash, part(word, stop, next_index(word, stop))), next_index(word, stop)
                letters += 1
                if letters >= self.fewest_letters and not (letters == 1 and (start == 0 or stop == word.size)):
                    self.add_row(self.words + hash % self.buckets)
            start = next_index(word, start)
        return 0

    cdef int add_word_runs(self) except -1:
        cdef const int32_t* hashes = <const int32_t*>self.hashes.data  # fastText takes them as signed
        cdef Py_ssize_t count = self.hashes.size // sizeof(int32_t) if self.buckets else 0, first, last
        cdef uint64_t hash
        for first in range(count):
            hash = hashes[first]
            for last in range(first + 1, min(count, first + self.word_run)):
                hash = hash * WORD_RUN_BASE + hashes[last]
                self.add_row(self.words + hash % self.buckets)
        return 0

    cdef object mean(self):
        cdef const uint32_t* rows = <const uint32_t*>self.rows.data
        cdef Py_ssize_t count = self.rows.size // sizeof(uint32_t), width = sizeof(float) * self.dimensions, at, index
        cdef const unsigned char* matrix = self.file.data + self.matrix_start
        cdef const unsigned char* row
        cdef float value
        vector = array("f", [0]) * self.dimensions
        cdef float[::1] view = vector
        cdef float* total = &view[0]
        for at in range(count):
            for index in range(0, width, 64):
                __builtin_prefetch(matrix + rows[min(count - 1, at + ROWS_AHEAD)] * width + index)
            row = matrix + rows[at] * width
            for index in range(self.dimensions):
                memcpy(&value, row + sizeof(float) * index, sizeof(float))  # the file does not align them
                total[index] += value
        for index in range(self.dimensions):
            total[index] /= max(1, count)
        return vector
