"""What each character is, worked out when it is first met."""

from libc.stdlib cimport calloc

import unicodedata

IDEOGRAPH_NAMES = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC", "BOPOMOFO", "YI ")
UNSPACED_NAMES = ("THAI", "LAO", "KHMER", "MYANMAR", "TAI THAM", "JAVANESE", "BALINESE")

LETTERS = <Letter*>calloc(0x110000, sizeof(Letter))
if not LETTERS:
    raise MemoryError


cdef Kind kind_of(str char) except UNSEEN:
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if char.isspace() or char == "\u200b":
        return SPACE
    if category == "Cf" or name.startswith("VARIATION SELECTOR"):
        return IGNORED
    if category[0] == "M" or char in "\uff9e\uff9f":
        return MARK
    if category[0] == "N":
        return DIGIT
    if category[0] != "L" or char == "\u02bc":
        return SIGN
    return IDEOGRAPH if name.startswith(IDEOGRAPH_NAMES) else UNSPACED if name.startswith(UNSPACED_NAMES) else LETTER


cdef int learn(unsigned int code) except -1:
    cdef Letter* letter = &LETTERS[code]
    char = chr(code)
    # Turkish ı is the small I, and U+0300 to U+036F are the accents.
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold()).replace("ı", "i")
    parts = [part for part in plain if unicodedata.category(part)[0] in "LMN" and not 0x300 <= ord(part) < 0x370][:3]
    for index, part in enumerate(parts):
        letter.folded[index] = ord(part)
    letter.count, letter.kind = len(parts), kind_of(char)
    return 0
