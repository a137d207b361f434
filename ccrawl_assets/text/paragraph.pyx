"""Writes a paragraph again without its link targets or images.

It is read into runs and handed to the renderer's `Inline`, so what then touches is joined, spaced and escaped as if
the page had never had them.
"""

cimport cython

from ccrawl_assets.extractors.markdown.emphasis cimport BOLD, ITALIC, STRUCK, is_punctuation
from ccrawl_assets.extractors.markdown.escape cimport escape
from ccrawl_assets.extractors.markdown.inline cimport Inline, Look, Span
from ccrawl_assets.extractors.native.memory cimport Buffer
from ccrawl_assets.extractors.native.text cimport *

from .syntax cimport *

cdef enum:  # a token's kind
    TEXT
    VERBATIM  # a formula, a tag, an entity, or an escape that the renderer would not write again
    ESCAPED
    ESCAPED_BRACKET
    CODE
    BREAK
    DELIMITERS
    LINK
    IMAGE
    TARGET

cdef bint MAY_BE_SYNTAX[256]
MAY_BE_SYNTAX[:] = [byte in b"\\`$<&\n*_~[]" for byte in range(256)]


@cython.final
cdef class Token:
    cdef int kind
    cdef Py_ssize_t start, stop
    cdef Py_ssize_t length  # of a run of delimiters, before any were matched
    cdef int closes, opens  # styles
    cdef bint may_close
    cdef Py_ssize_t partner  # of an opening bracket: the number of its target


@cython.final
cdef class Reader:
    cdef Text text
    cdef list tokens, brackets
    cdef dict openers  # by delimiter
    cdef bint in_cell
    cdef bint frees_brackets  # the text of a link has escaped ones, which might then pair with another

    cdef Token add(self, int kind, Py_ssize_t start, Py_ssize_t stop):
        cdef Token token = Token.__new__(Token)
        token.kind, token.start, token.stop = kind, start, stop
        self.tokens.append(token)
        return token

    cdef int read(self) except -1:
        cdef Py_ssize_t at = 0, start
        self.tokens, self.brackets, self.openers = [], [], {}
        while at < self.text.size:
            start = at
            while at < self.text.size and not MAY_BE_SYNTAX[self.text.data[at]]:
                at += 1
            at = (self.add(TEXT, start, at) if at > start else self.syntax(at)).stop
        return 0

    cdef Token syntax(self, Py_ssize_t at):
        cdef Text text = self.text
        cdef unsigned char byte = text.data[at], following = byte_at(text, at + 1)
        cdef Py_ssize_t stop
        if byte == 10:
            return self.add(BREAK, at, at + 1)
        if self.in_cell and starts_with(part(text, at, text.size), b"<br>"):
            return self.add(BREAK, at, at + 4)
        if byte == 92 and following in b"_*~!#.<>&`+-=\n":
            return self.add(BREAK if following == 10 else ESCAPED, at + 1, at + 2)
        if byte == 92 and following < 128 and is_punctuation(following):
            self.frees_brackets |= following == c"[" and len(self.brackets) > 0
            return self.add(ESCAPED_BRACKET if following in b"[]" else VERBATIM, at, at + 2)
        if byte == c"`":
            stop = after_code_span(text, at)
            return self.add(CODE if stop else TEXT, at, stop or at + run_of(text, at))
        if byte == c"$":
            stop = after_formula(text, at)
            stop = 0 if stop and overlaps_a_link(text, at, stop) else stop
            return self.add(VERBATIM if stop else TEXT, at, stop or at + run_of(text, at))
        if byte in b"<&":
            stop = after_html(text, at) or after_tag(text, at)
            return self.add(VERBATIM if stop else TEXT, at, stop or at + 1)
        if byte in b"*_~":
            return self.delimiters(at, at + run_of(text, at))
        if byte == c"[":
            self.brackets.append(len(self.tokens))
        elif byte == c"]" and self.brackets:
            return self.closing_bracket(at)
        elif byte == c"]" and following == c"(" and not self.frees_brackets:
            return self.add(VERBATIM, at, at + 2)
        return self.add(TEXT, at, at + 1)

    cdef Token closing_bracket(self, Py_ssize_t at):
        cdef Py_ssize_t number = self.brackets.pop(), stop = after_target(self.text, at + 1)
        cdef Token opening = self.tokens[number], before = self.tokens[max(0, number - 1)]
        if not stop:
            return self.add(TEXT, at, at + 1)
        opening.kind, opening.partner = LINK, len(self.tokens)
        if byte_at(self.text, opening.start - 1) == c"!" and before.kind == TEXT:
            opening.kind, opening.start, before.stop = IMAGE, opening.start - 1, before.stop - 1
        for waiting in self.openers.values():  # emphasis does not cross a link's edge
            while waiting and (<Token>waiting[-1]).start > opening.start:
                waiting.pop()
        return self.add(TARGET, at, stop)

    cdef Token delimiters(self, Py_ssize_t start, Py_ssize_t stop):
        """Pairs them as CommonMark does. What is left of a run is text."""
        cdef Py_UCS4 before = char_before(self.text, start) or " ", after = char_at(self.text, stop) or " "
        cdef unsigned char mark = self.text.data[start]
        cdef bint left = flanks(after, before), right = flanks(before, after)
        cdef bint may_open = left and (mark != c"_" or not right or is_punctuation(before))
        cdef Token token = self.add(DELIMITERS, start, stop), opener
        cdef int width, style
        cdef list waiting = self.openers.setdefault(mark, [])
        token.length, token.may_close = stop - start, right and (mark != c"_" or not left or is_punctuation(after))
        if mark == c"~" and token.length != 2:
            return token
        while token.may_close and waiting and token.start < stop:
            opener = waiting[-1]
            if (may_open or opener.may_close) and (opener.length + token.length) % 3 == 0 and token.length % 3:
                break
            width = min(2, opener.stop - opener.start, stop - token.start)
            style = STRUCK if mark == c"~" else BOLD if width == 2 else ITALIC
            opener.opens, token.closes = opener.opens | style, token.closes | style
            opener.stop, token.start = opener.stop - width, token.start + width
            if opener.start == opener.stop:
                waiting.pop()
        if may_open and token.start < stop:
            waiting.append(token)
        return token


