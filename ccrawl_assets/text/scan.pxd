cimport cython
from libc.stdint cimport uint64_t

from ccrawl_assets.extractors.native.memory cimport Arena, Array
from ccrawl_assets.extractors.native.text cimport Text

from .table cimport span_hash

cdef enum:  # a word's flags
    STRUCTURED = 1  # in code, a table or a formula
    LINKED = 2
    UNREAD = 4  # an image's description, a list's number, a symbol or a part of a URL
    HAS_LETTER = 8
    GARBLED = 16
    IN_SENTENCE = 32
    STOP_WORD = 64  # this one and the next are set by a Lexicon
    TEASES = 128
    IN_CODE = 256  # or in a formula
    QUOTED = 512
    COUNTS = 1024  # the number or letter that follows from the two before it
    HAS_DIGIT = 2048
    CAPITALIZED = 4096
    ALL_CAPITALS = 8192
    NOT_LATIN = 16384

cdef enum:  # a line's flags
    IS_STRUCTURED = 1
    IS_HEADING = 2
    IS_ITEM = 4
    ENDS_IN_STOP = 8
    IS_CUT_SHORT = 16
    IS_QUOTED = 32

cdef enum:
    MAX_BRACKETS = 8


cdef struct Word:
    uint64_t hash
    unsigned int letter  # where it starts among the letters
    unsigned int start, stop  # bytes
    unsigned short flags
    unsigned char chars, weight


cdef struct Line:
    uint64_t hash
    int first, stop  # words
    int chars, flags


cdef struct Bracket:
    Py_ssize_t byte, word
    bint is_image


@cython.final
cdef class Scan:
    cdef Array words, lines
    cdef Array letters  # the hash of each prefix of the letters and digits
    cdef Py_ssize_t line_breaks, images
    cdef Py_ssize_t structure_signs  # punctuation and symbols in code blocks and tables
    cdef Arena arena
    cdef bytearray marked  # the text, with CUT over the syntax of links
    cdef Py_ssize_t sentence, commas
    cdef Py_UCS4 last_letter
    cdef Py_ssize_t offset  # of the line that is being read
    cdef long last_value, last_step

    cdef int add_line(self, Text text, Py_ssize_t start, int flags) except -1
    cdef Py_ssize_t add_word(self, Text text, Py_ssize_t at, int flags, Line* line) except -1
    cdef Py_ssize_t add_command(self, Text text, Py_ssize_t at, int flags, Line* line) except -1
    cdef int add_symbol(self, uint64_t symbol, Py_ssize_t at, int flags) except -1
    cdef void weigh_sign(self, Text text, Py_ssize_t at, Py_UCS4 char, Py_UCS4 previous, bint in_table) noexcept
    cdef void flag(self, Py_ssize_t first, int flags) noexcept
    cdef void end_sentence(self, bint is_whole) noexcept


cdef inline Word* words_of(Scan scan) noexcept:
    return <Word*>scan.words.items


cdef inline Py_ssize_t letter_at(Scan scan, Py_ssize_t word) noexcept:
    return words_of(scan)[word].letter if word < scan.words.count else scan.letters.count - 1


cdef inline uint64_t letters_hash(Scan scan, Py_ssize_t start, Py_ssize_t letters) noexcept:
    """Zero where the text has not so many letters left."""
    cdef Py_ssize_t stop = start + letters
    return span_hash(<uint64_t*>scan.letters.items, start, stop) if stop < scan.letters.count else 0
