"""Recognises code blocks in highlighters' markup."""

import re

from ccrawl_assets.extractors.html.code_language import KNOWN_LANGUAGE
from ccrawl_assets.extractors.html.code_text import (
    CHROME,
    GUTTER,
    LINE,
    MAX_CHROME_CHARS,
    is_chrome,
    is_gutter,
    only_numbers,
    text_of,
)
from ccrawl_assets.extractors.html.node import NodeView
from ccrawl_assets.extractors.html.tables import rows_of
from ccrawl_assets.extractors.html.tags import Kind

EDITOR = re.compile(r"\b(?:CodeMirror-code|cm-content|view-lines|w3-code|crayon-pre|react-code-lines)\b")
# Forums and older blogs end their lines with <br>, or make a list of them.
CODE_BOX = re.compile(r"(?:^|\s)(?:code|codecontent|codemain|geshifilter-[\w+]+)(?:\s|$)")
LANGUAGE_LABEL = re.compile(r"(?:^|[\s_-])lang(?:uage)?(?:[-_](?:label|name|tag))?(?:\s|$)", re.I)
ANY_LANGUAGE = re.compile(r"([\w+#.-]{1,24})")
NUMBERED_BOX = re.compile(r"\b(?:blockcode|dp-highlighter|geshifilter)\b")


def title_and_parts(node: NodeView) -> tuple[list[NodeView], list[NodeView]]:
    """For an element other than <pre>: what heads its code, and what holds the code. It has no parts if it is none."""
    if node.kind == Kind.TABLE:
        return _listing(node)
    if _is_unfenced_code(node):
        # A word in a sentence may have a stray <br> at its edge.
        is_word = node.kind == Kind.CODE and not node.holds(Kind.BLOCK) and "\n" not in text_of([node])
        return [], [] if is_word else [node]
    is_numbered_box = node.holds(Kind.LIST) and NUMBERED_BOX.search(node.get("class"))
    return [], node.outermost(Kind.ITEM) if is_numbered_box and not node.holds(Kind.CODE_BLOCK) else []


def _is_unfenced_code(node: NodeView) -> bool:
    if node.holds(Kind.CODE_BLOCK, Kind.HEADING, Kind.TABLE, Kind.LIST):
        return False
    style = node.get("style")
    if node.kind == Kind.CODE:
        several_lines = node.holds(Kind.BREAK, Kind.BLOCK) and not _has_paragraph(node)
        styled = "pre" in style or "language-" in node.get("class") or "hljs" in node.get("class")
        return node.tag == "code" and (several_lines or (styled and "\n" in _raw_text(node).strip()))
    if node.kind not in (Kind.BLOCK, Kind.CELL):
        return False
    if (
        CODE_BOX.search(node.get("class"))
        and not _has_paragraph(node)
        and (node.holds(Kind.BREAK) or _wraps_lines(node))
    ):
        return True
    if node.kind == Kind.CELL:
        return False
    if EDITOR.search(node.get("class")) or ("pre" in style and re.search("mono|courier|consolas", style, re.I)):
        return True
    elements = [child for child in node.children if child.kind != Kind.TEXT]
    return len(elements) > 1 and all(LINE.search(child.get("class")) for child in elements)


def _has_paragraph(node: NodeView) -> bool:
    return any(child.tag == "p" for child in node.children)


def _wraps_lines(node: NodeView) -> bool:
    inner = [line for child in node.children for line in child.children if line.kind != Kind.TEXT]
    return bool(inner) and all(line.kind == Kind.BLOCK and LINE.search(line.get("class")) for line in inner)


def _raw_text(node: NodeView) -> str:
    return "".join(text.text for text in node.outermost(Kind.TEXT))


def _listing(table: NodeView) -> tuple[list[NodeView], list[NodeView]]:
    """The file name above, and the code, of a table that sets code beside line numbers."""
    rows = rows_of(table)
    title = rows.pop(0) if len(rows) == 2 and len(rows[0]) == 1 else []
    if not rows or any(len(row) != 2 for row in rows):
        return [], []
    numbers, code = rows[0]
    if len(rows) == 1 and code.holds(Kind.CODE_BLOCK):
        is_listing = only_numbers(numbers) and numbers.chars > 0 and code.chars > 0
    else:
        named = GUTTER.search(numbers.get("class")) and "code" in code.get("class").lower()
        is_listing = bool(named or numbers.has("data-line-number")) and all(only_numbers(row[0]) for row in rows)
    return title, [row[1] for row in rows if is_listing]


def drop_chrome(wrapper: NodeView) -> None:
    """Drops the copy buttons, language labels and line numbers that stand beside a code block."""
    holders = [child for child in wrapper.children if _holds_code(child)]
    others = [child for child in wrapper.children if child.chars and child not in holders[:1]]
    if len(holders) != 1 or any(child.kind == Kind.HEADING or child.tag == "p" for child in others):
        others = [child for child in others if CHROME.search(child.get("class")) and child.kind != Kind.CODE_BLOCK]
    for child in others:
        _drop_if_chrome(child, holders[0])


def _holds_code(node: NodeView) -> bool:
    return node.kind == Kind.CODE_BLOCK or node.holds(Kind.CODE_BLOCK)


def _drop_if_chrome(node: NodeView, code: NodeView) -> None:
    if node.kind == Kind.TEXT or _holds_code(node):
        return
    pattern = ANY_LANGUAGE if LANGUAGE_LABEL.search(node.get("class")) else KNOWN_LANGUAGE
    label = pattern.fullmatch(node.plain_text()) if node.chars <= MAX_CHROME_CHARS else None
    if label and node.tag in ("span", "div"):
        node.drop()
        while code.kind != Kind.CODE_BLOCK:
            code = next(child for child in code.children if _holds_code(child))
        code.label = code.label or label[1].lower()
    elif is_chrome(node) or is_gutter(node):
        node.drop()
    elif node.chars <= 2 * MAX_CHROME_CHARS:
        for child in node.children:
            _drop_if_chrome(child, code)
