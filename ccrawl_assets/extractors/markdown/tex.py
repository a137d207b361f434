"""Writes formulas between dollars, and finds the TeX that a page leaves in its text for MathJax."""

import re

IN_TEXT = re.compile(
    r"\$\$(?P<dollars>[^$]{1,4000})\$\$"
    r"|\\\[(?P<brackets>(?:(?!\\\[).|(?<=\\)\\\[){1,4000}?)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}(?:(?!\\begin\{(?P=name)\}).){1,4000}?\\end\{(?P=name)\})"
    r"|\\\((?P<parentheses>(?:(?!\\\().){1,1000}?)\\\)"
    r"|\[(?:latex|tex|math)\](?P<shortcode>(?:(?!\[/?(?:latex|tex|math)\]).){1,1000})\[/(?:latex|tex|math)\]"
    r"|(?<![\\\w])\$(?:latex )?(?P<dollar>[^\s$](?:[^$\n]{0,500}[^\s$\\])?)\$(?!\w)"
    r"|(?<![\\\w])\$ (?=[^$\n]{0,500}[\\^_])(?P<padded>[^$\n]{1,500}) \$(?!\w)",
    re.S | re.A,  # Chinese and Japanese put no space around a formula
)
TEX_SIGNS = re.compile(r"\\[a-zA-Z{,|]|[\^_=<>+*]")
PROSE_WORD = re.compile(r"[^\W\d]{4}")
# Where maths is not rendered, these would be live HTML or a link. TeX ignores the added space.
LIVE_SYNTAX = re.compile(r"<(?=[a-zA-Z]+[>/]|[a-zA-Z][\w-]*\s[^<>]*[=>]|[/!?]|[a-zA-Z][\w+.-]+:)|\](?=\()")


def delimited(tex: str, display: bool) -> str:
    dollars = "$$" if display else "$"
    return dollars + LIVE_SYNTAX.sub(r"\g<0> ", tex).replace("`", "‘") + dollars


def mark_formulas(text: str) -> str:
    """Marks each formula as markup, which keeps it from being escaped."""
    return IN_TEXT.sub(_marked, text)


def _marked(found: re.Match[str]) -> str:
    form = found.lastgroup or ""
    tex = " ".join(found[form].split())
    is_short_symbol = form != "dollar" and any(map(str.isalpha, tex)) and not PROSE_WORD.search(tex)
    if not (TEX_SIGNS.search(tex) or is_short_symbol) or "$" in tex or tex.endswith("\\"):
        return found[0]
    return f"\x01{delimited(tex, form in ('dollars', 'brackets', 'environment'))}\x02"
