"""Assembles a paragraph from styled runs of text, with emphasis only where it will parse."""

cimport cython

from ccrawl_assets.extractors.html.names cimport char_at
from ccrawl_assets.extractors.html.node cimport collapse

from .escape cimport MARKUP_END, MARKUP_START

import re
import unicodedata

from ccrawl_assets.extractors.markdown import tex

cdef enum:
    PROSE
    CODE_SPAN
    MARKED  # finished: an image, a formula, a superscript

cdef dict DELIMITERS = {BOLD: "**", ITALIC: "*", STRUCK: "~~"}
cdef frozenset PAIRS = frozenset("() （） 「」 『』 《》 【】 “”".split())
BACKTICKS = re.compile("`+")
UNMARKED_BRACKET = re.compile("\x01[^\x02]*\x02|[][]")


@cython.final
@cython.no_gc
cdef class Run:
    cdef int kind, style
    cdef str text, href


cdef Run new_run(int kind, str text, int style, str href):
    cdef Run run = Run.__new__(Run)
    run.kind, run.text, run.style, run.href = kind, text, style, href
    return run


cdef str markup(str text):
    return f"\x01{text}\x02"


cdef str formula(str source, bint display):
    return markup(tex.delimited(source, display))


@cython.final
cdef class Inline:
    """Collects one paragraph. White space collapses across runs, as in a browser."""

    def __cinit__(self):
        self.runs, self.spaced = [], True

    cdef int add(self, int kind, str text, int style, str href) except -1:
        self.runs.append(new_run(kind, text, style, href))
        self.spaced = char_at(text, len(text) - 1) in " \n"
        return 0

    cdef int add_text(self, str text, int style, str href) except -1:
        text = collapse(text)
        if self.spaced and char_at(text, 0) == " ":
            text = text[1:]
        if text:
            self.add(PROSE, text, style, href)
        return 0

    cdef int add_code(self, str text, int style, str href) except -1:
        text = collapse(text)
        cdef str code = text.strip()
        if text.startswith(" "):
            self.add_text(" ", style, href)
        if code:
            self.add(CODE_SPAN, code, style, href)
        if text.endswith(" "):
            self.add_text(" ", style, href)
        return 0

    cdef int add_marked(self, str marked, int style, str href) except -1:
        return self.add(MARKED, marked, style, href)

    cdef int add_break(self) except -1:
        cdef Run last
        if self.runs and not self.after_break():
            last = self.runs[-1]
            if last.text == " ":
                self.runs.pop()
            elif self.spaced:
                last.text = last.text[:-1]
            self.add(PROSE, "\n", last.style, last.href)
        return 0

    cdef bint after_break(self):
        return self.spaced and len(self.runs) > 0 and (<Run>self.runs[-1]).text == "\n"

    cdef str take(self):
        """The paragraph so far, marked for `escape`; the next one starts empty."""
        cdef list runs = self.runs
        if not runs:
            return ""
        self.runs, self.spaced = [], True
        return emphasise(link_up(merge(runs)), 0, " ", " ").strip(" \n\u200b")


cdef list merge(list runs):
    """Joins neighbours of one style, and finishes code spans and TeX."""
    cdef list merged = []
    cdef Py_ssize_t start = 0, stop
    cdef Run run, other
    while start < len(runs):
        run = runs[start]
        stop = start + 1
        while stop < len(runs):
            other = runs[stop]
            # Two code spans cannot touch, whatever their styles.
            if other.kind != run.kind or other.href != run.href or (other.style != run.style and run.kind != CODE_SPAN):
                break
            stop += 1
        if stop - start > 1:
            run.text = "".join([(<Run>part).text for part in runs[start:stop]])
        if run.kind == CODE_SPAN:
            run.text = code_span(run.text)
        elif run.kind == PROSE and ("\\" in run.text or "$" in run.text or "[/" in run.text):
            run.text = tex.mark_formulas(run.text)
        merged.append(run)
        start = stop
    return merged


cdef str code_span(str code):
    if "`" not in code:
        return markup(f"`{code}`")
    cdef str fence = "`" * (max([len(found) for found in BACKTICKS.findall(code)]) + 1)
    return markup(f"{fence} {code} {fence}")


cdef list link_up(list runs):
    """Makes one run of each link. Emphasis that covers all of it and goes on beside it stays outside."""
    cdef list linked = []
    cdef Py_ssize_t start = 0, stop
    cdef Run run
    cdef int shared
    cdef str text, label
    while start < len(runs):
        run = runs[start]
        stop = start + 1
        if run.href is not None:
            shared = run.style
            while stop < len(runs) and (<Run>runs[stop]).href == run.href:
                shared &= (<Run>runs[stop]).style
                stop += 1
            shared &= style_at(runs, start - 1) | style_at(runs, stop)
            text = emphasise(runs[start:stop], shared, " ", " ")
            label = text.strip(" \n")
            if label:
                text = around(text, label, f"\x01[\x02{link_text(label)}\x01]({run.href})\x02")
            run = new_run(MARKED, text, shared, None)
        linked.append(run)
        start = stop
    return linked