cdef bint flanks(Py_UCS4 inner, Py_UCS4 outer) except -1:
    return not inner.isspace() and (not is_punctuation(inner) or outer.isspace() or is_punctuation(outer))


cdef bint overlaps_a_link(Text text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    """Two dollar signs around a link are prices, while the `[0](x)` of a formula leads nowhere."""
    cdef Py_ssize_t at, depth = 0, end
    cdef Text target
    for at in range(start, min(text.size, stop + 500)):
        if at >= stop and not depth:
            break
        if text.data[at] == c"]" and (end := after_target(text, at + 1)):
            target = part(text, at, end)
            if contains(target, b"/") or contains(target, b":") or contains(target, b"#"):
                return True
        depth = max(0, depth + (text.data[at] == c"[") - (text.data[at] == c"]"))
    return False


def rewritten(str paragraph not None, bint links, bint images, str place="block"):
    """None where it has nothing to leave out. `place` is `block`, `heading` or `cell`."""
    cdef bytes encoded = paragraph.encode().translate(None, b"\0\1\2")
    cdef Reader reader = Reader()
    cdef Token token
    reader.text, reader.in_cell = borrowed(encoded), place == "cell"
    reader.read()
    if not any([(token.kind == LINK and not links) or (token.kind == IMAGE and not images) for token in reader.tokens]):
        return None
    cdef Buffer destinations = Buffer(), written = Buffer()
    cdef Inline inline = Inline(destinations)
    cdef Look look = Look(0, Span(0, 0))
    cdef Py_ssize_t number = 0, in_links = 0
    cdef Text own
    while number < len(reader.tokens):
        token = reader.tokens[number]
        own, number = part(reader.text, token.start, token.stop), number + 1
        if token.kind == IMAGE:
            number = token.partner + 1
            own = part(reader.text, token.start, (<Token>reader.tokens[token.partner]).stop)
            add_verbatim(inline, own if images else part(own, 0, 0), look)
        elif token.kind == LINK:
            token, in_links = reader.tokens[token.partner], in_links + 1
            if links:
                destinations.add(part(reader.text, token.start + 2, token.stop - 1))
                look.link = Span(destinations.size - (token.stop - token.start - 3), destinations.size)
        elif token.kind == TARGET:
            look.link, in_links = Span(0, 0), in_links - 1
        elif token.kind == ESCAPED_BRACKET and in_links:
            inline.add_text(part(own, 1, 2), look)
        elif token.kind == VERBATIM or token.kind == ESCAPED_BRACKET:
            add_verbatim(inline, own, look)
        elif token.kind == CODE:
            own = part(own, run_of(own, 0), own.size - run_of(own, 0))
            is_padded = byte_at(own, 0) == 32 == byte_at(own, own.size - 1)
            inline.add_line_of_code(part(own, is_padded, own.size - is_padded), look)
        elif token.kind == BREAK:
            inline.add_break()
        else:
            look.style &= ~token.closes
            inline.add_text(own, look)
            look.style |= token.opens
    own = inline.take()
    encoded = own.data[:own.size].replace(b"\n", b"\1<br>\2" if reader.in_cell else b"\n") if own.size else b""
    escape(borrowed(encoded), place == "block", written)
    return decoded(written.text())


cdef int add_verbatim(Inline inline, Text text, Look look) except -1:
    cdef bytes marked = b"\1" + text.data[:text.size].replace(b"\n", b" ") + b"\2"
    return inline.add_marked(borrowed(marked), look) if text.size else 0
