"""Reads a page's names and text as numbers: each word is hashed to a slot of the lexicon."""

from ccrawl_assets.extractors.native.memory cimport push
from ccrawl_assets.extractors.native.names cimport HASH_START, NameTable, hash_step
from ccrawl_assets.extractors.native.text cimport *

from ccrawl_assets.extractors.sift.vocabulary import GROUPS

cdef enum:
    MAX_TOKENS = 24  # of one attribute

assert len(GROUPS) == GROUP_COUNT
cdef NameTable GROUP_WORDS = NameTable({1 << index: words for index, words in enumerate(GROUPS.values())})


cdef unsigned int group_bits(str names) except? 0:
    return sum([1 << list(GROUPS).index(name) for name in names.split()])


cdef unsigned int groups_in(Text names) noexcept:
    return GROUP_WORDS.of_words(names)


cdef unsigned int add_tokens(Text names, Arena arena, Array* tokens, unsigned int* signature) except? 0:
    """Stores the words of a name such as `postBody main-col`, and returns their groups.

    The signature takes the first name only, and no digits, so that `post odd` and `post even` match.
    """
    cdef unsigned int state = HASH_START, groups = 0
    cdef unsigned char char, previous = 0
    cdef bint signing = True
    cdef Py_ssize_t index, limit = tokens.count + MAX_TOKENS
    arena.make_room(tokens, MAX_TOKENS)
    for index in range(names.size + 1):
        char = byte_at(names, index)
        if state != HASH_START and (not is_ascii_letter(char) or (char <= b"Z" and previous >= b"a")):
            groups |= GROUP_WORDS.get(state)
            (<Slot*>push(tokens, sizeof(Slot)))[0] = slot_of(state)
            if signing:
                signature[0] = signature[0] * 31 + state
            if tokens.count == limit:
                break
            state, signing = HASH_START, signing and char != b" "
        if is_ascii_letter(char):
            state = hash_step(state, char)
        previous = char
    return groups


cdef int add_words(Text text, Arena arena, Array* words, int most) except -1:
    """All digits read alike, and a few signs are words of their own."""
    cdef unsigned int state = HASH_START
    cdef Py_ssize_t index = 0, limit = words.count + most
    cdef Py_UCS4 char
    arena.make_room(words, max(most, 0))
    while index <= text.size and words.count < limit:
        char = read_char(text, &index)
        if is_ascii_letter(char) or (char > 127 and char.isalpha()):
            state = hash_step(state, char)
        elif is_ascii_digit(char):
            state = hash_step(state, ord("0"))
        elif state != HASH_START or char in "©|»›→@[·•%$€":
            (<Slot*>push(words, sizeof(Slot)))[0] = slot_of(hash_step(state, char) if state == HASH_START else state)
            state = HASH_START
    return 0


cdef int count_signs(Text text, Signs* signs) noexcept:
    """Returns the text's size. ASCII is counted without branches, so that the compiler takes many bytes at a time."""
    cdef int size = 0, capitals = 0, digits = 0, stops = 0, commas = 0, dollars = 0
    cdef unsigned char byte, any_byte = 0
    cdef Py_ssize_t index
    for index in range(text.size):
        byte = text.data[index]
        any_byte |= byte
        size += <signed char>byte > 32
        capitals += <unsigned char>(byte - 65) < 26
        digits += <unsigned char>(byte - 48) < 10
        stops += (byte == b".") | (byte == b"!") | (byte == b"?")
        commas += (byte == b",") | (byte == b";")
        dollars += byte == b"$"
    signs[0] = Signs(
        signs.capitals + capitals, signs.digits + digits, signs.stops + stops, signs.commas + commas,
        signs.currencies + dollars, last_sign(text) or signs.last,
    )
    return size + count_wide_signs(text, signs) if any_byte > 127 else size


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
            signs.capitals += char.isupper()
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
