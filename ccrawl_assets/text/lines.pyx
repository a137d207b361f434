"""Reads Markdown line by line, and tells code from words."""

from ccrawl_assets.extractors.native.text cimport *

from .syntax cimport *

KINDS = ("blank", "rule", "words", "code", "code", "code", "code")


cdef Lines lines_of(Text text) noexcept:
    return Lines(text, part(text, 0, 0), 0, -1, Opening(0, 0, 0, False, False), BLANK, True, False, 0, 0)


cdef bint advance(Lines* lines) noexcept:
    """To the next line, if there is one."""
    cdef bint was_indented = lines.kind == INDENTED
    lines.follows_blank, lines.start = lines.opening.stop >= lines.line.size, lines.stop + 1
    if lines.start >= lines.text.size:
        return False
    lines.stop = find(lines.text, 10, lines.start)
    cdef Text line = part(lines.text, lines.start, lines.stop)
    while line.size and line.data[line.size - 1] <= 32:
        line.size -= 1
    cdef Opening opening = opening_of(line)
    cdef unsigned char first = byte_at(line, opening.stop)
    cdef Py_ssize_t run = run_of(line, opening.stop)
    lines.line, lines.opening = line, opening
    if lines.fence and first == lines.fence_byte and run >= lines.fence and opening.stop + run == line.size:
        lines.kind, lines.fence = CLOSES_FENCE, 0
    elif lines.fence:
        lines.kind = FENCED
        lines.fence = 0 if lines.fence_byte == c"$" and byte_at(line, line.size - 1) in b"$\0" else lines.fence
    elif opening.indent >= 4 and not lines.in_list and (lines.follows_blank or was_indented):
        lines.kind = INDENTED
    elif first in b"`~$" and run >= 3 - (first == c"$") and find(line, first, opening.stop + run) == line.size:
        lines.kind, lines.fence, lines.fence_byte = OPENS_FENCE, run, first
        lines.in_list |= opening.is_item
    elif opening.stop + run < line.size or first not in b"-*_=\0":
        lines.kind, lines.in_list = WORDS, opening.is_item or (lines.in_list and opening.indent > 0)
    else:
        lines.kind = RULE if first else BLANK
    return True


def split_lines(str markdown not None):
    """For each line: its kind, the marks of quotes, lists and headings that open it, and the rest."""
    cdef bytes encoded = markdown.encode()
    cdef Lines lines = lines_of(borrowed(encoded))
    cdef Py_ssize_t middle
    found = []
    while advance(&lines):
        middle = lines.start + lines.opening.stop
        marks, rest = decoded(part(lines.text, lines.start, middle)), decoded(part(lines.text, middle, lines.stop))
        found.append((KINDS[WORDS if lines.kind == RULE and len(rest.strip()) < 3 else lines.kind], marks, rest))
    return found


def split_at_code(str markdown not None):
    """Prose and code by turns, with prose first. A fence that is never closed is prose."""
    cdef bytes encoded = markdown.encode()
    cdef Text text = borrowed(encoded)
    cdef Lines lines = lines_of(text)
    cdef Py_ssize_t fence_start = 0, at, stop
    cuts = [0]
    while advance(&lines):
        if lines.kind == OPENS_FENCE:
            fence_start = lines.start
        elif lines.kind == CLOSES_FENCE and lines.fence_byte == c"`":
            cuts += fence_start, lines.stop
        at = find(lines.line, c"`", 0) if lines.kind == WORDS else lines.line.size
        while at < lines.line.size:
            stop = 0 if byte_at(lines.line, at - 1) == 92 else after_code_span(lines.line, at)
            if stop:
                cuts += lines.start + at, lines.start + stop
            at = find(lines.line, c"`", stop or at + run_of(lines.line, at))
    return [decoded(part(text, start, stop)) for start, stop in zip(cuts, [*cuts[1:], text.size])]
