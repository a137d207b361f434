"""What the junk model sees of a text: hashed tokens of a few windows, and measures of its form."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int16_t, uint32_t, uint64_t

from ccrawl_assets.extractors.native.memory cimport item
from ccrawl_assets.extractors.native.text cimport *
from ccrawl_assets.text.letters cimport *
from ccrawl_assets.text.scan cimport *
from ccrawl_assets.text.table cimport HASH_BASE, mixed

cdef enum:
    SLOT_BITS = 19
    MOST_TOKENS = 4096
    WINDOW = 120 * WORD_WEIGHT  # about as long as a labelled excerpt
    MOST_WINDOWS = 5
    RUN_LETTERS = 4
    LONGEST_GAP = 4  # signs
    SEEN_OF_A_WORD = STRUCTURED | LINKED | UNREAD | HAS_LETTER | HAS_DIGIT | CAPITALIZED | ALL_CAPITALS | GARBLED
    PARAGRAPH = 30 * WORD_WEIGHT
    FRAGMENT = 6 * WORD_WEIGHT

SLOTS = 1 << SLOT_BITS
KINDS = ("words", "shapes", "head")  # of tokens. Each has a linear model, and they share the slots
WEIGHT_SCALE = 1024


@cython.final
cdef class Tokens:
    """The different tokens of one window."""

    cdef uint32_t slots[MOST_TOKENS]
    cdef uint64_t seen[1 << SLOT_BITS - 6]
    cdef int count
    cdef uint64_t kind

    def of(self, Scan scan not None, int kind):
        """The slots of each window, for training."""
        return [[self.slots[at] for at in range(self.read(scan, first, kind))] for first in window_starts(scan)]

    def scores(self, Scan scan not None, int kind, bytes weights not None):
        cdef const int16_t* table = <const int16_t*><char*>weights
        cdef long total
        cdef int at
        if len(weights) != 2 * SLOTS:
            raise ValueError("The weights do not fit the tokens.")
        found = []
        for first in window_starts(scan):
            total = 0
            for at in range(self.read(scan, first, kind)):
                total += table[self.slots[at]]
            found.append(total / sqrt(max(1, self.count)) / WEIGHT_SCALE)
        return found

    cdef inline void add(self, uint64_t hash, int order) noexcept:
        cdef uint32_t slot = (hash + self.kind + order) * HASH_BASE >> 64 - SLOT_BITS
        if self.count < MOST_TOKENS and not self.seen[slot >> 6] >> (slot & 63) & 1:
            self.seen[slot >> 6] |= <uint64_t>1 << (slot & 63)
            self.slots[self.count], self.count = slot, self.count + 1

    cdef int read(self, Scan scan, Py_ssize_t index, int kind) except -1:
        cdef Word* words = words_of(scan)
        cdef Py_ssize_t weight = 0, letter
        cdef uint64_t own, last = 0, second_last = 0
        cdef bint by_shape = KINDS[kind] == "shapes"
        for letter in range(self.count):
            self.seen[self.slots[letter] >> 6] = 0
        self.count, self.kind = 0, mixed(kind + 1)
        while index < scan.words.count and weight < WINDOW:
            own = words[index].hash if words[index].flags & HAS_LETTER else 1
            own = mixed(shape_of(scan, index)) if by_shape else own
            self.add(own, 0)
            self.add(last * HASH_BASE + own, 1)
            if by_shape:
                self.add((second_last * HASH_BASE + last) * HASH_BASE + own, 2)
            elif words[index].flags & HAS_LETTER:
                for letter in range(words[index].letter, min(letter_at(scan, index + 1), words[index].letter + 20)):
                    self.add(mixed(letters_hash(scan, letter, RUN_LETTERS)), 2)
                    self.add(mixed(letters_hash(scan, letter, 2)), 3)
            weight, index = weight + max(1, words[index].weight), index + 1
            second_last, last = last, own
        return self.count


cdef list window_starts(Scan scan):
    """From the start of the text to its end."""
    cdef Py_ssize_t index, weight = 0
    for index in range(scan.words.count):
        weight += words_of(scan)[index].weight
    count = max(1, min(<int>MOST_WINDOWS, (weight + WINDOW * 3 // 4) // WINDOW))
    last_start = scan.words.count * max(0, weight - WINDOW) // max(1, weight)
    return [last_start * number // max(1, count - 1) for number in range(count)]


cdef uint64_t shape_of(Scan scan, Py_ssize_t index) except? 0:
    """A word's case and length and the signs after it, alike in every language."""
    cdef Word* word = &words_of(scan)[index]
    cdef Text text = Text(<unsigned char*><char*>scan.marked, len(scan.marked))
    cdef Py_ssize_t at = word.stop, stop = word[1].start if index + 1 < scan.words.count else text.size, signs = 0
    cdef int length = (word.chars > 1) + (word.chars > 3) + (word.chars > 9)
    cdef uint64_t shape = (word.flags & SEEN_OF_A_WORD) << 8 | word.weight << 3 | length
    cdef unsigned int sign, last = 0
    while at < min(stop, word.stop + 400) and signs < LONGEST_GAP:
        if text.data[at] == 0xFF:  # a link's target
            at += 1
            continue
        sign = read_char(text, &at)
        if sign > 127:
            sign = plain_sign(sign)
        if sign == c" " and word.weight < WORD_WEIGHT and at == word.stop + 1:  # some sites space out Chinese
            continue
        if sign != last or sign == c".":
            shape, signs, last = shape * HASH_BASE + sign, signs + 1, sign
    return shape


