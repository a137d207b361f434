"""Puts emphasis around a text, or around as much of it as CommonMark's flanking rules allow."""

from ccrawl_assets.extractors.native.text cimport *

from .escape cimport MARKUP_END, MARKUP_START

import unicodedata

SPACE = Neighbour(" ", False)
cdef frozenset PAIRS = frozenset("() （） 「」 『』 《》 【】 “”".split())


cdef inline Py_UCS4 first_char(Text marked) noexcept:
    return char_at(marked, byte_at(marked, 0) == MARKUP_START)


cdef inline Py_UCS4 last_char(Text marked) noexcept:
    return char_before(marked, marked.size - (byte_at(marked, marked.size - 1) == MARKUP_END))


cdef Neighbour ending_of(Buffer out) noexcept:
    cdef Py_UCS4 last = last_char(out.text())
    return Neighbour(last, last in "*~" and byte_at(out.text(), out.size - 1) == MARKUP_END)


cdef bint is_punctuation(Py_UCS4 char) except -1:
    if char < 128:
        return char > 32 and not char.isalnum()
    return not char.isalnum() and unicodedata.category(char)[0] in "PS"


cdef bint is_word(Py_UCS4 char) except -1:
    # Parsers disagree on whether symbols outside ASCII are punctuation, so here they are not.
    return char > 32 and (not is_punctuation(char) or (char > 127 and unicodedata.category(char)[0] == "S"))


cdef bint is_pair(Py_UCS4 opening, Py_UCS4 closing) except -1:
    return opening in "(（「『《【“" and f"{opening}{closing}" in PAIRS


cdef bint wrap(Buffer out, Py_ssize_t first, int style, Neighbour before, Neighbour after, bint nested) except -1:
    """Works on the end of `out`, from `first`. Tells whether it added delimiters."""
    cdef Text text = part(out.text(), first, out.size)
    cdef Py_ssize_t start = 0, stop = text.size
    cdef Py_UCS4 char
    # A delimiter between a letter and punctuation does not count, so the punctuation moves outside.
    cdef bint word_before = is_word(before.char), word_after = is_word(after.char)
    while start < stop and ((char := char_at(text, start)) in " \n" or (word_before and is_punctuation(char))):
        word_before, start = word_before and is_word(char), next_index(text, start)
    while start < stop and ((char := char_before(text, stop)) in " \n" or (word_after and is_punctuation(char))):
        word_after, stop = word_after and is_word(char), previous_index(text, stop)
    # A bracket that has moved outside takes its partner along.
    if start < stop < text.size and is_pair(char_at(text, start), char_at(text, stop)):
        start = start if byte_at(text, next_index(text, start)) in b" \n" else next_index(text, start)
    elif 0 < start < stop and is_pair(char_before(text, start), char_before(text, stop)):
        stop = stop if byte_at(text, previous_index(text, stop) - 1) in b" \n" else previous_index(text, stop)
    if start >= stop or (not start and before.is_delimiter):
        return False
    cdef Py_UCS4 left = char_before(text, start) if start else before.char
    cdef Py_UCS4 right = char_at(text, stop) if stop < text.size else after.char
    cdef bint opens_on_mark = is_punctuation(first_char(part(text, start, stop)))
    cdef bint closes_on_mark = is_punctuation(last_char(part(text, start, stop)))
    if (is_word(left) and opens_on_mark) or (is_word(right) and closes_on_mark):
        return False
    # Inside other emphasis, a delimiter that could both open and close might pair with the wrong one.
    if nested and (is_word(left) or is_word(right) or (opens_on_mark and left > 32) or (closes_on_mark and right > 32)):
        return False
    cdef Text delimiter = constant(b"\x01**\x02")
    if style != BOLD:
        delimiter = constant(b"\x01*\x02") if style == ITALIC else constant(b"\x01~~\x02")
    out.insert(first + stop, delimiter)
    out.insert(first + start, delimiter)
    return True
