"""The pages of one group, indexed by their text nodes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lxml import etree

from ccrawl_assets.fields.runtime import UNSEEN

MAX_PAGES = 16  # of the unlabelled ones; more change little and cost time
MAX_LABEL_CHARS = 50


@dataclass(frozen=True, eq=False)
class TextNode:
    parent: Any
    owner: Any  # whose text or tail it is
    is_tail: bool
    text: str
    source: str
    position: int


class SamplePage:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.texts: list[TextNode] = []
        for event, node in etree.iterwalk(root, ("start", "end", "comment", "pi")):
            is_tail = event != "start"
            source, parent = (node.tail, node.getparent()) if is_tail else (node.text, node)
            if source and parent is not None and parent.tag not in UNSEEN and (text := " ".join(source.split())):
                self.texts.append(TextNode(parent, node, is_tail, text, source, len(self.texts)))
        self._by_owner = {(text.owner, text.is_tail): text for text in self.texts}
        self._anchors: dict[str, list[Any]] = {}

    def anchors(self, xpath: str) -> list[Any]:
        """Many candidates start from the same search of the whole page."""
        if xpath not in self._anchors:
            self._anchors[xpath] = self.root.xpath(xpath)
        return self._anchors[xpath]

    def first_text(self, node: Any) -> TextNode | None:
        """Of an element or of a text that XPath found."""
        if not etree.iselement(node):
            return self._by_owner.get((node.getparent(), node.is_tail))
        return next(filter(None, map(self.first_text, node.xpath("descendant::text()"))), None)

    def before(self, text: TextNode) -> str:
        """The nearest earlier text that has a letter."""
        earlier = reversed(self.texts[max(0, text.position - 4) : text.position])
        return next((other.text for other in earlier if any(map(str.isalpha, other.text))), "")

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(text.text for text in self.texts)


class Sample:
    def __init__(self, roots: list[Any]) -> None:
        self.pages = [SamplePage(root) for root in roots]
        self._pages_with = Counter(text for page in self.pages for text in page.counts)

    def constancy(self, text: str) -> float:
        """The share of the other pages that have this text too."""
        return (
            (self._pages_with[text] - 1) / (len(self.pages) - 1) if len(self.pages) > 1 else float(text.endswith(":"))
        )

    def is_label(self, text: str) -> bool:
        is_template = self.constancy(text) >= 0.3 or text.endswith((":", "："))
        return is_template and len(text) <= MAX_LABEL_CHARS and any(map(str.isalpha, text))
