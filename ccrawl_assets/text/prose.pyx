"""A sample of a document's running text, for language identification."""

import re
import unicodedata

from ccrawl_assets.extractors.native.memory cimport Buffer, item
from ccrawl_assets.extractors.native.text cimport *

from .letters cimport WORD_WEIGHT
from .scan cimport *

cdef enum:
    FEWEST_CHARS = 40
    WINDOWS = 4
    WINDOW_CHARS = 300
    LATIN_FOR_A_WORD = 5  # names and commands outnumber the words of the prose around them by no more than this

# Arabic and Hebrew are nearly always written without them, and so the identifier has learned them.
VOWEL_POINTS = dict.fromkeys(code for code in range(0x590, 0x700) if 10 <= unicodedata.combining(chr(code)) <= 230)
HAS_POINTS = re.compile("[\u0590-\u06ff]")


cdef inline bint is_prose(Word* word) noexcept:
    return word.flags & (HAS_LETTER | UNREAD | IN_CODE) == HAS_LETTER


cdef bint leave_out_latin(Scan scan, bytearray chosen) except -1:
    """In prose of another script, Latin words that form no sentences of their own are names and commands."""
    cdef Py_ssize_t number, index, other = 0, sentences = 0, latin = 0, line_other, line_sentences
    cdef Word* words = words_of(scan)
    cdef Line* line
    for number in range(scan.lines.count):
        line, line_other, line_sentences = <Line*>item(&scan.lines, number), 0, 0
        for index in range(line.first, line.stop):
            if is_prose(&words[index]) and words[index].flags & NOT_LATIN:
                line_other += words[index].weight
            elif is_prose(&words[index]):
                latin += WORD_WEIGHT
                line_sentences += WORD_WEIGHT * (words[index].flags & (IN_SENTENCE | CAPITALIZED) == IN_SENTENCE)
        other += line_other
        if line_sentences > 2 * line_other:
            sentences += line_sentences
        else:
            for index in range(line.first, line.stop):
                (<char*>chosen)[index] = words[index].flags & NOT_LATIN > 0
    return other > sentences and LATIN_FOR_A_WORD * other >= latin


cdef int add_gap(Buffer taken, Text gap) except -1:
    """Apostrophes and hyphens tell close languages apart, so a short gap between two words keeps its signs."""
    cdef Py_ssize_t at
    for at in range(gap.size if gap.size <= 4 else 1):
        if gap.size > 4 or gap.data[at] < 32 or gap.data[at] in b"*#|`>\\\xff" or is_ascii_digit(gap.data[at]):
            gap = constant(b" ")
            break
    return taken.add(gap) if taken.size else 0


def sample(Scan scan not None):
    """Spread over the document, since menus and notices at its ends are often in another language.

    Empty where there is too little prose.
    """
    cdef Py_ssize_t index, total = 0, in_all = 0, size, seen = 0, stride, last_stop = 0
    cdef bytearray every = bytearray(b"\1") * scan.words.count, chosen = every[:]
    cdef char* is_chosen = chosen if leave_out_latin(scan, chosen) else every
    cdef Word* words = words_of(scan)
    cdef Text text = Text(<unsigned char*><char*>scan.marked, len(scan.marked))
    cdef Buffer taken = Buffer()
    for index in range(scan.words.count):
        size = is_prose(&words[index]) * (words[index].chars + (words[index].weight == WORD_WEIGHT))
        is_chosen[index] &= size > 0
        total, in_all = total + is_chosen[index] * size, in_all + size
    if in_all <= FEWEST_CHARS:
        return ""
    stride = max(total // WINDOWS, <int>WINDOW_CHARS)
    for index in range(scan.words.count):
        if is_chosen[index]:
            if 0 <= seen % stride - (stride - WINDOW_CHARS) // 2 < WINDOW_CHARS:
                add_gap(taken, part(text, last_stop, words[index].start))
                taken.add(part(text, words[index].start, words[index].stop))
                last_stop = words[index].stop
            seen += words[index].chars + (words[index].weight == WORD_WEIGHT)
    prose = unicodedata.normalize("NFKC", decoded(taken.text()))
    unpointed = prose.translate(VOWEL_POINTS) if not prose.isascii() and HAS_POINTS.search(prose) else prose
    return unpointed if 5 * len(unpointed) < 4 * len(prose) else prose  # Yiddish and Urdu spell with a few
