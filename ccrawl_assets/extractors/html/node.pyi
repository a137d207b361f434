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
    CODE_BLOCK = 22
    MATH_BLOCK = 23
    RULE = 24

class Node:
    kind: int
    tag: str
    children: list[Node]
    text: str
    dropped: bool
    chars: int
    link_chars: int
    def get(self, name: str) -> str: ...
    def has(self, name: str) -> bool: ...
    def set(self, name: str, value: str) -> None: ...
    def holds(self, *kinds: int) -> bool: ...
    def plain_text(self) -> str: ...

def leaf(kind: int, text: str, given: dict[str, str | None] | None = None) -> Node: ...
def branch(kind: int, children: list[Node], like: Node) -> Node: ...
def collapse(text: str) -> str: ...
