"""Assembles a paragraph from styled runs of text."""

cimport cython

from ccrawl_assets.extractors.native.memory cimport item, push
from ccrawl_assets.extractors.native.text cimport *

from .emphasis cimport *
from .escape cimport MARKUP_START

import re

from ccrawl_assets.extractors.markdown import tex

cdef enum:
    PROSE
    CODE_SPAN
    MARKED  # finished: an image, a formula, a superscript

BACKTICKS = re.compile("`+")
BARE_ADDRESS = re.compile(r"(?<![\w<])https?://[^\s<>|`]*[^\s<>|`.,;:!?)\]'\"]")
LOOKS_LIKE_SYNTAX = re.compile(r"\*|~.*~|(?<![^\W_])_|_(?![^\W_])|&#?\w+;")
UNMARKED_BRACKET = re.compile("\x01[^\x02]*\x02|[][]")


cdef inline Run* run_at(Inline inline, Py_ssize_t index) except NULL:
    return <Run*>item(&inline.runs, index)


@cython.final
cdef class Inline:
    """Collects one paragraph. White space collapses across runs, as in a browser."""

    def __cinit__(self, Buffer destinations not None):
        self.destinations, self.source, self.paragraph, self.arena = destinations, Buffer(), Buffer(), Arena()
        self.runs, self.spaced = self.arena.empty(8, sizeof(Run)), True

    cdef int add_text(self, Text text, Look look) except -1:
        cdef Py_ssize_t line_start = 0, line_end, start
        cdef bint is_text = not is_blank(text)  # a line end between two elements parts them
        while line_start <= text.size:
            line_end = find(text, b"\n", line_start)
            if self.line_wrapped:
                self.join_unspaced(part(text, line_start, line_end))
            start = self.source.size
            self.source.add_collapsed(part(text, line_start, line_end + 1), self.spaced)
            self.line_wrapped = is_text and line_end < text.size
            self.end_run(PROSE, start, look)
            line_start = line_end + 1
        return 0

    cdef int join_unspaced(self, Text line) except -1:
        """A line end in the source is no space between two Chinese or Japanese characters."""
        cdef Py_ssize_t index = 0
        while byte_at(line, index) in b" \t":
            index += 1
        if is_unspaced(char_at(line, index)) and byte_at(self.source.text(), self.source.size - 1) == b" ":
            if is_unspaced(char_before(self.source.text(), self.source.size - 1)):
                self.remove_last_space()
        return 0

    cdef int remove_last_space(self) except -1:
        cdef Run* last = run_at(self, self.runs.count - 1)
        last.span.stop -= 1
        self.source.truncate(last.span.stop)
        self.runs.count -= last.span.start == last.span.stop
        return 0

    cdef int add_line_of_code(self, Text line, Look look) except -1:
        """Unlike code in a sentence, it keeps its indentation."""
        cdef Py_ssize_t start = self.source.size
        self.source.add_str(decoded(line).expandtabs(4).rstrip())
        return self.end_run(CODE_SPAN, start, look)

    cdef int add_code(self, Text text, Look look) except -1:
        cdef Py_ssize_t start
        self.paragraph.truncate(0)
        cdef bint ends_in_space = self.paragraph.add_collapsed(text, False)
        cdef bint starts_with_space = byte_at(self.paragraph.text(), 0) == b" "
        if starts_with_space:
            self.add_text(constant(b" "), look)
        start = self.source.size
        self.source.add(part(self.paragraph.text(), starts_with_space, self.paragraph.size - ends_in_space))
        self.end_run(CODE_SPAN, start, look)
        return self.add_text(constant(b" "), look) if ends_in_space else 0

    cdef int add_marked(self, Text marked, Look look) except -1:
        self.source.add(marked)
        return self.end_run(MARKED, self.source.size - marked.size, look)

    cdef int add_break(self) except -1:
        if not self.runs.count or self.after_break():
            return 0
        cdef Look look = run_at(self, self.runs.count - 1).look
        if self.spaced:
            self.remove_last_space()
        self.source.write(b"\n")
        return self.end_run(PROSE, self.source.size - 1, look)

    cdef bint after_break(self) noexcept:
        return byte_at(self.source.text(), self.source.size - 1) == b"\n"

    cdef int end_run(self, int kind, Py_ssize_t start, Look look) except -1:
        """Of what `source` has gained since `start`. It joins the run before, if that looks the same."""
        if start == self.source.size:
            return 0
        self.spaced = byte_at(self.source.text(), self.source.size - 1) in b" \n"
        cdef Run* last = run_at(self, self.runs.count - 1) if self.runs.count else NULL
        # Two code spans cannot touch, whatever their styles.
        if last and last.kind == kind and (last.look.style == look.style or kind == CODE_SPAN):
            if self.same_link(last.look.link, look.link):
                last.span.stop = self.source.size
                return 0
        self.arena.make_room(&self.runs, 1)
        (<Run*>push(&self.runs, sizeof(Run)))[0] = Run(kind, look, Span(start, self.source.size))
        return 0

    cdef bint same_link(self, Span one, Span other) noexcept:
        cdef Text all = self.destinations.text()
        return same(part(all, one.start, one.stop), part(all, other.start, other.stop))

    cdef Text text_of(self, Run* run) noexcept:
        return part(self.source.text(), run.span.start, run.span.stop)

    cdef Text take(self) except *:
        """The paragraph so far, marked for `escape` and valid until the next call. The next one starts empty."""
        cdef Py_ssize_t index
        for index in range(self.runs.count):
            self.finish_run(run_at(self, index))
        self.link_up()
        self.paragraph.truncate(0)
        self.emphasise(0, self.runs.count, 0, SPACE, SPACE)
        self.source.truncate(0)
        self.runs.count, self.spaced = 0, True
        return trimmed(self.paragraph.text())

    cdef int replace_text(self, Run* run) except -1:
        """With what `paragraph` holds."""
        run.span = Span(self.source.size, self.source.size + self.paragraph.size)
        return self.source.add(self.paragraph.text())

    cdef int finish_run(self, Run* run) except -1:
        """Fences a code span, and marks the TeX and the addresses in prose."""
        cdef Text text = self.text_of(run)
        self.paragraph.truncate(0)
        if run.kind == CODE_SPAN and contains(text, b"`"):
            fence = "`" * (max(map(len, BACKTICKS.findall(decoded(text)))) + 1)
            self.paragraph.add_str(f"\x01{fence} {decoded(text)} {fence}\x02")
        elif run.kind == CODE_SPAN:
            self.paragraph.write(b"\x01`")
            self.paragraph.add(text)
            self.paragraph.write(b"`\x02")
        elif run.kind == PROSE and may_hold_tex(text):
            self.paragraph.add_str(tex.mark_formulas(decoded(text)))
        elif run.kind == PROSE and run.look.link.start == run.look.link.stop and contains(text, b"://"):
            self.paragraph.add_str(BARE_ADDRESS.sub(as_autolink, decoded(text)))
        return self.replace_text(run) if self.paragraph.size else 0

    cdef int link_up(self) except -1:
        """Makes one run of each link. Emphasis that covers all of it and goes on beside it stays outside."""
        cdef Py_ssize_t start = 0, stop, count = 0
        cdef int shared, style_before = 0
        cdef Run run
        while start < self.runs.count:
            run, stop = run_at(self, start)[0], start + 1
            if run.look.link.start < run.look.link.stop:
                shared = run.look.style
                while stop < self.runs.count and self.same_link(run_at(self, stop).look.link, run.look.link):
                    shared &= run_at(self, stop).look.style
                    stop += 1
                shared &= style_before | (run_at(self, stop).look.style if stop < self.runs.count else 0)
                self.paragraph.truncate(0)
                self.emphasise(start, stop, shared, SPACE, SPACE)
                run.span.start = self.source.size
                self.write_link(run.look.link)
                run.kind, run.look.style, run.span.stop = MARKED, shared, self.source.size
            style_before = run_at(self, stop - 1).look.style
            run_at(self, count)[0] = run
            start, count = stop, count + 1
        self.runs.count = count
        return 0

    cdef int write_link(self, Span destination) except -1:
        """Adds to `source` a link whose text is in `paragraph`. White space at its edges stays outside."""
        cdef Text text = self.paragraph.text()
        cdef Py_ssize_t start = 0, stop = text.size
        while byte_at(text, start) in b" \n":
            start += 1
        while stop > start and byte_at(text, stop - 1) in b" \n":
            stop -= 1
        self.source.add(part(text, 0, start))
        if start < stop:
            self.source.write(b"\x01[\x02")
            add_link_text(part(text, start, stop), self.source)
            self.source.write(b"\x01](")
            self.source.add(part(self.destinations.text(), destination.start, destination.stop))
            self.source.write(b")\x02")
        return self.source.add(part(text, stop, text.size))

    cdef int emphasise(self, Py_ssize_t first, Py_ssize_t end, int active, Neighbour before, Neighbour after) except -1:
        """Adds these runs to `paragraph`. `active` styles are written further out."""
        cdef Py_ssize_t start = first, stop, longest, written
        cdef int style, chosen
        cdef Neighbour left, right
        while start < end:
            chosen, longest = 0, start + 1
            for style in (STRUCK, ITALIC, BOLD):
                stop = start
                while stop < end and run_at(self, stop).look.style & style & ~active:
                    stop += 1
                if stop >= longest:
                    chosen, longest = style, stop
            if chosen:
                written, left = self.paragraph.size, ending_of(self.paragraph) if start > first else before
                right = beginning_of(self.text_of(run_at(self, longest))) if longest < end else after
                self.emphasise(start, longest, active | chosen, SPACE, SPACE)
                if not wrap(self.paragraph, written, chosen, left, right, active != 0):
                    # With no delimiter around it, the emphasis inside touches the neighbours.
                    self.paragraph.truncate(written)
                    self.emphasise(start, longest, active | chosen, left, right)
            else:
                self.paragraph.add(self.text_of(run_at(self, start)))
            start = longest
        return 0


