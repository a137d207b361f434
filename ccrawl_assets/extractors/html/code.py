"""Recognises code blocks in highlighters' markup."""

import re

from ccrawl_assets.extractors.html.code_language import KNOWN_LANGUAGE, language_of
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
from ccrawl_assets.extractors.html.node import Kind, Node, branch, leaf
from ccrawl_assets.extractors.html.tables import rows_of

EDITOR = re.compile(r"\b(?:CodeMirror-code|cm-content|view-lines|w3-code|crayon-pre|react-code-lines)\b")
# Forums and older blogs end their lines with <br>, or make a list of them.
CODE_BOX = re.compile(r"(?:^|\s)(?:code|codecontent|codemain|geshifilter-[\w+]+)(?:\s|$)")
NUMBERED_BOX = re.compile(r"\b(?:blockcode|dp-highlighter|geshifilter)\b")


def as_block(node: Node, ancestors: list[Node]) -> Node | None:
    """The code block that `node` is, if it is one."""
    title, parts = _listing(node) if node.kind == Kind.TABLE else ([], _code_parts(node))
    if not parts:
        return None
    text = text_of(parts)
    if node.kind == Kind.CODE and "\n" not in text and not node.holds(Kind.BLOCK):
        return None  # a word in a sentence, with a stray <br> at its edge
    block = leaf(
        Kind.CODE_BLOCK, text, {"class": node.get("class"), "data-lang": language_of(parts[0], node, ancestors)}
    )
    block.tag = "pre"
    if node.kind == Kind.CELL:
        return branch(Kind.CELL, [block], node)
    return branch(Kind.BLOCK, [*title, block], node) if title else block


def _code_parts(node: Node) -> list[Node]:
    if node.kind == Kind.CODE_BLOCK or _is_unfenced_code(node):
        return [node]
    is_numbered_box = node.holds(Kind.LIST) and NUMBERED_BOX.search(node.get("class"))
    return _list_items(node) if is_numbered_box and not node.holds(Kind.CODE_BLOCK) else []


def _list_items(node: Node) -> list[Node]:
    return [node] if node.kind == Kind.ITEM else [item for child in node.children for item in _list_items(child)]


def _is_unfenced_code(node: Node) -> bool:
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


def _has_paragraph(node: Node) -> bool:
    return any(child.tag == "p" for child in node.children)


def _wraps_lines(node: Node) -> bool:
    inner = [line for child in node.children for line in child.children if line.kind != Kind.TEXT]
    return bool(inner) and all(line.kind == Kind.BLOCK and LINE.search(line.get("class")) for line in inner)


def _raw_text(node: Node) -> str:
    return node.text + "".join(map(_raw_text, node.children))


def _listing(table: Node) -> tuple[list[Node], list[Node]]:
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


def drop_chrome(wrapper: Node) -> None:
    """Drops the copy buttons, language labels and line numbers that stand beside a code block."""
    holders = [child for child in wrapper.children if _holds_code(child)]
    others = [child for child in wrapper.children if child.chars and child not in holders[:1]]
    if len(holders) != 1 or any(child.kind == Kind.HEADING or child.tag == "p" for child in others):
        others = [child for child in others if CHROME.search(child.get("class")) and child.kind != Kind.CODE_BLOCK]
    for child in others:
        _drop_if_chrome(child, holders[0])


def _holds_code(node: Node) -> bool:
    return node.kind == Kind.CODE_BLOCK or node.holds(Kind.CODE_BLOCK)


def _drop_if_chrome(node: Node, code: Node) -> None:
    if node.kind == Kind.TEXT or _holds_code(node):
        return
    label = KNOWN_LANGUAGE.fullmatch(node.plain_text()) if node.chars <= MAX_CHROME_CHARS else None
    if label and node.tag in ("span", "div"):
        node.dropped = True
        while code.kind != Kind.CODE_BLOCK:
            code = next(child for child in code.children if _holds_code(child))
        if not code.get("data-lang"):
            code.set("data-lang", label[1].lower())
    elif is_chrome(node) or is_gutter(node):
        node.dropped = True
    elif node.chars <= 2 * MAX_CHROME_CHARS:
        for child in node.children:
            _drop_if_chrome(child, code)