cdef unsigned int plain_sign(unsigned int code) except 0:
    cdef Letter* letter = letter_of(code)
    if letter.kind == SPACE:
        return c" "
    return code if code == 0x2026 else c"." if letter.traits & IS_STOP else c"," if letter.traits & IS_COMMA else 128


def form_of(Scan scan not None):
    """Shares of the words, and a few rates."""
    cdef double whole = 0, structured = 0, code = 0, capitalized = 0, capitals = 0, numbers = 0, short = 0, other = 0
    cdef double symbols = 0, in_sentences = 0, in_headings = 0, in_items = 0, in_quotes = 0, in_paragraphs = 0
    cdef double in_fragments = 0, longest = 0, weight, linked_lines = 0, linked_headings = 0, linked
    cdef Py_ssize_t number, index
    cdef Word* word
    cdef Line* line
    for number in range(scan.lines.count):
        line, weight, linked = <Line*>item(&scan.lines, number), 0, 0
        for index in range(line.first, line.stop):
            word = &words_of(scan)[index]
            symbols += not word.weight
            if not word.flags & UNREAD:
                weight += word.weight
                linked += word.weight * (word.flags & LINKED > 0)
                structured += word.weight * (word.flags & STRUCTURED > 0)
                code += word.weight * (word.flags & IN_CODE > 0)
                capitalized += word.weight * (word.flags & CAPITALIZED > 0)
                capitals += word.weight * (word.flags & ALL_CAPITALS > 0)
                numbers += word.weight * (word.flags & HAS_DIGIT > 0)
                short += word.weight * (word.chars <= 3 and word.weight == WORD_WEIGHT and word.flags & HAS_LETTER > 0)
                other += word.weight * (word.flags & NOT_LATIN > 0)
                in_sentences += word.weight * (word.flags & (IN_SENTENCE | LINKED) == IN_SENTENCE)
        whole, longest = whole + weight, max(longest, weight - linked)
        linked_lines += 2 * linked > weight
        in_headings += weight * (line.flags & IS_HEADING > 0)
        linked_headings += line.flags & IS_HEADING and 2 * linked > weight
        in_items += weight * (line.flags & IS_ITEM > 0)
        in_quotes += weight * (line.flags & IS_QUOTED > 0)
        in_paragraphs += weight * (weight - linked >= PARAGRAPH and not line.flags & (IS_STRUCTURED | IS_CUT_SHORT))
        in_fragments += weight * (weight < FRAGMENT and not line.flags & IS_STRUCTURED)
    parts = (
        *(structured - code, code, capitalized, capitals, numbers, short, min(other, whole - other), in_sentences),
        *(in_headings, in_items, in_quotes, in_paragraphs, in_fragments, symbols, scan.images, scan.lines.count),
        linked_headings,
    )
    return [*[part / max(1, whole) for part in parts], linked_lines / max(1, scan.lines.count), longest, in_sentences]
