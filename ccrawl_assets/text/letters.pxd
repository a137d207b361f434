cdef enum Kind:
    UNSEEN
    SPACE
    SIGN  # punctuation and symbols
    IGNORED  # soft hyphens and joiners, which do not end a word
    MARK
    DIGIT
    LETTER
    IDEOGRAPH  # Chinese and Japanese
    UNSPACED  # a letter of Thai, Lao, Khmer or Burmese

# Weights, so that lengths in words mean the same in every script.
cdef enum:
    WORD_WEIGHT = 6
    IDEOGRAPH_WEIGHT = 3
    UNSPACED_WEIGHT = 2


cdef enum:  # traits
    IS_CAPITAL = 1
    IS_LATIN = 2
    IS_STOP = 4  # ends a sentence
    IS_COMMA = 8  # ends a clause
    IS_SYMBOL = 16


cdef struct Letter:
    unsigned char kind, traits
    unsigned char count  # of `folded`
    unsigned int folded[3]  # without case, width, accents, strokes and vowel points


cdef Letter* LETTERS
cdef int learn(unsigned int code) except -1


cdef inline Letter* letter_of(unsigned int code) except NULL:
    if LETTERS[code].kind == UNSEEN:
        learn(code)
    return &LETTERS[code]
