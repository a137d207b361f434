from enum import IntEnum

class Kind(IntEnum):
    TEXT = 0
    EMAIL_FIELD = 1
    SPAN = 2
    LINK = 3
    STRONG = 4
    EMPHASIS = 5
    STRIKE = 6
    SCRIPT = 7
    CODE = 8
    MATH = 9
    IMAGE = 10
    BREAK = 11
    CHECKBOX = 12
    CONTROL = 13
    BLOCK = 14
    HEADING = 15
    LIST = 16
    ITEM = 17
    TERM = 18
    QUOTE = 19
    TABLE = 20
    ROW = 21
    CELL = 22
    PREFORMATTED = 23
    CODE_BLOCK = 24
    MATH_BLOCK = 25
    RULE = 26
    UNSEEN = 27
