"""Fences a block of code."""

import re

FENCE = re.compile(r"^[ \t]*(`{3,})", re.M)


def fenced(code: str, language: str = "") -> str:
    fence = "`" + max(FENCE.findall(code), default="```", key=len) if "```" in code else "```"
    return f"{fence}{language}\n{code}\n{fence}"
