"""Reads Markdown once into words and lines, and marks what is prose, code, table, formula or link."""

cimport cython
from libc.string cimport memset

from ccrawl_assets.extractors.native.memory cimport item, push
from ccrawl_assets.extractors.native.text cimport *

from .letters cimport *
from .lines cimport FENCED, INDENTED, WORDS, Lines, advance, lines_of
from .syntax cimport *
from .table cimport HASH_BASE, mixed

cdef enum:
    CUT = 0xFF  # no byte of UTF-8
    IS_VERBATIM = 256  # a line in which nothing is Markdown
    LONGEST_WORD = 45
    WRAPPED_LINE_CHARS = 45  # a sentence goes on over the end of a line this long
    SHORTEST_SENTENCE = 4 * WORD_WEIGHT
    SHORTEST_CLAUSE = 5 * WORD_WEIGHT // 2  # on average; a list of keywords has shorter ones
    MANY_CLAUSES = 20  # beyond which they must be twice as long
    LONGEST_CLAUSE = 60 * WORD_WEIGHT
    SHORTEST_UNSPACED_CLAUSE = 16  # letters. Thai and Lao end a clause with a space alone
    WORDS_AFTER_ELLIPSIS = 4  # as in "… Read the whole story"


cdef inline bint is_stop(Py_UCS4 char) noexcept:
    return char in ".!?;。！？；．｡؟۔।॥።፧։။។៕།\u037e"


