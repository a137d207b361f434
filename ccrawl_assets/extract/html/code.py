"""Recognises code blocks in highlighters' markup and recovers their text and language."""

import re
from functools import lru_cache

from ccrawl_assets.extract.html.node import Kind, Node, leaf
from ccrawl_assets.extract.html.tables import rows_of

GUTTER = re.compile(
    r"line-?_?n(?:o|um|r)|gutter|blob-num|ln-n|crayon-num|-nums\b|\bnumber-line|\b(?:ln|lnt|gl|lnum|line-count)\b", re.I
)
LINE = re.compile(r"(?:^|\s)(?:line|[\w-]*[-_]line|codeline\w*)(?:\s|$)", re.I)
EDITOR = re.compile(r"\b(?:CodeMirror-code|cm-content|view-lines|w3-code|crayon-pre|react-code-lines)\b")
CHROME = re.compile(r"copy(?!right)|clipboard|toolbar", re.I)
NAMED_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang[-:]|highlight-source-|highlight-text-|brush:\s*|mw-highlight-lang-|src-)([\w+#.-]+)"
    r"|(?:^|\s)highlight-([\w+#]+) notranslate",
    re.I,
)
LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,24}")
NO_LANGUAGE = frozenset("none default text plain plaintext txt nohighlight undefined auto".split())  # noqa: SIM905
KNOWN_LANGUAGE = re.compile(
    r"(?:highlight-)?(bash|c|c\+\+|c#|clojure|cmake|console|cpp|cs|csharp|css|dart|diff|dockerfile|elixir|erlang|go|"
    r"graphql|groovy|haskell|html|ini|java|javascript|js|json|jsx|julia|kotlin|latex|lisp|lua|makefile|markdown|"
    r"matlab|nginx|objectivec|ocaml|perl|php|powershell|py|pycon|python3?|r|rb|ruby|rust|scala|scss|sh|shell|sql|"
    r"swift|toml|ts|tsx|typescript|vim|xml|yaml|yml|zsh)",
    re.I,
)
INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff]")
MAX_CHROME_CHARS = 40
LANGUAGE_LEVELS = 6


def as_block(node: Node, ancestors: list[Node]) -> Node | None:
    """The code block that `node` is, if it is one."""
    if node.kind == Kind.TABLE:
        parts = _code_cells(node)
    else:
        parts = [node] if node.kind == Kind.CODE_BLOCK or _is_unfenced_code(node) else []
    if not parts:
        return None
    lines = _Lines()
    for part in parts:
        lines.add_line(part)
    text = lines.text()
    if node.kind == Kind.CODE and "\n" not in text and not node.holds(Kind.BLOCK):
        return None  # a word in a sentence, with a stray <br> at its edge
    language = _language([*_leading_elements(parts[0]), node, *ancestors[: -LANGUAGE_LEVELS - 1 : -1]])
    block = leaf(Kind.CODE_BLOCK, text, {"class": node.get("class"), "data-lang": language})
    block.tag = "pre"
    return block


def _is_unfenced_code(node: Node) -> bool:
    if node.holds(Kind.CODE_BLOCK, Kind.HEADING, Kind.TABLE, Kind.LIST):
        return False
    style = node.get("style")
    if node.kind == Kind.CODE:
        several_lines = node.holds(Kind.BREAK, Kind.BLOCK) and not any(child.tag == "p" for child in node.children)
        styled = "pre" in style or "language-" in node.get("class") or "hljs" in node.get("class")
        return node.tag == "code" and (several_lines or (styled and "\n" in _raw_text(node).strip()))
    if node.kind != Kind.BLOCK:
        return False
    if EDITOR.search(node.get("class")) or ("pre" in style and re.search("mono|courier|consolas", style, re.I)):
        return True
    elements = [child for child in node.children if child.kind != Kind.TEXT]
    return len(elements) > 1 and all(LINE.search(child.get("class")) for child in elements)


def _raw_text(node: Node) -> str:
    return node.text + "".join(map(_raw_text, node.children))


def _code_cells(table: Node) -> list[Node]:
    """The code of a table that sets it beside line numbers."""
    rows = rows_of(table)
    if not rows or any(len(row) != 2 for row in rows):
        return []
    numbers, code = rows[0]
    if len(rows) == 1 and code.holds(Kind.CODE_BLOCK):
        is_listing = _only_numbers(numbers) and numbers.chars > 0 and code.chars > 0
    else:
        named = GUTTER.search(numbers.get("class")) and "code" in code.get("class").lower()
        is_listing = bool(named or numbers.has("data-line-number")) and all(_only_numbers(row[0]) for row in rows)
    return [row[1] for row in rows] if is_listing else []


def _only_numbers(node: Node) -> bool:
    return not node.plain_text().strip("0123456789 .:|")


def _is_gutter(node: Node) -> bool:
    named = GUTTER.search(node.get("class")) or "user-select" in node.get("style")
    return bool(named) and not node.holds(Kind.CODE) and node.kind != Kind.CODE and _only_numbers(node)


def _is_chrome(node: Node) -> bool:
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

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._line_ended = False  # by an element, so that a newline right after it is the same line end

    def text(self) -> str:
        text = INVISIBLE.sub("", "".join(self._parts)).replace("\xa0", " ").rstrip()
        return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]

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
                if child.text and (child.chars or not by_lines):
                    self._write(child.text)
            elif kind == Kind.SPAN and _is_token(child):
                self._write(child.children[0].text)
            elif kind == Kind.BREAK:
                self._write("\n")
            elif (
                child.dropped
                or _is_gutter(child)
                or (kind != Kind.CODE and (_is_chrome(child) or _is_title_bar(child)))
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


def _leading_elements(node: Node) -> list[Node]:
    """The element, and those inside it that wrap its <code> or most of its text, innermost first."""
    chain = [node]
    while len(chain) < LANGUAGE_LEVELS:
        wraps_code = (child for child in chain[0].children if child.holds(Kind.CODE) or child.kind == Kind.CODE)
        inner = next(wraps_code, None) or next(
            (child for child in chain[0].children if 2 * child.chars > node.chars), None
        )
        if inner is None or inner.kind < Kind.CODE:
            break
        chain.insert(0, inner)
    return chain


def _language(nodes: list[Node]) -> str:
    for node in nodes:
        if node.tag in ("body", "main", "article"):
            break
        classes = node.get("class")
        named = NAMED_LANGUAGE.search(classes)
        name = node.get("data-lang") or node.get("data-language") or (named and (named[1] or named[2])) or ""
        is_code = node.tag in ("pre", "code") or re.search("highlight|code|hljs", classes, re.I)
        if not is_code and not KNOWN_LANGUAGE.fullmatch(name):
            continue  # a page also says "lang-en"
        if not name:
            known = (KNOWN_LANGUAGE.fullmatch(word) for word in (*classes.split(), node.get("lang")))
            name = next((found[1] for found in known if found), "")
        if LANGUAGE_NAME.fullmatch(name):
            return "" if name.lower() in NO_LANGUAGE else name.lower()
    return ""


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
    elif _is_chrome(node) or _is_gutter(node):
        node.dropped = True
    elif node.chars <= 2 * MAX_CHROME_CHARS:
        for child in node.children:
            _drop_if_chrome(child, code)