cdef Neighbour beginning_of(Text marked) noexcept:
    return Neighbour(char_at(marked, byte_at(marked, 0) == MARKUP_START), False)


cdef Text trimmed(Text text) noexcept:
    cdef Py_ssize_t start = 0, stop = text.size
    while char_at(text, start) in " \n\u200b":
        start = next_index(text, start)
    while stop > start and char_before(text, stop) in " \n\u200b":
        stop = previous_index(text, stop)
    return part(text, start, stop)


cdef bint may_hold_tex(Text text) noexcept:
    return contains(text, b"\\") or contains(text, b"[/") or find(text, b"$", find(text, b"$", 0) + 1) < text.size


cdef int add_link_text(Text marked, Buffer out) except -1:
    """Brackets may stand in a link's text only in pairs."""
    if not has_own_bracket(marked):
        return out.add(marked)
    cdef str text = decoded(marked)
    cdef Py_ssize_t depth = 0
    for found in UNMARKED_BRACKET.findall(text):
        depth += (found == "[") - (found == "]")
        if depth < 0:
            break
    return out.add_str(text if depth == 0 and "\\" not in text else UNMARKED_BRACKET.sub(escape_bracket, text))


cdef bint has_own_bracket(Text marked) noexcept:
    cdef Py_ssize_t index = 0
    while index < marked.size and marked.data[index] not in b"[]":
        index = find(marked, b"\x02", index) if marked.data[index] == MARKUP_START else index + 1
    return index < marked.size


def as_autolink(found):
    """Readers that turn bare addresses into links would show a backslash inside one."""
    return f"\x01<{found[0]}>\x02" if LOOKS_LIKE_SYNTAX.search(found[0]) else found[0]


def escape_bracket(found):
    return f"\x01\\{found[0]}\x02" if len(found[0]) == 1 else found[0]
