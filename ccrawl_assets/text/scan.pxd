cimport cython
from libc.stdint cimport uint64_t

from ccrawl_assets.extractors.native.memory cimport Arena, Array
from ccrawl_assets.extractors.native.text cimport Text

from .letters cimport Letter

cdef enum:  # a word's flags
    STRUCTURED = 1  # in code, a table or a formula
    LINKED = 2
    UNREAD = 4  # an image's description, a list's number or a part of a URL
    HAS_LETTER = 8
    GARBLED = 16
    IN_SENTENCE = 32
    STOP_WORD = 64  # this one and the next are set by a Lexicon
    TEASES = 128

cdef enum:  # a line's flags
    IS_STRUCTURED = 1
    IS_HEADING = 2
    IS_ITEM = 4
    ENDS_IN_STOP = 8
    IS_CUT_SHORT = 16

cdef enum:
    MAX_BRACKETS = 8


cdef struct Word:
    uint64_t hash
    unsigned int letter  # where it starts among the letters
    unsigned short chars
    unsigned char weight, flags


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
    cdef Array letters  # the hash of each prefix of the letters and digits, if they are asked for
    cdef Py_ssize_t line_breaks, broken_chars
    cdef Py_ssize_t structure_signs  # punctuation and symbols in code blocks and tables
    cdef Arena arena
    cdef bint with_letters
    cdef bytearray marked  # the text, with CUT over the syntax of links
    cdef Py_ssize_t sentence, commas
    cdef Py_UCS4 last_letter

    cdef int add_line(self, Text text, Py_ssize_t offset, Py_ssize_t start, int flags) except -1
    cdef Py_ssize_t add_word(self, Text text, Py_ssize_t at, int flags, Line* line) except -1
    cdef int add_letters(self, Letter* letter) except -1
    cdef void flag(self, Py_ssize_t first, int flags) noexcept
    cdef void end_sentence(self, bint is_whole) noexcept


cdef inline Word* words_of(Scan scan) noexcept:
    return <Word*>scan.words.items
