"""A page as numbered items, and RWDE's simplified, mapped and extracted views of it."""

import copy
import html
import re
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from ccrawl_assets.fields.runtime import BLOCKS, UNSEEN, node_values, selected, visible_text

ITEM_ID = "_item_id"
MAX_ITEM_CHARS = 500
MAX_LABEL_CHARS = 60
MAX_LINKS = 3
ITEM_BLOCKS = BLOCKS - {"br"}
# For the elements that cannot stand in a flat list.
FLAT_TAGS = dict.fromkeys(("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "option"), "div")
FLAT_TAGS |= {"html": "p", "head": "p", "body": "p", "title": "h1"}
LINK_FORMS = {"a": '<a href="{}"></a>', "img": '<img src="{}">'}
LITERAL = re.compile(r"""normalize-space\(\)\s*[=,]\s*(?:"([^"]+)"|'([^']+)')""")
XML_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class ViewItem:
    """A run of inline content: the text after the block `after`, or at the start of `parent`, and `elements`."""

    parent: Any
    after: Any = None
    elements: list[Any] = field(default_factory=list)

    @property
    def leading_text(self) -> str:
        return (self.parent.text if self.after is None else self.after.tail) or ""

    @property
    def text(self) -> str:
        holder = etree.Element("p")
        holder.extend(map(copy.deepcopy, self.elements))
        inner = visible_text(holder)
        is_spaced = bool(self.elements) and (
            self.elements[0].tag == "br" or (self.elements[0].text or "")[:1].isspace()
        )
        return " ".join(f"{self.leading_text}{' ' * is_spaced}{inner}".split())

    def addresses(self) -> list[tuple[str, str]]:
        found = (
            (node.tag, node.get("href" if node.tag == "a" else "src"))
            for top in self.elements
            for node in top.iter("a", "img")
        )
        return [
            (tag, address) for tag, address in found if address and not address.startswith(("data:", "javascript:"))
        ]


class Views:
    def __init__(self, root: Any) -> None:
        self._root = root
        runs = _runs(root)
        self.items = dict(enumerate((item for item in runs if item.text or item.addresses()), 1))
        self.texts = {number: item.text for number, item in self.items.items()}
        self._owners: dict[tuple[Any, bool], int] = {}  # by element, and whether its tail is meant
        for number, item in self.items.items():
            self._owners[(item.parent, False) if item.after is None else (item.after, True)] = number
            self._owners |= {
                (node, is_tail): number for top in item.elements for node in top.iter() for is_tail in (False, True)
            }

    def simplified(self) -> str:
        lines = (_simplified_item(number, item, self.texts[number]) for number, item in self.items.items())
        return '<html><head><meta charset="utf-8"></head><body>\n' + "\n".join(lines) + "\n</body></html>\n"

    def _mapped_tree(self) -> Any:
        root = copy.deepcopy(self._root)
        twin = dict(zip(self._root.iter(), root.iter(), strict=True))
        for number, item in self.items.items():
            parent = twin[item.parent]
            if item.after is None and len(item.elements) == len(item.parent):
                parent.set(ITEM_ID, str(number))
                continue
            # Text beside blocks has no element of its own to carry the id.
            wrapper = etree.Element("span", {ITEM_ID: str(number)})
            wrapper.text = XML_FORBIDDEN.sub("", item.leading_text)
            if item.after is None:
                parent.text = None
                parent.insert(0, wrapper)
            else:
                twin[item.after].tail = None
                twin[item.after].addnext(wrapper)
            wrapper.extend(twin[element] for element in item.elements)
        return root

    def mapped(self) -> str:
        return _serialised(self._mapped_tree())

    def extracted(self, numbers: set[int]) -> str:
        root, wanted = self._mapped_tree(), set(map(str, numbers))
        chosen = {element for element in root.iterfind(f".//*[@{ITEM_ID}]") if element.get(ITEM_ID) in wanted}
        ancestors = {ancestor for element in chosen for ancestor in element.iterancestors()} | {root}
        for ancestor in ancestors:
            ancestor[:] = [child for child in ancestor if child in chosen or child in ancestors]
        etree.strip_elements(root, *UNSEEN, with_tail=False)
        return _serialised(root)

    def answer_items(self, locator: dict[str, Any]) -> list[int]:
        numbers: list[int] = []
        for selector in locator["selectors"]:
            nodes = [node for node in selected(self._root, selector) if node_values(node, selector)]
            for node in nodes:
                if etree.iselement(node):
                    places = [
                        (inner, is_tail)
                        for inner in node.iter()
                        for is_tail in (False, True)
                        if not (is_tail and inner is node)
                    ]
                else:
                    places = [(node.getparent(), node.is_tail)] if hasattr(node, "getparent") else []
                numbers += [self._owners[place] for place in places if place in self._owners]
            if nodes and locator.get("combine") == "first":
                break
        return sorted(set(numbers))

    def support_items(self, locators: list[dict[str, Any]], answers: set[int]) -> list[int]:
        """The labels that the locators name, and the short item before each answer."""
        xpaths = (selector["xpath"] for locator in locators for selector in locator["selectors"])
        labels = {"".join(found) for xpath in xpaths for found in LITERAL.findall(xpath)}
        short = ((number, text) for number, text in self.texts.items() if 0 < len(text) <= MAX_LABEL_CHARS)
        return [number for number, text in short if number not in answers and (text in labels or number + 1 in answers)]


def _simplified_item(number: int, item: ViewItem, text: str) -> str:
    tag = FLAT_TAGS.get(item.parent.tag, item.parent.tag if item.parent.tag in ITEM_BLOCKS else "p")
    names = [name for name in ("id", "class", "itemprop") if item.parent.get(name)]
    marks = "".join(f' {name}="{html.escape(item.parent.get(name)[:100])}"' for name in names)
    links = "".join(LINK_FORMS[kind].format(html.escape(to[:200])) for kind, to in item.addresses()[:MAX_LINKS])
    return f'<{tag} {ITEM_ID}="{number}"{marks}>{html.escape(text[:MAX_ITEM_CHARS], False)}{links}</{tag}>'


def _runs(root: Any) -> list[ViewItem]:
    holders = set()  # the elements that are blocks or have one inside
    for block in root.iter(*ITEM_BLOCKS):
        while block is not None and block not in holders:
            holders.add(block)
            block = block.getparent()
    runs, pending = [], [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ViewItem):
            runs.append(node)
        elif node.tag not in UNSEEN:
            parts = [ViewItem(node)]
            for child in node:
                if child in holders:
                    parts += [child, ViewItem(node, child)]
                else:
                    parts[-1].elements.append(child)
            pending += reversed(parts)
    return runs


def _serialised(root: Any) -> str:
    # The byte order mark outranks whatever charset the page declares.
    return "\ufeff" + etree.tostring(root, method="html", encoding="unicode")
