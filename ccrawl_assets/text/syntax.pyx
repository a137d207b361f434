"""Where each piece of Markdown ends. Each `after_` function gives zero unless its piece begins at `start`."""

from ccrawl_assets.extractors.native.text cimport *

cdef enum:
    MAX_CODE_SPAN_BYTES = 2000
    MAX_TITLE_BYTES = 500
    MAX_TARGET_DEPTH = 4  # of parentheses, which also bounds how often a byte is read


cdef Opening opening_of(Text line) noexcept:
    cdef Opening opening = Opening(0, -1, 0, False, False)
    cdef Py_ssize_t at = 0, stop
    while byte_at(line, at) in b" \t":
        opening.indent += 4 if byte_at(line, at) == 9 else 1
        at += 1
    while True:
        stop = at
        while is_ascii_digit(byte_at(line, stop)) and stop < at + 9:
            stop += 1
        if byte_at(line, at) in b" \t>":
            at += 1
        elif byte_at(line, at) in b"-*+" and byte_at(line, at + 1) == 32:
            at, opening.is_item = at + 2, True
        elif stop > at and byte_at(line, stop) in b".)" and byte_at(line, stop + 1) == 32:
            opening.number = at if opening.number < 0 else opening.number
            at, opening.is_item = stop + 2, True
        else:
            break
    if byte_at(line, at) == c"#" and byte_at(line, at + run_of(line, at)) == 32:
        at, opening.is_heading = at + run_of(line, at) + 1, True
    opening.stop, opening.number = at, at if opening.number < 0 else opening.number
    return opening


cdef Py_ssize_t run_of(Text line, Py_ssize_t start) noexcept:
    """How often the byte at `start` stands there in a row."""
    cdef Py_ssize_t stop = start
    while stop < line.size and line.data[stop] == line.data[start]:
        stop += 1
    return stop - start


cdef Py_ssize_t after_code_span(Text line, Py_ssize_t start) noexcept:
    cdef Py_ssize_t ticks = run_of(line, start), at = start + ticks, run
    line = part(line, 0, start + MAX_CODE_SPAN_BYTES)
    while at < line.size:
        at = find(line, c"`", at)
        run = run_of(line, at)
        at += run
        if run == ticks:
            return at
    return 0


cdef Py_ssize_t after_formula(Text line, Py_ssize_t start) noexcept:
    """As Pandoc reads it, so that two prices make no formula."""
    cdef Py_ssize_t dollars = run_of(line, start), closing = find(line, c"$", start + dollars)
    if dollars > 2 or run_of(line, closing) != dollars:
        return 0
    if dollars == 1 and (
        byte_at(line, start + 1) == 32
        or byte_at(line, closing - 1) in b" \\"
        or is_ascii_digit(byte_at(line, closing + 1))
    ):
        return 0
    return closing + dollars


cdef Py_ssize_t after_target(Text line, Py_ssize_t start) noexcept:
    """A link's `(address "title")`."""
    cdef Py_ssize_t at = start + 1, depth = 1
    cdef unsigned char byte
    cdef Text near
    if byte_at(line, start) != c"(":
        return 0
    if byte_at(line, at) == c"<":  # it may then hold spaces
        at = find(part(line, 0, at + MAX_TITLE_BYTES), c">", at)
        if byte_at(line, at) != c">":
            return 0
    while at < line.size and 0 < depth <= MAX_TARGET_DEPTH:
        byte = line.data[at]
        if byte == 32 or byte == 10:
            near = part(line, 0, at + MAX_TITLE_BYTES)
            if byte_at(near, at + 1) not in b"\"'":
                return 0
            at = find(near, near.data[at + 1], at + 2)
            return at + 2 if byte_at(near, at + 1) == c")" else 0
        depth += (byte == c"(") - (byte == c")")
        at += 1 + (byte == 92)
    return 0 if depth else at


cdef Py_ssize_t after_html(Text line, Py_ssize_t start) noexcept:
    """A short tag without attributes, such as `<sup>`, or an entity."""
    cdef bint is_tag = byte_at(line, start) == c"<"
    cdef Py_ssize_t first = start + 1 + (byte_at(line, start + 1) == (c"/" if is_tag else c"#")), at = first
    while at < first + 7 and (is_ascii_letter(byte_at(line, at)) or not is_tag and is_ascii_digit(byte_at(line, at))):
        at += 1
    at += is_tag and byte_at(line, at) == c"/"
    return at + 1 if at > first and byte_at(line, at) == (c">" if is_tag else c";") else 0


cdef Py_ssize_t after_tag(Text line, Py_ssize_t start) noexcept:
    """Any tag, or an address in angle brackets."""
    cdef Py_ssize_t at = start + 1
    if byte_at(line, start) != c"<" or not (is_ascii_letter(byte_at(line, at)) or byte_at(line, at) in b"/!"):
        return 0
    while byte_at(line, at) not in b"<>\n\0":
        at += 1
    return at + 1 if byte_at(line, at) == c">" else 0


cdef Py_ssize_t after_address(Text line, Py_ssize_t start) noexcept:
    """The rest of a bare URL, from its `://`."""
    if not starts_with(part(line, start, line.size), b"://"):
        return 0
    while 32 < byte_at(line, start) < 127 and line.data[start] not in b"]|>":
        start += 1
    while line.data[start - 1] in b".,;)!?":
        start -= 1
    return start
