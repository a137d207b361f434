"""The pages of one group, indexed by their text nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from lxml import etree

from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.runtime import BLOCKS, UNSEEN, compiled, node_values

MAX_PAGES = 16  # of the unlabelled ones; more change little and cost time
MAX_LABEL_CHARS = 50
LABEL_ENDING = " :：()ens"  # with the letters of common plurals
ROW_CELLS = ("th", "td", "dt")
COLONS = (":", "：")


def heads_a_row(text: "TextNode") -> bool:
    """By its colon, or as a term or the first of a row's two cells."""
    cell = next((one for one in (text.parent, text.parent.getparent()) if getattr(one, "tag", "") in ROW_CELLS), None)
    is_first_of_two = cell is not None and cell.getprevious() is None and len(cell.getparent()) == 2
    return text.text.endswith(COLONS) or is_first_of_two or (cell is not None and cell.tag == "dt")


def label_key(text: str) -> str:
    """The same for `Author:`, `Authors:` and `AUTHOR(S)`."""
    return text.lower().rstrip(LABEL_ENDING) or text


@dataclass(eq=False, slots=True)
class TextNode:
    parent: Any
    owner: Any  # whose text or tail it is
    is_tail: bool
    text: str
    source: str
    position: int
    shared_depth: int  # of the innermost element that holds it and the text before it
    starts_line: bool


def _values(node: Any, selector_keys: tuple[tuple[str, Any], ...]) -> list[str]:
    return node_values(node, dict(selector_keys))


def _texts_in(root: Any) -> list[TextNode]:
    texts: list[TextNode] = []
    depth, shared, starts_line = 0, 0, True
    for event, node in etree.iterwalk(root, ("start", "end", "comment", "pi")):
        is_tail = event != "start"
        depth += -1 if event == "end" else not is_tail
        shared, starts_line = min(shared, depth), starts_line or node.tag in BLOCKS
        if (source := node.tail if is_tail else node.text) and not source.isspace():
            parent = node.getparent() if is_tail else node
            if parent is not None and parent.tag not in UNSEEN:
                text = " ".join(source.split())
                texts.append(TextNode(parent, node, is_tail, text, source, len(texts), shared, starts_line))
                shared, starts_line = depth, False
    return texts


class SamplePage:
    def __init__(self, page: HtmlPage) -> None:
        self.html, self.root = page.text, page.root()
        self.texts = _texts_in(self.root)
        self._by_owner = {(text.owner, text.is_tail): text for text in self.texts}
        self._anchors: dict[str, list[Any]] = {}
        # Thousands of candidates end at the same few nodes.
        self.values, self.first_text, self.before = cache(_values), cache(self._first_text), cache(self._before)

    def anchors(self, xpath: str) -> list[Any]:
        """Many candidates start from the same search of the whole page."""
        if xpath not in self._anchors:
            self._anchors[xpath] = compiled(xpath)(self.root)
        return self._anchors[xpath]

    def text_at(self, node: Any) -> TextNode | None:
        """A text that XPath found, or an element's first."""
        return self.first_text(node) if etree.iselement(node) else self._by_owner.get((node.getparent(), node.is_tail))

    def _first_text(self, element: Any) -> TextNode | None:
        return next(filter(None, map(self.text_at, compiled("descendant::text()")(element))), None)

    def _before(self, text: TextNode) -> TextNode | None:
        """The nearest earlier text that has a letter."""
        earlier = reversed(self.texts[max(0, text.position - 4) : text.position])
        return next((other for other in earlier if any(map(str.isalpha, other.text))), None)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(text.text for text in self.texts)


class Sample:
    def __init__(self, pages: Iterable[HtmlPage]) -> None:
        self.pages = [SamplePage(page) for page in pages]
        self._pages_with = Counter(text for page in self.pages for text in page.counts)

    @cached_property
    def _short_texts(self) -> dict[tuple[str, str], dict[str, TextNode]]:
        found: dict[tuple[str, str], dict[str, TextNode]] = defaultdict(dict)
        for text in {(t.parent.tag, t.text): t for page in self.pages for t in page.texts}.values():
            if len(text.text) <= MAX_LABEL_CHARS:
                found[text.parent.tag, label_key(text.text)][text.text] = text
        return found

    def other_spellings(self, label: TextNode) -> list[TextNode]:
        """Those that take a label's place on other pages, as a plural does."""
        alike = self._short_texts[label.parent.tag, label_key(label.text)]
        pages = [page for page in self.pages if label.text in page.counts]
        return [text for spelling, text in sorted(alike.items()) if not any(spelling in page.counts for page in pages)]

    def constancy(self, text: str) -> float:
        """The share of the other pages that have this text too."""
        return (
            (self._pages_with[text] - 1) / (len(self.pages) - 1) if len(self.pages) > 1 else float(text.endswith(":"))
        )

    def is_label(self, text: str) -> bool:
        is_template = self.constancy(text) >= 0.3 or text.endswith(COLONS)
        return is_template and len(text) <= MAX_LABEL_CHARS and any(map(str.isalpha, text))

    @cached_property
    def _pages_with_node(self) -> Counter[tuple[str, str]]:
        return Counter(key for page in self.pages for key in {(t.parent.tag, t.text) for t in page.texts})

    def stands_as_label(self, text: TextNode) -> bool:
        """A page's own name is no label, even if the other pages link to it."""
        share = (self._pages_with_node[text.parent.tag, text.text] - 1) / max(len(self.pages) - 1, 1)
        return self.is_label(text.text) and (share >= 0.3 or text.text.endswith(COLONS))
