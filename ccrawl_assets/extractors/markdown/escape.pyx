"""Adds the backslashes that keep text from reading as Markdown, and no others.

A paragraph arrives assembled, with our own markup between MARKUP_START and MARKUP_END, so each
character is judged among its final neighbours.
"""

cimport cython

from ccrawl_assets.extractors.native.text cimport *

cdef enum:
    LOOKAHEAD = 40  # longer than any entity name

cdef bint MAY_BE_SYNTAX[256]
MAY_BE_SYNTAX[:] = [byte in b"\x01\n*_~`\\]<&" for byte in range(256)]


cdef inline bint is_ascii_punctuation(unsigned char char) noexcept:
    return 32 < char < 127 and not (is_ascii_letter(char) or is_ascii_digit(char))


cdef inline bint is_gap(unsigned char char) noexcept:
    return char in b" \n"


@cython.final
cdef class Paragraph:
    cdef Buffer chars, marks  # without the markers; and for each byte, whether it is our own markup
    cdef Text text
    cdef Py_ssize_t last_greater_than
    cdef bint stars_pair, underscores_pair, tildes_pair, backticks_pair, has_label, has_at

    def __cinit__(self):
        self.chars, self.marks = Buffer(), Buffer()

    cdef int read(self, Text marked) except -1:
        cdef Py_ssize_t start = 0, stop, index
        cdef bint is_markup = False
        while start < marked.size:
            stop = find(marked, MARKUP_END if is_markup else MARKUP_START, start)
            self.chars.add(part(marked, start, stop))
            self.marks.repeat(is_markup, stop - start)
            start, is_markup = stop + 1, not is_markup
        self.text = self.chars.text()
        index = find(self.text, b">", 0)
        while index < self.text.size:
            self.last_greater_than, index = index, find(self.text, b">", index + 1)
        self.backticks_pair = find(self.text, b"`", find(self.text, b"`", 0) + 1) < self.text.size
        self.has_at, self.has_label = contains(self.text, b"@"), contains(self.text, b"]:")
        self.stars_pair, self.underscores_pair, self.tildes_pair = self.pairs(b"*"), self.pairs(b"_"), self.pairs(b"~")
        return 0

    cdef inline unsigned char at(self, Py_ssize_t index) noexcept:
        """A line ends on either side."""
        return byte_at(self.text, index) or 10

    cdef inline bint is_literal(self, Py_ssize_t index) noexcept:
        return <size_t>index >= <size_t>self.marks.size or not self.marks.data[index]

    cdef Py_ssize_t run_end(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t index = start + 1
        while self.at(index) == self.at(start) and self.is_literal(index) == self.is_literal(start):
            index += 1
        return index

    cdef bint may_open(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        return not is_gap(self.at(stop)) and not (self.at(start) == b"_" and char_before(self.text, start).isalnum())

    cdef bint may_close(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        return not is_gap(self.at(start - 1)) and not (self.at(start) == b"_" and char_at(self.text, stop).isalnum())

    cdef bint pairs(self, unsigned char mark) noexcept:
        """Whether runs of `mark` in the text could pair with each other or with our markup."""
        cdef Py_ssize_t index = find(self.text, mark, 0), stop
        cdef bint opened = False
        while index < self.text.size:
            stop = self.run_end(index)
            if self.is_literal(index):
                if opened and self.may_close(index, stop):
                    return True
                opened |= self.may_open(index, stop)
            elif mark != b"_":
                return True
            index = find(self.text, mark, stop)
        return False

    cdef Py_ssize_t block_marker(self, Py_ssize_t start) noexcept:
        """The character that would make this line a heading, list, quote, rule or fence, or -1."""
        cdef unsigned char first = self.at(start)
        cdef Py_ssize_t index = start
        if is_ascii_digit(first):
            while is_ascii_digit(self.at(index)):
                index += 1
            return index if index - start < 10 and self.at(index) in b".)" and is_gap(self.at(index + 1)) else -1
        if first == b"#":
            return start if is_gap(self.at(self.run_end(start))) else -1
        if first == b">" or (first in b"-+*" and is_gap(self.at(start + 1))):
            return start
        if first in b"~`":
            return start if self.run_end(start) - start >= 3 else -1
        if first == b"[":
            return start if start == 0 and self.has_label else -1
        if first == b"<":
            return start if is_ascii_letter(self.at(start + 1)) or self.at(start + 1) in b"/!?" else -1
        if first in b"-=*_|:":
            while self.at(index) in b"-=*_|: ":
                index += 1
            if self.at(index) == b"\n" and (index - start > 1 or (first == b"=" and start > 0)):
                return start
        return -1

    cdef bint starts_entity(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t index = start + 1 + (self.at(start + 1) == b"#")
        while index - start < LOOKAHEAD and (is_ascii_letter(self.at(index)) or is_ascii_digit(self.at(index))):
            index += 1
        return index - start > 2 and self.at(index) == b";"

    cdef bint is_inline_syntax(self, Py_ssize_t index) noexcept:
        cdef unsigned char char = self.at(index), after = self.at(index + 1)
        if char == b"\\":
            return is_ascii_punctuation(after) or (after == b"\n" and index + 1 < self.text.size)
        if char == b"`":
            return self.backticks_pair
        if char == b"(":
            return self.at(index - 1) == b"]"
        if char == b"!":
            return after == b"[" and not self.is_literal(index + 1)
        if char == b"<":
            return index < self.last_greater_than and (
                is_ascii_letter(after) or after in b"/!?" or (self.has_at and not is_gap(after))
            )
        return char == b"&" and self.starts_entity(index)

    cdef bint is_emphasis(self, Py_ssize_t start, Py_ssize_t stop) noexcept:
        cdef unsigned char mark = self.at(start)
        cdef bint pairs = self.stars_pair if mark == b"*" else self.tildes_pair
        pairs = self.underscores_pair if mark == b"_" else pairs
        return pairs and (self.may_open(start, stop) or self.may_close(start, stop))

    cdef int write(self, bint own_lines, Buffer out) except -1:
        cdef Py_ssize_t index, copied = 0, run_until = 0, marker = self.block_marker(0) if own_lines else -1
        cdef bint escape_run = False
        cdef unsigned char char
        for index in range(self.text.size):
            char = self.at(index)
            if char == b"\n" and own_lines:
                out.add(part(self.text, copied, index))
                out.write(b"  ")
                copied, marker = index, self.block_marker(index + 1)
            elif is_ascii_punctuation(char) and self.is_literal(index):
                if char in b"*_~" and index >= run_until:
                    run_until = self.run_end(index)
                    escape_run = index == marker or self.is_emphasis(index, run_until)
                if index == marker or (escape_run if char in b"*_~" else self.is_inline_syntax(index)):
                    out.add(part(self.text, copied, index))
                    out.write(b"\\")
                    copied = index
        return out.add(part(self.text, copied, self.text.size))


cdef bint write_if_plain(Text marked, Buffer out) except -1:
    """Most paragraphs start with a letter or a link, and their text holds nothing that Markdown could misread."""
    cdef Py_ssize_t index = 0, start
    cdef unsigned char first = byte_at(marked, 0)
    if not (is_ascii_letter(first) or first > 127 or first == MARKUP_START):
        return False
    while index < marked.size:
        start = index
        while index < marked.size and not MAY_BE_SYNTAX[marked.data[index]]:
            index += 1
        out.add(part(marked, start, index))
        if index == marked.size:
            break
        if marked.data[index] != MARKUP_START or byte_at(marked, index - 1) == b"!":
            return False
        start, index = index + 1, find(marked, MARKUP_END, index) + 1
        out.add(part(marked, start, index - 1))
        if byte_at(marked, index - 2) == b"]":
            return False
    return True


cdef int escape(Text marked, bint own_lines, Buffer out) except -1:
    """With `own_lines`, lines start where block syntax counts, and newlines become hard breaks."""
    cdef Py_ssize_t start = out.size
    if write_if_plain(marked, out):
        return 0
    out.truncate(start)
    cdef Paragraph paragraph = Paragraph()
    paragraph.read(marked)
    return paragraph.write(own_lines, out)


def escaped_paragraph(str text not None):
    """For plain text without control characters, blank lines or spaces at the ends of lines."""
    cdef Buffer out = Buffer()
    cdef bytes encoded = text.encode()
    escape(borrowed(encoded), True, out)
    return decoded(out.text())
