"""The language that a page gives for a code block."""

import re

from ccrawl_assets.extractors.html.node import NodeView
from ccrawl_assets.extractors.html.tags import Kind

NAMED_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang[-:]|highlight-source-|highlight-text-|brush:\s*|mw-highlight-lang-|src-|geshifilter-)([\w+#.-]+)"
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
LANGUAGE_ATTRIBUTES = ("data-lang", "data-language", "data-enlighter-language", "data-tagsearch-lang")
LANGUAGE_LEVELS = 6
MAX_LABEL_CHARS = 40


def language_of(block: NodeView) -> str:
    code = block.parts[0]
    nodes, outer = _leading_elements(code), code.parent
    for _ in range(LANGUAGE_LEVELS + 1):
        if outer is not None:
            nodes, outer = [*nodes, outer], outer.parent
    return _language(nodes) or ("" if block.label in NO_LANGUAGE else block.label)


def _leading_elements(node: NodeView) -> list[NodeView]:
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


def _language(nodes: list[NodeView]) -> str:
    for node in nodes:
        if node.tag in ("body", "main", "article"):
            break
        if node.parts and (name := language_of(node)):  # a block within the block
            return name
        classes = f"{node.get('class')} {node.get('data-syntaxhighlighter-params')}"
        named = NAMED_LANGUAGE.search(classes)
        name = next(filter(None, map(node.get, LANGUAGE_ATTRIBUTES)), "") or (named and (named[1] or named[2])) or ""
        is_code = node.tag in ("pre", "code") or re.search("highlight|code|hljs", classes, re.I)
        if not is_code and not KNOWN_LANGUAGE.fullmatch(name) and not _wraps_only_code(node, name):
            continue  # a page also says "lang-en"
        if not name:
            known = (KNOWN_LANGUAGE.fullmatch(word) for word in (*classes.split(), node.get("lang")))
            name = next((found[1] for found in known if found), "")
        if LANGUAGE_NAME.fullmatch(name):
            return "" if name.lower() in NO_LANGUAGE else name.lower()
    return ""


def _wraps_only_code(node: NodeView, name: str) -> bool:
    """Then `language-vue` names no human language."""
    if len(name) < 3 or "-" in name:
        return False
    return node.chars - sum(block.chars for block in node.outermost(Kind.CODE_BLOCK)) <= MAX_LABEL_CHARS
