from enum import IntEnum

class Kind(IntEnum):
    TEXT = 0
    SPAN = 1
    LINK = 2
    STRONG = 3
    EMPHASIS = 4
    STRIKE = 5
    SCRIPT = 6
    CODE = 7
    MATH = 8
    IMAGE = 9
    BREAK = 10
    CHECKBOX = 11
    CONTROL = 12
    BLOCK = 13
    HEADING = 14
    LIST = 15
    ITEM = 16
    TERM = 17
    QUOTE = 18
    TABLE = 19
    ROW = 20
    CELL = 21
    PREFORMATTED = 22
    CODE_BLOCK = 23
    MATH_BLOCK = 24
    RULE = 25
    UNSEEN = 26
