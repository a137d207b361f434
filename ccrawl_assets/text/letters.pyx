"""What each character is, worked out from Unicode's properties when it is first met."""

from libc.stdlib cimport calloc

import unicodedata

import regex

KINDS = {
    SPACE: r"[\s\x1c-\x1f\u200b]",
    IGNORED: r"[\p{Cf}\p{Variation_Selector}\N{ARABIC TATWEEL}]",
    MARK: r"[\p{M}\p{Grapheme_Extend}]",
    SIGN: r"[^\p{L}\p{N}]|[\u02bc\u09f7]",  # those two are typed for an apostrophe and a danda
    DIGIT: r"\p{N}",
    IDEOGRAPH: r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Bopomofo}\p{Yi}]",
    UNSPACED: r"[\p{Line_Break=Complex_Context}\p{Javanese}\p{Balinese}]",
    LETTER: r"\p{L}",
}
TRAITS = {
    IS_CAPITAL: r"\p{Uppercase}",
    IS_LATIN: r"\p{Latin}",
    IS_STOP: r"[\p{Sentence_Terminal};\N{TIBETAN MARK SHAD}\u09f7]",  # `;` asks a question in Greek
    IS_COMMA: r"[\p{Terminal_Punctuation}·•|/]",
    IS_SYMBOL: r"[\p{So}\p{Sm}]",
}
# Writers leave out accents, the nukta, and the vowel points of Arabic and Hebrew. These are their combining classes.
OPTIONAL_MARKS = {1, 7, *range(10, 37), *range(200, 241)}
# Letters that people type for one another, although Unicode does not relate them.
TYPED_ALIKE = str.maketrans(dict(zip("ıðیىےکةہۀٱ", "idيييكههها")) | {"æ": "ae", "œ": "oe"})

LETTERS = <Letter*>calloc(0x110000, sizeof(Letter))
if not LETTERS:
    raise MemoryError


def ends_a_sentence(str char not None):
    return len(char) == 1 and letter_of(ord(char)).traits & IS_STOP > 0


cdef str without_stroke(str char):
    """Unicode does not take ł or đ apart, but their names do."""
    name = unicodedata.name(char, "")
    try:
        return unicodedata.lookup(name.partition(" WITH ")[0]) if name.startswith("LATIN") else char
    except KeyError:
        return char


cdef int learn(unsigned int code) except -1:
    cdef Letter* letter = &LETTERS[code]
    char = chr(code)
    usual = unicodedata.normalize("NFKD", char)
    bare = "".join(part for part in usual if unicodedata.combining(part) not in OPTIONAL_MARKS)
    parts = [
        str(unicodedata.decimal(part, without_stroke(part)))
        for part in unicodedata.normalize("NFKD", bare.casefold()).translate(TYPED_ALIKE)
        if unicodedata.category(part)[0] in "LMN" and unicodedata.combining(part) not in OPTIONAL_MARKS
    ]
    letter.kind = next(kind for kind, pattern in KINDS.items() if regex.match(pattern, char) or kind == LETTER)
    letter.count = min(3, len(parts)) if letter.kind > IGNORED else 0
    for index in range(letter.count):
        letter.folded[index] = ord(parts[index])
    letter.traits = sum(trait for trait, pattern in TRAITS.items() if regex.match(pattern, usual))
    return 0
