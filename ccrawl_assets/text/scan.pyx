"""Reads Markdown once into words and lines, and marks what is prose, code, table, formula or link."""

cimport cython
from libc.string cimport memset

from zlib import crc32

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
    SHORTEST_HASH = 16  # a shorter mix of letters and digits is a name or a formula, such as C12H22O11
    WRAPPED_LINE_CHARS = 45  # a sentence goes on over the end of a line this long
    SHORTEST_SENTENCE = 4 * WORD_WEIGHT
    SHORTEST_CLAUSE = 5 * WORD_WEIGHT // 2  # on average; a list of keywords has shorter ones
    MANY_CLAUSES = 20  # beyond which they must be twice as long
    LONGEST_CLAUSE = 60 * WORD_WEIGHT
    SHORTEST_UNSPACED_CLAUSE = 16  # letters. Thai and Lao end a clause with a space alone
    FIRST_OWN_STOP = 0x530  # from Armenian to Ethiopic, scripts have stops of their own
    LAST_OWN_STOP = 0x1380
    WORDS_AFTER_ELLIPSIS = 4  # as in "… Read the whole story"


# TeX's commands that a reader sees as letters. The others are symbols, however they are spelled.
FUNCTIONS = "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln lg exp lim max min sup inf gcd det deg"
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho - sigma tau upsilon"
cdef dict SPELLED = {name.encode(): name.encode() for name in FUNCTIONS.split()} | {
    name.encode(): chr(0x3B1 + at).encode() for at, name in enumerate(f"{GREEK} phi chi psi omega".split())
}