@cython.final
cdef class Scan:
    """Holds the document that it read last."""

    def __init__(self, bint with_letters=False):
        self.arena, self.with_letters, self.marked = Arena(), with_letters, bytearray()
        self.words, self.lines = self.arena.empty(0, sizeof(Word)), self.arena.empty(0, sizeof(Line))
        self.letters = self.arena.empty(1, sizeof(uint64_t))
        push(&self.letters, sizeof(uint64_t))

    def without_targets(self):
        """The text with each link and image reduced to its words."""
        return self.marked.replace(b"\xff", b"")

    def read(self, bytes markdown not None):
        cdef Lines lines = lines_of(borrowed(markdown))
        cdef Opening opening
        cdef Line* last = NULL
        cdef int flags
        self.words.count = self.lines.count = self.line_breaks = self.broken_chars = self.sentence = self.commas = 0
        self.letters.count, self.structure_signs, self.marked = 1, 0, bytearray(markdown)
        while advance(&lines):
            self.line_breaks, opening = self.line_breaks + (lines.stop < lines.text.size), lines.opening
            flags = opening.is_heading * IS_HEADING | opening.is_item * IS_ITEM
            if lines.follows_blank or flags or not last or last.chars < WRAPPED_LINE_CHARS:
                self.end_sentence(False)
            if lines.kind == FENCED or lines.kind == INDENTED:
                self.add_line(lines.line, lines.start, 0, IS_STRUCTURED | IS_VERBATIM)
            elif lines.kind == WORDS:
                flags |= (byte_at(lines.line, opening.stop) == c"|") * IS_STRUCTURED
                self.add_line(lines.line, lines.start, opening.stop, flags)
            last = <Line*>item(&self.lines, self.lines.count - 1) if self.lines.count else NULL

    cdef int add_line(self, Text text, Py_ssize_t offset, Py_ssize_t start, int flags) except -1:
        """`offset` is the line's place in the document, and `start` that of its own text in the line."""
        cdef Line line = Line(0, self.words.count, 0, 0, flags)
        cdef Bracket brackets[MAX_BRACKETS]
        cdef Bracket opened
        cdef Py_ssize_t at = start, before, stop, depth = 0, literal = 0, ellipsis = -1, run_start = line.first
        cdef int inside = STRUCTURED * (flags & IS_STRUCTURED), literal_flags = 0
        cdef char* marked = <char*>self.marked + offset
        cdef Py_UCS4 char = 0, previous = 0
        cdef unsigned char kind
        if not text.size:
            return 0
        if flags & IS_ITEM:
            at = opening_of(text).number
            while at < start:
                at = self.add_word(text, at, UNREAD, &line) if is_ascii_digit(text.data[at]) else at + 1
            line = Line(0, line.first, 0, 0, flags)
        literal = text.size if flags & IS_VERBATIM else 0
        while at < text.size:
            before, previous = at, char
            char = read_char(text, &at)
            kind = letter_of(char).kind
            if kind >= DIGIT:
                at = self.add_word(text, before, inside | (literal_flags if before < literal else 0), &line)
                char = self.last_letter
                if kind != UNSPACED:
                    run_start = self.words.count
                elif self.words.count - run_start >= SHORTEST_UNSPACED_CLAUSE:
                    self.flag(self.words.count - SHORTEST_UNSPACED_CLAUSE, IN_SENTENCE)
                continue
            if kind == SIGN and before >= literal:
                stop = 0
                if char == "\\" and 32 < byte_at(text, at) < 127 and letter_of(text.data[at]).kind == SIGN:
                    char = read_char(text, &at)
                elif char == "`":
                    literal, literal_flags = after_code_span(text, before) or before + run_of(text, before), STRUCTURED
                elif char == "$":
                    literal, literal_flags = after_formula(text, before) or before + run_of(text, before), STRUCTURED
                elif char == ":" and self.words.count > line.first and after_address(text, before):
                    literal, literal_flags = after_address(text, before), UNREAD | LINKED
                    self.flag(self.words.count - 1, literal_flags)
                elif char == "<" or char == "&":
                    stop = after_html(text, before)
                elif char == "[":
                    depth %= MAX_BRACKETS  # so many are stray ones, not nested links
                    brackets[depth] = Bracket(before, self.words.count, previous == "!")
                    depth += 1
                elif char == "]" and depth:
                    depth -= 1
                    stop, opened = after_target(text, at), brackets[depth]
                    if stop:
                        is_anchor = flags & IS_HEADING and find(text, c"#", before) < stop  # a heading's link to itself
                        memset(marked + before, CUT, stop - before)
                        memset(marked + opened.byte - opened.is_image, CUT, 1 + opened.is_image)
                        self.flag(opened.word, UNREAD if opened.is_image else 0 if is_anchor else LINKED)
                        line.chars -= 1 + opened.is_image
                if stop:
                    at = stop
                    continue
            line.hash, line.chars = line.hash * HASH_BASE + <unsigned int>char, line.chars + 1
            run_start = self.words.count if kind != IGNORED and char != "\u200b" else run_start
            self.structure_signs += kind == SIGN and inside != 0
            if kind != SIGN or before < literal:
                continue
            if char == "…" or (char == "." and previous == "."):
                ellipsis = self.words.count
                self.end_sentence(False)
            elif char in ",，、،·•|/":
                self.commas += 1
                if char == "|" and not inside and 0x900 <= <unsigned int>previous < 0xB80:  # typed for a danda
                    self.end_sentence(True)
            elif char == ":" or char == "：":
                if at + run_of(text, at) * (byte_at(text, at) == c"*") == text.size:
                    self.end_sentence(True)
            elif is_stop(char) and (char > 127 or not follows_on(text, at)):
                self.end_sentence(True)
            # Bytes that were decoded as the wrong encoding.
            self.broken_chars += char == REPLACEMENT or (previous in "ÃÂÐÑÎÏØÙâãäåæçè" and char in "€‚ƒ†‡‰¢£¤¥¦§¨©¬¯°±´¶¸¿")
        line.stop = self.words.count
        line.flags |= ENDS_IN_STOP * (is_stop(char) and char != ";")
        if ellipsis > line.first and line.stop - ellipsis <= (0 if is_stop(char) else WORDS_AFTER_ELLIPSIS):
            line.flags |= IS_CUT_SHORT
        self.arena.make_room(&self.lines, 1)
        (<Line*>push(&self.lines, sizeof(Line)))[0] = line
        return 0

    cdef Py_ssize_t add_word(self, Text text, Py_ssize_t at, int flags, Line* line) except -1:
        """Returns where it ends. In a script without spaces each letter, with its marks, is taken as a word."""
        cdef uint64_t hash = 0
        cdef Py_ssize_t after, first_letter = self.letters.count - 1, chars = 0, changes = 0, index
        cdef unsigned int code
        cdef unsigned char kind = UNSEEN
        cdef Letter* letter
        while at < text.size:
            code, after = text.data[at], at + 1
            if code > 127:
                after = at
                code = read_char(text, &after)
            letter = letter_of(code)
            if letter.kind != kind or kind >= IDEOGRAPH:
                if letter.kind < IGNORED or (letter.kind > MARK and kind and max(kind, letter.kind) >= IDEOGRAPH):
                    break
                if letter.kind > MARK:
                    changes, kind = changes + 1, letter.kind
                    flags |= HAS_LETTER * (kind != DIGIT)
            for index in range(letter.count):
                hash = hash * HASH_BASE + letter.folded[index]
            if self.with_letters:
                self.add_letters(letter)
            line.hash = line.hash * HASH_BASE + code
            at, chars, self.last_letter = after, chars + 1, code
        line.chars += chars
        flags |= GARBLED * (chars > LONGEST_WORD or changes > 3 or (changes == 3 and chars > 3))
        self.arena.make_room(&self.words, 1)
        (<Word*>push(&self.words, sizeof(Word)))[0] = Word(
            mixed(hash),
            first_letter,
            min(chars, 0xFFFF),
            IDEOGRAPH_WEIGHT if kind == IDEOGRAPH else UNSPACED_WEIGHT if kind == UNSPACED else WORD_WEIGHT,
            flags,
        )
        return at

    cdef int add_letters(self, Letter* letter) except -1:
        cdef Py_ssize_t index
        cdef uint64_t hash = (<uint64_t*>item(&self.letters, self.letters.count - 1))[0]
        self.arena.make_room(&self.letters, 5)
        # An ideograph says about as much as three letters.
        for index in range(letter.count + 2 * (letter.kind == IDEOGRAPH)):
            hash = hash * HASH_BASE + (letter.folded[index] if index < letter.count else 1)
            (<uint64_t*>push(&self.letters, sizeof(uint64_t)))[0] = hash
        return 0

    cdef void flag(self, Py_ssize_t first, int flags) noexcept:
        cdef Py_ssize_t index
        for index in range(first, self.words.count):
            words_of(self)[index].flags |= flags

    cdef void end_sentence(self, bint is_whole) noexcept:
        cdef Py_ssize_t index, shortest, weight = 0, clauses = self.commas + 1
        for index in range(self.sentence, self.words.count if is_whole else 0):
            weight += words_of(self)[index].weight
        shortest = SHORTEST_CLAUSE * clauses * (1 + (clauses > MANY_CLAUSES))
        if max(<int>SHORTEST_SENTENCE, shortest) <= weight <= LONGEST_CLAUSE * clauses:
            self.flag(self.sentence, IN_SENTENCE)
        self.sentence, self.commas = self.words.count, 0


cdef inline bint follows_on(Text text, Py_ssize_t at) noexcept:
    """Whether the stop before `at` is inside a number, a name or an ellipsis, or opens an image."""
    cdef unsigned char byte = byte_at(text, at)
    return is_ascii_letter(byte) or is_ascii_digit(byte) or byte == c"." or (byte == c"[" and text.data[at - 1] == c"!")
