"""Markdown counts only in digits, but a text may refer to "point (b)". Such an item is a bullet with its letter."""

import re

from ccrawl_assets.extractors.html.node import NodeView

BY_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*(lower|upper)-(alpha|latin|roman)", re.I)
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def style_of(numbered: NodeView) -> int:
    """The code of a, A, i or I; zero for digits."""
    style = numbered.get("type")
    if found := BY_STYLE.search(numbered.get("style")):
        style = "i" if found[2].lower() == "roman" else "a"
        style = style.upper() if found[1].lower() == "upper" else style
    return ord(style) if style in ("a", "A", "i", "I") else 0


def label(style: int, number: int) -> str:
    if not 0 < number < 4000:
        return f"({number})"
    text = ""
    if chr(style) in "iI":
        for numeral, value in ROMAN.items():
            text, number = text + numeral * (number // value), number % value
    while number:
        number, letter = divmod(number - 1, 26)
        text = chr(97 + letter) + text
    return f"{text.upper() if chr(style).isupper() else text}."
