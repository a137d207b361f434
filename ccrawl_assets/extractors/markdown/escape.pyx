"""Adds the backslashes that keep text from reading as Markdown, and no others.

A paragraph arrives assembled, with our own markup between MARKUP_START and MARKUP_END, so each
character is judged among its final neighbours.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from ccrawl_assets.extractors.html.names cimport PyUnicode_FromKindAndData, char_at, is_ascii_letter

cdef enum:
    LOOKAHEAD = 40  # longer than any entity name or list number


cdef inline bint is_ascii_punctuation(Py_UCS4 char) noexcept:
    return 32 < char < 127 and not (is_ascii_letter(char) or "0" <= char <= "9")


cdef inline bint is_blank(Py_UCS4 char) noexcept:
    return char in " \n"


@cython.final
cdef class Paragraph:
    cdef Py_UCS4* chars  # padded with newlines on both sides
    cdef Py_UCS4* out
    cdef unsigned char* literal
    cdef Py_ssize_t end, last_greater_than, backticks
    cdef bint stars_pair, underscores_pair, tildes_pair, has_label, has_at

    def __cinit__(self, str marked not None):
        cdef Py_ssize_t room = len(marked) + LOOKAHEAD + 2, index
        self.chars = <Py_UCS4*>PyMem_Malloc(4 * room)
        self.out = <Py_UCS4*>PyMem_Malloc(3 * 4 * room)
        self.literal = <unsigned char*>PyMem_Malloc(room)
        if not (self.chars and self.out and self.literal):
            raise MemoryError
        cdef bint literal = True, stars = False, underscores = False, tildes = False
        cdef Py_UCS4 char
        self.chars[0], self.literal[0], self.end = "\n", True, 1
        for char in marked:
            if char == MARKUP_START or char == MARKUP_END:
                literal = char == MARKUP_END
                continue
            self.chars[self.end], self.literal[self.end] = char, literal
            if char in "*_~`>:@":
                stars |= char == "*"
                underscores |= char == "_" and literal
                tildes |= char == "~"
                self.backticks += char == "`"
                self.has_at |= char == "@"
                self.has_label |= char == ":" and self.chars[self.end - 1] == "]"
                if char == ">":
                    self.last_greater_than = self.end
            self.end += 1
        for index in range(self.end, room):
            self.chars[index], self.literal[index] = "\n", True
        self.stars_pair = stars and self.pairs("*")
        self.underscores_pair = underscores and self.pairs("_")
        self.tildes_pair = tildes and self.pairs("~")

    def __dealloc__(self):
        PyMem_Free(self.chars)
        PyMem_Free(self.out)
        PyMem_Free(self.literal)

    cdef Py_ssize_t run_end(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t index = start + 1
        while self.chars[index] == self.chars[start] and self.literal[index] == self.literal[start]:
            index += 1
        return index

    cdef bint touches(self, Py_UCS4 mark, Py_UCS4 inside, Py_UCS4 outside) noexcept:
        """Whether a run of `mark` could open or close emphasis on its `inside`."""
        return not is_blank(inside) and not (mark == "_" and outside.isalnum())

    cdef bint pairs(self, Py_UCS4 mark) noexcept:
        """Whether runs of `mark` in the text could pair with each other or with our markup."""
        cdef Py_ssize_t index = 1, stop
        cdef bint opened = False
        while index < self.end:
            if self.chars[index] != mark:
                index += 1
                continue
            stop = self.run_end(index)
            if self.literal[index]:
                if opened and self.touches(mark, self.chars[index - 1], self.chars[stop]):
                    return True
                opened |= self.touches(mark, self.chars[stop], self.chars[index - 1])
            elif mark != "_":
                return True
            index = stop
        return False

    cdef Py_ssize_t block_marker(self, Py_ssize_t start) noexcept:
        """The character that would make this line a heading, list, quote, rule or fence, or 0."""
        cdef Py_UCS4 first = self.chars[start]
        cdef Py_ssize_t index = start
        if "0" <= first <= "9":
            while "0" <= self.chars[index] <= "9":
                index += 1
            return index if index - start < 10 and self.chars[index] in ".)" and is_blank(self.chars[index + 1]) else 0
        if first == "#":
            return start if is_blank(self.chars[self.run_end(start)]) else 0
        if first == ">" or (first in "-+*" and is_blank(self.chars[start + 1])):
            return start
        if first in "~`":
            return start if self.run_end(start) - start >= 3 else 0
        if first == "[":
            return start if start == 1 and self.has_label else 0
        if first == "<":
            return start if is_ascii_letter(self.chars[start + 1]) or self.chars[start + 1] in "/!?" else 0
        if first in "-=*_|:":
            while self.chars[index] in "-=*_|: ":
                index += 1
            if self.chars[index] == "\n" and (index - start > 1 or (first == "=" and start > 1)):
                return start
        return 0

    cdef bint starts_entity(self, Py_ssize_t start) noexcept:
        cdef Py_ssize_t index = start + 1 + (self.chars[start + 1] == "#")
        while index - start < LOOKAHEAD and self.chars[index] < 128 and self.chars[index].isalnum():
            index += 1
        return index - start > 2 and self.chars[index] == ";"

    cdef bint is_inline_syntax(self, Py_ssize_t index) noexcept:
        cdef Py_UCS4 char = self.chars[index], after = self.chars[index + 1]
        if char == "\\":
            return is_ascii_punctuation(after) or (after == "\n" and index + 1 < self.end)
        if char == "`":
            return self.backticks > 1
        if char == "(":
            return self.chars[index - 1] == "]"
        if char == "!":
            return after == "[" and not self.literal[index + 1]
        if char == "<":
            return index < self.last_greater_than and (
                is_ascii_letter(after) or after in "/!?" or (self.has_at and not is_blank(after))
            )
        return char == "&" and self.starts_entity(index)

    cdef str escaped(self, bint own_lines):
        cdef Py_ssize_t index, stop, size = 0, marker = 0, run_until = 0
        cdef bint escape_run = False
        cdef Py_UCS4 char, before
        for index in range(1, self.end):
            char, before = self.chars[index], self.chars[index - 1]
            if before == "\n" and own_lines:
                marker = self.block_marker(index)
            if char == "\n" and own_lines:
                self.out[size] = self.out[size + 1] = " "
                size += 2
            elif self.literal[index] and is_ascii_punctuation(char):
                if char in "*_~" and index >= run_until:
                    stop = run_until = self.run_end(index)
                    escape_run = (
                        self.stars_pair if char == "*" else self.underscores_pair if char == "_" else self.tildes_pair
                    ) and (self.touches(char, before, self.chars[stop]) or self.touches(char, self.chars[stop], before))
                    escape_run |= index == marker
                if index == marker or (escape_run if char in "*_~" else self.is_inline_syntax(index)):
                    self.out[size] = "\\"
                    size += 1
            self.out[size] = char
            size += 1
        return PyUnicode_FromKindAndData(4, self.out, size)


cdef bint is_plain(str marked) noexcept:
    """Most paragraphs start with a letter and hold nothing that Markdown could misread."""
    cdef Py_UCS4 char
    for char in marked:
        if char < "a" and char in "\x01\n*_`\\]<&" or char == "~":
            return False
    return is_ascii_letter(char_at(marked, 0)) or char_at(marked, 0) > 127


cdef str escape(str marked, bint own_lines):
    """With `own_lines`, lines start where block syntax counts, and newlines become hard breaks."""
    if is_plain(marked):
        return marked
    return Paragraph(marked).escaped(own_lines)