@cython.final
cdef class Scan:
    """Holds the document that it read last."""

    def __init__(self):
        self.arena, self.marked = Arena(), bytearray()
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
        self.words.count = self.lines.count = self.line_breaks = self.images = self.sentence = self.commas = 0
        self.letters.count, self.structure_signs, self.marked = 1, 0, bytearray(markdown)
        self.last_value = self.last_step = 0
        self.arena.make_room(&self.letters, 2 * len(markdown))
        while advance(&lines):
            self.line_breaks, opening = self.line_breaks + (lines.stop < lines.text.size), lines.opening
            flags = opening.is_heading * IS_HEADING | opening.is_item * IS_ITEM
            flags, self.offset = flags | (byte_at(lines.line, 0) == c">") * IS_QUOTED, lines.start
            if lines.follows_blank or flags or not last or last.chars < WRAPPED_LINE_CHARS:
                self.end_sentence(False)
            if lines.kind == FENCED or lines.kind == INDENTED:
                self.add_line(lines.line, 0, IS_STRUCTURED | IS_VERBATIM)
            elif lines.kind == WORDS:
                flags |= (byte_at(lines.line, opening.stop) == c"|") * IS_STRUCTURED
                self.add_line(lines.line, opening.stop, flags)
            last = <Line*>item(&self.lines, self.lines.count - 1) if self.lines.count else NULL

    cdef int add_line(self, Text text, Py_ssize_t start, int flags) except -1:
        """`start` is the place of the line's own text, after the marks that open it."""
        cdef Line line = Line(0, self.words.count, 0, 0, flags)
        cdef Bracket brackets[MAX_BRACKETS]
        cdef Bracket opened
        cdef Py_ssize_t at = start, before, stop, depth = 0, ellipsis = -1, run_start = line.first, cell = 0
        cdef Py_ssize_t literal = text.size if flags & IS_VERBATIM else 0
        cdef int inside = STRUCTURED * (flags & IS_STRUCTURED) | QUOTED * (flags & IS_QUOTED > 0)
        cdef int literal_flags = IN_CODE, here
        cdef char* marked = <char*>self.marked + self.offset
        cdef Py_UCS4 char = 0, previous = 0
        cdef Letter* letter
        if not text.size:
            return 0
        if flags & IS_ITEM:
            at = opening_of(text).number
            while at < start:
                at = self.add_word(text, at, UNREAD, &line) if is_ascii_digit(text.data[at]) else at + 1
            line = Line(0, line.first, 0, 0, flags)
        while at < text.size:
            before, previous, here = at, char, inside | (literal_flags if at < literal else 0)
            char = read_char(text, &at)
            letter = letter_of(char)
            if letter.kind >= DIGIT:
                at = self.add_word(text, before, here, &line)
                char = self.last_letter
                if letter.kind != UNSPACED:
                    run_start = self.words.count
                elif self.words.count - run_start >= SHORTEST_UNSPACED_CLAUSE:
                    self.flag(self.words.count - SHORTEST_UNSPACED_CLAUSE, IN_SENTENCE)
                continue
            if char == "\\" and is_ascii_letter(byte_at(text, at)):
                at = self.add_command(text, at, here, &line)
                continue
            if letter.kind == SIGN and before >= literal:
                stop = 0
                if char == "\\" and 32 < byte_at(text, at) < 127 and letter_of(text.data[at]).kind == SIGN:
                    char = read_char(text, &at)
                elif char == "`" or char == "$":
                    stop = after_code_span(text, before) if char == "`" else after_formula(text, before)
                    literal, literal_flags, stop = stop or before + run_of(text, before), STRUCTURED | IN_CODE, 0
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
                        line.chars, self.images = line.chars - 1 - opened.is_image, self.images + opened.is_image
                if stop:
                    at = stop
                    continue
            line.hash, line.chars = line.hash * HASH_BASE + <unsigned int>char, line.chars + 1
            run_start = self.words.count if letter.kind != IGNORED and char != "\u200b" else run_start
            if letter.kind != SIGN:
                continue
            self.structure_signs += flags & IS_STRUCTURED
            cell += (char == "|") & (flags & IS_STRUCTURED != 0) & (before >= literal)
            if (char > 127 and letter.traits & IS_SYMBOL) or (cell and fills_a_cell(text, before, at)):
                self.add_symbol(<uint64_t>char << 16 | cell, before, here)
            if before < literal:
                continue
            if char == "…" or (char == "." and previous == "."):
                ellipsis = self.words.count
                self.end_sentence(False)
            else:
                self.weigh_sign(text, at, char, previous, flags & IS_STRUCTURED)
        line.stop = self.words.count
        if letter_of(char).traits & IS_STOP and char != ";" and char != "…":
            line.flags |= ENDS_IN_STOP
        if ellipsis > line.first and line.stop - ellipsis <= (0 if line.flags & ENDS_IN_STOP else WORDS_AFTER_ELLIPSIS):
            line.flags |= IS_CUT_SHORT
        self.arena.make_room(&self.lines, 1)
        (<Line*>push(&self.lines, sizeof(Line)))[0] = line
        return 0

    cdef void weigh_sign(self, Text text, Py_ssize_t at, Py_UCS4 char, Py_UCS4 previous, bint in_table) noexcept:
        """For the punctuation that ends before `at`."""
        cdef unsigned char traits = LETTERS[<unsigned int>char].traits
        # Where a keyboard lacks the script's own stop, people type what looks like it.
        cdef bint is_lookalike = (char == "|" or char == ":") and FIRST_OWN_STOP <= self.last_letter < LAST_OWN_STOP
        if (is_lookalike and not in_table) or (char == "፡" and previous == "፡"):
            self.end_sentence(True)
        elif char == ":" or char == "：":
            if at + run_of(text, at) * (byte_at(text, at) == c"*") == text.size:
                self.end_sentence(True)
        elif not traits & IS_STOP:
            self.commas += (traits & IS_COMMA != 0) & (char != "፡")  # one of those is a space
        elif char > 127 or not follows_on(text, at):
            self.end_sentence(True)

    cdef Py_ssize_t add_word(self, Text text, Py_ssize_t at, int flags, Line* line) except -1:
        """Returns where it ends. In a script without spaces each letter, with its marks, is taken as a word."""
        cdef uint64_t* prefixes = <uint64_t*>self.letters.items
        cdef Py_ssize_t first = self.letters.count - 1, last = first, start = at, after, index
        cdef Py_ssize_t chars = 0, changes = 0, capitals = 0, accented = 0
        cdef uint64_t hash = 0, value = 0, line_hash = line.hash
        cdef unsigned int code, folded
        cdef unsigned char kind = UNSEEN
        cdef Letter* letter
        while at < text.size:
            while kind == LETTER and b"a" <= (code := byte_at(text, at)) <= b"z":  # most of a text, and all is known
                hash, line_hash = hash * HASH_BASE + code, line_hash * HASH_BASE + code
                prefixes[last + 1], last = prefixes[last] * HASH_BASE + code, last + 1
                at, chars, value, self.last_letter = at + 1, chars + 1, value * 10 + code - 48, code
            code, after = byte_at(text, at), at + 1
            if code > 127:
                after = at
                code = read_char(text, &after)
                accented += code < 0x100
            letter = letter_of(code)
            if letter.kind != kind or kind >= IDEOGRAPH:
                if letter.kind < IGNORED or (letter.kind > MARK and kind and max(kind, letter.kind) >= IDEOGRAPH):
                    break
                if letter.kind > MARK:
                    changes, kind = changes + 1, letter.kind
                    flags |= HAS_DIGIT if kind == DIGIT else HAS_LETTER | NOT_LATIN * (not letter.traits & IS_LATIN)
                    flags |= CAPITALIZED if letter.traits & IS_CAPITAL and not chars else 0
            # An ideograph says about as much as three letters. No character gives over two for each of its bytes.
            for index in range(letter.count + 2 * (letter.kind == IDEOGRAPH)):
                folded = letter.folded[index] if index < letter.count else 1
                hash, value = hash * HASH_BASE + folded, value * 10 + folded - 48
                prefixes[last + 1], last = prefixes[last] * HASH_BASE + folded, last + 1
            line_hash, capitals = line_hash * HASH_BASE + code, capitals + (letter.traits & IS_CAPITAL)
            at, chars, self.last_letter = after, chars + 1, code
        self.letters.count, line.hash, line.chars = last + 1, line_hash, line.chars + chars
        # Latin accents alone are another alphabet in the wrong encoding.
        flags |= GARBLED * (chars > LONGEST_WORD or (changes > 3 and chars >= SHORTEST_HASH) or accented == chars > 3)
        flags |= ALL_CAPITALS * (capitals == chars > 1)
        if kind == DIGIT or (chars == 1 and kind == LETTER):
            flags |= COUNTS * (<long>value - self.last_value == self.last_step != 0)
            self.last_value, self.last_step = <unsigned int>value, <long><unsigned int>value - self.last_value
        else:
            self.last_step = 0
        self.arena.make_room(&self.words, 1)
        (<Word*>push(&self.words, sizeof(Word)))[0] = Word(
            mixed(hash),
            first,
            self.offset + start,
            self.offset + at,
            flags,
            min(chars, 0xFF),
            IDEOGRAPH_WEIGHT if kind == IDEOGRAPH else UNSPACED_WEIGHT if kind == UNSPACED else WORD_WEIGHT,
        )
        return at

    cdef Py_ssize_t add_command(self, Text text, Py_ssize_t at, int flags, Line* line) except -1:
        """Of TeX, after its backslash. Returns where it ends."""
        cdef Py_ssize_t start = at
        while is_ascii_letter(byte_at(text, at)):
            at += 1
        name = text.data[start:at]
        spelled = SPELLED.get(name.lower().removeprefix(b"var"))
        if spelled is None:
            line.hash, line.chars = line.hash * HASH_BASE + <uint64_t>crc32(name), line.chars + at - start + 1
            self.add_symbol(crc32(name), start, flags)
        else:
            self.add_word(borrowed(spelled), 0, flags | STRUCTURED | IN_CODE, line)
            words_of(self)[self.words.count - 1].start = self.offset + start
            words_of(self)[self.words.count - 1].stop = self.offset + at
        if (name == b"begin" or name == b"end") and byte_at(text, at) == c"{":
            return find(text, c"}", at) if contains(part(text, at, at + LONGEST_WORD), b"}") else at
        return at

    cdef int add_symbol(self, uint64_t symbol, Py_ssize_t at, int flags) except -1:
        """It has no letters and no weight, but tells one page from another, as the ticks of a table do."""
        at += self.offset
        self.arena.make_room(&self.words, 1)
        cdef Word word = Word(mixed(~symbol), self.letters.count - 1, at, at, flags | UNREAD, 0, 0)
        (<Word*>push(&self.words, sizeof(Word)))[0] = word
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


cdef inline bint fills_a_cell(Text text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    return starts_with(part(text, start - 2, start), b"| ") and starts_with(part(text, stop, stop + 2), b" |")
