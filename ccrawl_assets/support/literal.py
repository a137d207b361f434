"""Text from pages or users, made safe to stand in Markdown."""

import re


def as_text(text: str) -> str:
    """One line in which nothing is Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&$~!#])", r"\\\1", " ".join(text.split()))


def as_code(text: str) -> str:
    return "`" + re.sub(r"[^\w@.+:/=<>,()\[\] -]", "?", text).replace("<!", "?").replace("->", "?") + "`"
