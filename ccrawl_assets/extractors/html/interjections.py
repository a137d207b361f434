"""What pages put inside a sentence or a heading, and a browser shows apart from it or in another form."""

import re

from ccrawl_assets.extractors.html.dom import Element

SIDE_NOTE = re.compile(
    r"(?:side|margin|rand)[-_]?not|margin(?:al|alia|alie)?(?:\s|$)|footnote[-_]*(?:inline|content|text)|(?:^|[\s_-])aside(?:\s|$)",
    re.I,
)
FLOATS = re.compile(r"float\s*:\s*(?:left|right)|position\s*:\s*absolute|(?:float|pull)-(?:left|right|start|end)", re.I)
HOVER_CARD = re.compile(
    r"(?:tool-?tip|popover|popup|hover|glossary)[-_]*(?:text|content|body|box|card|popup|inner)(?:\s|$)"
    r"|rollover(?:-\w+)?-block|margin-toggle",
    re.I,
)
DROP_CAP = re.compile(r"drop[-_]?cap|initial|lettrine|first-?(?:letter|char)", re.I)
INITIAL = re.compile(r"[\"'“‘«„]?[^\W\d_]")
PERMALINK_CLASS = re.compile(r"headerlink|anchor|permalink|hash-?link|heading-?link", re.I)
PERMALINK_TEXT = re.compile(
    r"[\W_]{1,2}|(?:perma(?:nent )?|direct |copy )?link(?: to .*)?|anchor|section titled .*", re.I
)


def protected_address(element: Element) -> str:
    """Cloudflare hides anything with an @ in it, each byte XORed with the first."""
    try:
        key, *hidden = bytes.fromhex(element.get("data-cfemail"))
        return bytes(byte ^ key for byte in hidden).decode()
    except ValueError:
        return ""


def is_side_note(names: str, before: str, text: str) -> bool:
    """By its class, role or style, or because a sentence of its own is glued to the word `before` it."""
    if SIDE_NOTE.search(names) or names.endswith(" note"):
        return True
    is_sentence = text.count(" ") > 1 and text[0].isupper()
    return is_sentence and bool(FLOATS.search(names) or (text[-1] in ".!?" and (before.islower() or before == ",")))


def is_permalink(text: str, classes: str) -> bool:
    """For a link to a place in the same page."""
    if len(text) <= 1:
        return not text.isalnum()
    return bool(PERMALINK_TEXT.fullmatch(text) and PERMALINK_CLASS.search(classes))
