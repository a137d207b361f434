"""The text without Markdown's syntax, as published classifiers were trained on it."""

from html import unescape

from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport *

from .lines cimport FENCED, INDENTED, WORDS, Lines, advance, lines_of
from .scan cimport MAX_BRACKETS
from .syntax cimport *

cdef enum:
    CUT = 0xFF  # no byte of UTF-8

cdef bytes IS_SYNTAX = bytes(byte in b"\\`$*_~[]<&|" for byte in range(256))


def plain_text(str markdown not None):
    """A line for each line that has text. Code and formulas stay, and images go."""
    cdef bytes encoded = markdown.encode()
    cdef Lines lines = lines_of(borrowed(encoded))
    cdef Buffer out = Buffer()
    cdef Py_ssize_t start
    cdef Text own
    while advance(&lines):
        start, own = out.size, part(lines.line, lines.opening.stop, lines.line.size)
        if lines.kind == FENCED or lines.kind == INDENTED:
            out.add(lines.line)
        elif lines.kind == WORDS and not is_under_a_header(own):
            add_inline(out, own)
        while out.size > start and (out.data[out.size - 1] <= 32 or out.data[out.size - 1] == CUT):
            out.truncate(out.size - 1)
        out.write(b"\n" if out.size > start else b"")
    return out.data[: out.size - 1].replace(b"\xff", b"").decode() if out.size else ""


cdef bint is_under_a_header(Text line) noexcept:
    cdef Py_ssize_t at = 0
    while byte_at(line, at) in b"|:- ":
        at += 1
    return at == line.size


cdef int add_inline(Buffer out, Text line) except -1:
    cdef const char* is_syntax = IS_SYNTAX
    cdef Py_ssize_t brackets[MAX_BRACKETS]  # their places in `out`
    cdef Py_ssize_t[5] opened = [0, 0, 0, 0, 0]  # marks of emphasis, whose bytes differ modulo 5
    cdef Py_ssize_t at = 0, start, stop, run, mark, depth = 0
    cdef bint is_row = byte_at(line, 0) == c"|"
    cdef unsigned char byte
    while at < line.size:
        start = at
        while at < line.size and not is_syntax[line.data[at]]:
            at += 1
        out.add(part(line, start, at))
        byte = byte_at(line, at)
        run = run_of(line, at) if byte in b"`$*_~" else 1
        if byte == c"\\" and is_sign(byte_at(line, at + 1)):
            out.add(part(line, at + 1, stop := at + 2))
        elif byte == c"`" and (stop := after_code_span(line, at)):
            out.add(part(line, at + run, stop - run))
        elif byte == c"$" and (stop := after_formula(line, at)):
            out.add(part(line, at, stop))
        elif byte in b"*_~" and (mark := emphasis(line, at, run, opened[byte % 5])):
            stop, opened[byte % 5] = at + run, max(0, opened[byte % 5] + mark * run)
        elif byte == c"]" and depth and (stop := after_target(line, at + 1)):
            depth -= 1
            out.data[brackets[depth]] = CUT
            if byte_at(out.text(), brackets[depth] - 1) == c"!":
                out.truncate(brackets[depth] - 1)
        elif byte in b"<&" and (stop := after_html(line, at)):
            token = decoded(part(line, at, stop))
            out.add_str(unescape(token) if byte == c"&" else " " * token.startswith("<br"))
        elif byte == c"|" and is_row:
            stop = at + 1 + (byte_at(line, at + 1) == 32)
        else:
            if byte == c"[":
                depth %= MAX_BRACKETS  # so many are stray ones, not nested links
                brackets[depth], depth = out.size, depth + 1
            depth -= byte == c"]" and depth > 0
            out.add(part(line, at, stop := at + run))
        at = stop
    return 0


cdef inline bint is_sign(unsigned char byte) noexcept:
    return 32 < byte < 127 and not is_ascii_letter(byte) and not is_ascii_digit(byte)


cdef int emphasis(Text line, Py_ssize_t at, Py_ssize_t run, bint is_open) noexcept:
    """1 where it opens and -1 where it closes. It does neither in `2 * 3`, `2*3`, `snake_case` and `~5`."""
    cdef unsigned char byte = line.data[at], before = byte_at(line, at - 1), after = byte_at(line, at + run)
    if (byte == c"~" and run != 2) or (is_ascii_digit(before) and is_ascii_digit(after)):
        return 0
    if is_open and before > 32 and (byte != c"_" or after <= 32 or is_sign(after)):
        return -1
    return after > 32 and (byte != c"_" or before <= 32 or is_sign(before)) and find(line, byte, at + run) < line.size
