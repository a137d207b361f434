"""A code block's text, without its line numbers and buttons."""

import re
from functools import lru_cache

from ccrawl_assets.extractors.html.node import Kind, Node

GUTTER = re.compile(
    r"line-?_?n(?:o|um|r)|gutter|blob-num|ln-n|crayon-num|-nums\b|\bnumber-line|\b(?:ln|lnt|gl|lnum|line-count)\b", re.I
)
LINE = re.compile(r"(?:^|\s)(?:line|[\w-]*[-_]line|codeline\w*)(?:\s|$)", re.I)
CHROME = re.compile(r"copy(?!right)|clipboard|toolbar", re.I)
INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff]")
MAX_CHROME_CHARS = 40
SOURCE_LINE_END = re.compile(r"\n[ \t\n]*")
LINE_NUMBER = re.compile(r"^ *(\d{1,5})(?: |$)", re.M)


def text_of(parts: list[Node]) -> str:
    """Each part starts a line."""
    first = parts[0]
    # Where <br> ends the lines, the page's own line ends are only white space.
    by_breaks = first.holds(Kind.BREAK) and not (first.kind == Kind.CODE_BLOCK or "pre" in first.get("style"))
    lines = _Lines(by_breaks and len(parts) == 1 and not first.holds(Kind.CODE_BLOCK))
    for part in first.children if _has_element_per_line(first) else parts:
        lines.add_line(part)
    return _without_numbers(lines.text()) if _starts_with_line_number(first) else lines.text()


def _has_element_per_line(pre: Node) -> bool:
    """Medium and WeChat set their lines apart by style sheet alone."""
    lines = pre.children
    if pre.kind != Kind.CODE_BLOCK or len(lines) < 2:
        return False
    is_medium = all(line.tag == "span" and line.has("id") for line in lines)
    return is_medium or all(line.tag == "code" and not line.has("class") for line in lines)


def _starts_with_line_number(pre: Node) -> bool:
    """One that no class names as such."""
    return any(node.tag == "span" and not node.has("class") and node.plain_text() == "1" for node in pre.children[:1])


def _without_numbers(text: str) -> str:
    counts_lines = list(map(int, LINE_NUMBER.findall(text))) == list(range(1, text.count("\n") + 2))
    return LINE_NUMBER.sub("", text) if counts_lines and "\n" in text else text


def only_numbers(node: Node) -> bool:
    return not node.plain_text().strip("0123456789 .:|")


def is_gutter(node: Node) -> bool:
    named = GUTTER.search(node.get("class")) or "user-select" in node.get("style")
    return bool(named) and not node.holds(Kind.CODE) and node.kind != Kind.CODE and only_numbers(node)


def is_chrome(node: Node) -> bool:
    return node.chars <= MAX_CHROME_CHARS and (node.tag == "button" or bool(CHROME.search(node.get("class"))))


def _is_title_bar(node: Node) -> bool:
    """A strip with a label and a copy button, above the code inside its <pre>."""
    return (
        node.chars <= MAX_CHROME_CHARS
        and node.holds(Kind.CONTROL)
        and not (node.holds(Kind.CODE) or LINE.search(node.get("class")))
    )


def _is_token(span: Node) -> bool:
    """A coloured word, as nearly every element of a listing is."""
    is_one_text = len(span.children) == 1 and span.children[0].kind == Kind.TEXT
    return is_one_text and not span.dropped and not span.has("style") and _names_no_role(span.get("class"))


@lru_cache(maxsize=1024)
def _names_no_role(classes: str) -> bool:
    return not (GUTTER.search(classes) or CHROME.search(classes) or LINE.search(classes))


class _Lines:
    """Joins code whose lines end in newlines, <br>, elements, or several of these at once."""

    def __init__(self, by_breaks: bool) -> None:
        self._by_breaks = by_breaks
        self._parts: list[str] = []
        self._line_ended = False  # by an element, so that a newline right after it is the same line end

    def text(self) -> str:
        text = INVISIBLE.sub("", "".join(self._parts)).replace("\xa0", " ").rstrip()
        return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]

    def _write_source(self, text: str) -> None:
        if self._by_breaks:
            text = SOURCE_LINE_END.sub("" if self._at_line_start() else " ", text.rstrip("\n"))
        if text:
            self._write(text)

    def _write(self, text: str) -> None:
        if self._line_ended and not text.startswith("\n"):
            self._parts.append("\n")
        self._line_ended = False
        self._parts.append(text)

    def add_line(self, node: Node) -> None:
        if self._line_ended or (self._parts and not self._parts[-1].endswith("\n")):
            self._write("\n")
        before = len(self._parts)
        self._add_content(node)
        self._line_ended |= len(self._parts) == before or not self._parts[-1].endswith("\n")

    def _add_content(self, node: Node) -> None:
        if node.text:
            self._write(node.text)
        # Outside <pre>, the white space between line elements only indents the page's source.
        by_lines = any(child.kind >= Kind.BLOCK for child in node.children)
        for child in node.children:
            kind = child.kind
            if kind == Kind.TEXT:
                if child.chars or not by_lines:
                    self._write_source(child.text)
            elif kind == Kind.SPAN and _is_token(child):
                self._write_source(child.children[0].text)
            elif kind == Kind.BREAK:
                self._write("\n")
            elif (
                child.dropped or is_gutter(child) or (kind != Kind.CODE and (is_chrome(child) or _is_title_bar(child)))
            ):
                continue
            elif kind >= Kind.BLOCK or (
                kind != Kind.CODE and LINE.search(child.get("class")) and self._at_line_start()
            ):
                self.add_line(child)
            else:
                self._add_content(child)

    def _at_line_start(self) -> bool:
        return self._line_ended or not self._parts or self._parts[-1].endswith("\n")