cdef inline int style_at(list runs, Py_ssize_t index):
    return (<Run>runs[index]).style if 0 <= index < len(runs) else 0


cdef str around(str text, str core, str replacement):
    """`text` with its stripped `core` replaced."""
    if len(core) == len(text):
        return replacement
    cdef Py_ssize_t start = text.index(core)
    return text[:start] + replacement + text[start + len(core):]


cdef str link_text(str marked):
    """Brackets may stand in a link's text only in pairs."""
    if "[" not in marked and "]" not in marked:
        return marked
    cdef Py_ssize_t depth = 0
    for found in UNMARKED_BRACKET.findall(marked):
        depth += (found == "[") - (found == "]")
        if depth < 0:
            break
    if depth == 0 and "\\" not in marked:
        return marked
    return UNMARKED_BRACKET.sub(escape_bracket, marked)


def escape_bracket(found):
    return markup("\\" + found[0]) if len(found[0]) == 1 else found[0]


cdef str emphasise(list runs, int active, str before, str after):
    """`active` styles are written further out. `before` and `after` are the neighbours of all the runs."""
    cdef list parts = []
    cdef Py_ssize_t start = 0, stop, longest
    cdef int style, chosen
    cdef Run run
    cdef str text, inner, left, right
    while start < len(runs):
        run = runs[start]
        chosen, longest = 0, start + 1
        for style in (STRUCK, ITALIC, BOLD):
            if run.style & style & ~active:
                stop = start + 1
                while stop < len(runs) and (<Run>runs[stop]).style & style:
                    stop += 1
                if stop >= longest:
                    chosen, longest = style, stop
        text = run.text
        if chosen:
            left, right = parts[-1] if parts else before, (<Run>runs[longest]).text if longest < len(runs) else after
            inner = emphasise(runs[start:longest], active | chosen, " ", " ")
            text = wrap(inner, DELIMITERS[chosen], left, right, active != 0)
            if text is inner:
                # With no delimiter around it, the emphasis inside touches the neighbours.
                text = emphasise(runs[start:longest], active | chosen, left, right)
        parts.append(text)
        start = longest
    return parts[0] if len(parts) == 1 else "".join(parts)


cdef inline Py_UCS4 first_char(str marked) noexcept:
    return char_at(marked, char_at(marked, 0) == MARKUP_START)


cdef inline Py_UCS4 last_char(str marked) noexcept:
    cdef Py_ssize_t last = len(marked) - 1
    return char_at(marked, last - (char_at(marked, last) == MARKUP_END))


cdef bint is_punctuation(Py_UCS4 char):
    if char < 128:
        return char > 32 and not char.isalnum()
    return not char.isalnum() and unicodedata.category(char)[0] in "PS"


cdef bint is_word(Py_UCS4 char):
    # Parsers disagree on whether symbols outside ASCII are punctuation, so here they are not.
    return char > 32 and (not is_punctuation(char) or (char > 127 and unicodedata.category(char)[0] == "S"))


cdef str wrap(str text, str delimiter, str before, str after, bint nested):
    """Emphasises `text`, or as much of it as CommonMark's flanking rules allow."""
    cdef Py_ssize_t start = 0, stop = len(text)
    # A delimiter between a letter and punctuation does not count, so the punctuation moves outside.
    cdef bint word_before = is_word(last_char(before)), word_after = is_word(first_char(after))
    while start < stop and (text[start] in " \n" or (word_before and is_punctuation(text[start]))):
        word_before &= text[start] not in " \n" and is_word(text[start])
        start += 1
    while start < stop and (text[stop - 1] in " \n" or (word_after and is_punctuation(text[stop - 1]))):
        word_after &= text[stop - 1] not in " \n" and is_word(text[stop - 1])
        stop -= 1
    # A bracket that has moved outside takes its partner along.
    if start < stop < len(text) and f"{text[start]}{text[stop]}" in PAIRS and text[start + 1] not in " \n":
        start += 1
    elif 0 < start < stop and f"{text[start - 1]}{text[stop - 1]}" in PAIRS and text[stop - 2] not in " \n":
        stop -= 1
    if start == stop:
        return text
    cdef str core = text[start:stop]
    cdef Py_UCS4 left = text[start - 1] if start else last_char(before)
    cdef Py_UCS4 right = text[stop] if stop < len(text) else first_char(after)
    cdef bint opens_on_mark = is_punctuation(first_char(core)), closes_on_mark = is_punctuation(last_char(core))
    if (is_word(left) and opens_on_mark) or (is_word(right) and closes_on_mark):
        return text
    if not start and before.endswith(("*\x02", "~\x02")):
        return text
    # Inside other emphasis, a delimiter that could both open and close might pair with the wrong one.
    if nested and (is_word(left) or is_word(right) or (opens_on_mark and left > 32) or (closes_on_mark and right > 32)):
        return text
    return f"{text[:start]}\x01{delimiter}\x02{core}\x01{delimiter}\x02{text[stop:]}"
