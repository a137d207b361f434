"""Reads a page's names and text as numbers: each word is hashed to a slot of the lexicon."""

from ccrawl_assets.extractors.native.memory cimport push
from ccrawl_assets.extractors.native.names cimport HASH_START, NameTable, end_of_hash, hash_step, letter_step
from ccrawl_assets.extractors.native.text cimport *

from ccrawl_assets.extractors.sift.vocabulary import GROUPS

cdef extern from "Python.h":
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 char)

cdef enum:
    MAX_TOKENS = 24  # of one attribute
    LONG_WORD_BYTES = 6
    COUNT_BITS = 9
    COUNT_MASK = 511

assert len(GROUPS) == GROUP_COUNT
cdef NameTable GROUP_WORDS = NameTable({1 << index: words for index, words in enumerate(GROUPS.values())})

# In the order in which `count_signs` reads them.
COUNTED = (range(33, 128), range(65, 91), b"0123456789", b".!?", b",;", b"$", range(128, 256))
cdef unsigned long long BYTE_COUNTS[256]
BYTE_COUNTS[:] = [
    sum([(byte in kind) << COUNT_BITS * place for place, kind in enumerate(COUNTED)]) for byte in bytes(range(256))
]


cdef unsigned int group_bits(str names) except? 0:
    return sum([1 << list(GROUPS).index(name) for name in names.split()])


cdef unsigned int groups_in(Text names) noexcept:
    return GROUP_WORDS.of_words(names)


cdef unsigned int add_tokens(Text names, Arena arena, Array* tokens, unsigned int* signature) except? 0:
    """Stores the words of a name such as `postBody main-col`, and returns their groups.

    The signature takes the first name only, and no digits, so that `post odd` and `post even` match.
    """
    cdef unsigned int state = HASH_START, groups = 0
    cdef unsigned char char
    cdef bint signing = True
    cdef Py_ssize_t index = 0, start = 0, limit = tokens.count + MAX_TOKENS
    arena.make_room(tokens, MAX_TOKENS)
    while index < names.size and tokens.count < limit:
        state = HASH_START
        while b"A" <= byte_at(names, index) <= b"Z":
            state, index = letter_step(state, names.data[index]), index + 1
        while b"a" <= byte_at(names, index) <= b"z":
            state, index = letter_step(state, names.data[index]), index + 1
        char = byte_at(names, index)
        if is_ascii_digit(char) and start <= index and end_of_hash(names, start) > index:
            index, start = end_of_hash(names, start), names.size
            continue
        if state != HASH_START:
            groups |= GROUP_WORDS.get(state)
            (<Slot*>push(tokens, sizeof(Slot)))[0] = slot_of(state)
            signature[0] = signature[0] * 31 + state if signing else signature[0]
            signing = signing and char != b" "
        if not is_ascii_letter(char):  # a capital starts the next word
            start, index = names.size if is_ascii_digit(char) else index + 1, index + 1
    return groups


cdef Slot sign_slot(Py_UCS4 sign) noexcept:
    return word_slot(hash_step(HASH_START, sign), False)


cdef inline Slot word_slot(unsigned int state, bint is_long) noexcept:
    return slot_of(state) & ~1 | is_long


cdef int add_words(Text text, Arena arena, Array* words, int most) except -1:
    """All digits read alike, and a few signs are words of their own."""
    cdef unsigned int state = HASH_START
    cdef Py_ssize_t index = 0, start = 0, limit = words.count + most
    cdef Py_UCS4 char, previous = 0
    cdef bint is_syllable
    arena.make_room(words, max(most, 0) + 1)
    while index <= text.size and words.count < limit:
        while is_ascii_letter(byte_at(text, index)):
            state, index = letter_step(state, text.data[index]), index + 1
        char = read_char(text, &index)
        is_syllable = is_unspaced(char) and char.isalpha()
        if is_syllable:
            # With no spaces to go by, a character and the one before it make a word.
            state = hash_step(hash_step(HASH_START, previous), char)
            (<Slot*>push(words, sizeof(Slot)))[0], state, start = word_slot(state, True), HASH_START, index
        elif char > 127 and (char.isalpha() or is_vowel_sign(char)):
            state = hash_step(state, Py_UNICODE_TOLOWER(char))
        elif is_ascii_digit(char):
            state = hash_step(state, ord("0"))
        else:
            if state != HASH_START:
                (<Slot*>push(words, sizeof(Slot)))[0] = word_slot(state, index - start > LONG_WORD_BYTES)
            if char != " " and char in "©|»›>→@[·•%$€:：":
                (<Slot*>push(words, sizeof(Slot)))[0] = sign_slot(":" if char == "：" else char)
            state, start = HASH_START, index
        previous = char if is_syllable else 0
    return 0


cdef inline bint is_vowel_sign(Py_UCS4 char) noexcept:
    """Roughly: the marks of Indian scripts and Thai, which are no letters to Unicode but stand inside words."""
    return 0x900 <= char < 0xF00 and char not in "।॥"


cdef int count_signs(Text text, Signs* signs) noexcept:
    """Returns the text's size. One sum counts every kind of byte at once, each in bits of its own."""
    cdef int size = 0
    cdef bint is_ascii = True
    cdef unsigned long long counts
    cdef Py_ssize_t index = 0, stop
    while index < text.size:
        counts, stop = 0, min(index + COUNT_MASK, text.size)
        while index < stop:
            counts, index = counts + BYTE_COUNTS[text.data[index]], index + 1
        size += counts & COUNT_MASK
        signs.capitals += counts >> COUNT_BITS & COUNT_MASK
        signs.digits += counts >> 2 * COUNT_BITS & COUNT_MASK
        signs.stops += counts >> 3 * COUNT_BITS & COUNT_MASK
        signs.commas += counts >> 4 * COUNT_BITS & COUNT_MASK
        signs.currencies += counts >> 5 * COUNT_BITS & COUNT_MASK
        is_ascii &= not counts >> 6 * COUNT_BITS
    signs.last = last_sign(text) or signs.last
    return size if is_ascii else size + count_wide_signs(text, signs)


cdef int count_wide_signs(Text text, Signs* signs) noexcept:
    cdef Py_ssize_t index = 0
    cdef int size = 0
    cdef Py_UCS4 char
    while index < text.size:
        if text.data[index] < 128:
            index += 1
            continue
        char = read_char(text, &index)
        if char.isalpha():
            signs.capitals += 1 if char.isupper() else 0
            size += 3 if 0x3040 <= char < 0xA000 or 0xAC00 <= char < 0xD7B0 else 1
        else:
            signs.stops += char in "。！？؟।۔։።"
            signs.commas += char in "，、،；"
            signs.currencies += char in "£¥" or 0x20A0 <= char <= 0x20BF
            size += char != NO_BREAK_SPACE
    return size


cdef Py_UCS4 last_sign(Text text) noexcept:
    """The last character before any closing quotes and brackets, or zero."""
    cdef Py_ssize_t index = text.size
    cdef Py_UCS4 char
    while index > 0:
        index = index - 1 if text.data[index - 1] < 128 else previous_index(text, index)
        char = char_at(text, index)
        if char > 32 and char not in "\xa0\"'”’»)」":
            return char
    return 0
