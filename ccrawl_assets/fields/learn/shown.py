"""The texts that a page shows, each with the labels, class names and link targets that may name it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ccrawl_assets.fields.amounts import CURRENCY
from ccrawl_assets.fields.forms import FORMS, form_of
from ccrawl_assets.fields.learn.paths import LINK_KIND
from ccrawl_assets.fields.learn.regions import is_link
from ccrawl_assets.fields.learn.sample import COLONS, MAX_LABEL_CHARS, Sample, SamplePage, TextNode
from ccrawl_assets.fields.learn.spot import Name, Spot
from ccrawl_assets.fields.runtime import visible_text

MAX_VALUE_CHARS = 2000
MAX_LIST_ITEMS = 40
MAX_TEXTS = 5000
MARKED_LEVELS = 3
INLINE_LABEL = re.compile(r"([^\W\d][^:：|]{1,40}?)(?: ?: | ?：|:(?=[^\W\d]{2}|[$€£]))\s*(.+)")
SECOND_LABEL = re.compile(r"\s+[|·•/–-]\s+(?=[^\W\d][^:|]{1,25}:)|[,;]?\s+(?=[A-Z][a-z]+\.?: )")
STRUCK = re.compile(r"(?i)strik|crossed|line-through|(?<![a-z])(?:old|was)")
PRICE_PIECE = re.compile(rf"{CURRENCY}|(?:{CURRENCY} ?)?\d[\d.,'’ ]*")
DIGITS = re.compile(r"\d+")
WORDY = re.compile(r"[^\W_]")
BRACKETS = ("(", "（")
LABEL_TAGS = ("th", "dt", "label")
JOINERS = ("and", "&")


class ShownItem(NamedTuple):
    """A text with a letter or digit, and what lies between it and the one before."""

    node: TextNode
    shared_depth: int
    starts_line: bool
    follows_colon: bool


class Shown:
    def __init__(self, sample: Sample, page: SamplePage) -> None:
        self._sample, self._page, self._items = sample, page, list(islice(_items(page), MAX_TEXTS))
        self._markup, self._marks, self._headings = cache(_markup), cache(_marks), cache(self._column_headings)

    def spots(self) -> Iterator[Spot]:
        for index, item in enumerate(self._items):
            node = item.node
            if len(node.text) > MAX_VALUE_CHARS or node.text.endswith(COLONS) or node.parent.tag in ("option", "title"):
                continue
            if node.parent.tag in LABEL_TAGS and self._sample.constancy(node.text) == 1:
                continue
            place = f"{self._markup(node.parent)} {node.is_tail}"
            labels, marks = list(self._labels(index)), self._marks(node.parent)
            is_struck, run = _is_struck(node.parent), self._run_from(index)
            values = tuple(self._whole_price(text) or text.text.lstrip(":：>›» ") for text in run)
            label = max(labels, key=lambda name: name.weight, default=None)
            inline = [found for part in SECOND_LABEL.split(values[0]) if (found := INLINE_LABEL.fullmatch(part))]
            for found in inline:
                own = Name(found[1], 1.0, "label")
                yield Spot((found[2],), f"{place} {found[1]}", [own, *marks], (node,), own, is_struck)
            yield Spot(values, place, [*labels, *marks], run, label, is_struck)

    def _labels(self, index: int) -> Iterator[Name]:
        """A label belongs to the neighbour with which it shares the smaller element, or else to the next."""
        items, item = self._items, self._items[index]
        before = items[index - 1]
        if index and (
            self._sample.stands_as_label(before.node)
            or (item.follows_colon and len(before.node.text) <= MAX_LABEL_CHARS)
        ):
            is_attached = item.shared_depth >= before.shared_depth and not before.node.text.startswith(BRACKETS)
            is_marked = item.follows_colon or (is_attached and before.node.parent.tag in LABEL_TAGS)
            weight = 1.0 if is_marked else 0.35 if not is_attached or is_link(before.node) else 0.85
            yield Name(before.node.text, weight, "label")
            if not before.starts_line and index > 1 and not before.follows_colon:  # a label in several pieces
                whole = f"{items[index - 2].node.text} {before.node.text}"
                if self._sample.constancy(items[index - 2].node.text) > 0.3 and len(whole) <= MAX_LABEL_CHARS:
                    yield Name(whole, 0.99 * max(weight, 0.85 * item.starts_line), "label")
        for after in items[index + 1 : index + 2]:
            is_attached = all(after.shared_depth > other.shared_depth for other in items[index : index + 3 : 2])
            text = after.node.text
            if (
                (is_attached or text.startswith(BRACKETS))
                and self._sample.stands_as_label(after.node)
                and not text.endswith(COLONS)
            ):
                yield Name(text, 0.8, "label")
        cell = next((element for element in islice(_outwards(item.node.parent), 3) if element.tag == "td"), None)
        if cell is not None and (heading := self._headings(cell.getparent()).get(cell)):
            yield Name(heading, 0.9, "label")

    def _column_headings(self, row: Any) -> dict[Any, str]:
        """For the first row under a row of labels."""
        cells, above = list(row.iterchildren("td", "th")), next(row.itersiblings("tr", preceding=True), None)
        if above is None and (head := next(row.getparent().itersiblings("thead", preceding=True), None)) is not None:
            above = head.find("tr")
        heads = list(above.iterchildren("td", "th")) if above is not None else []
        if len(heads) != len(cells) or len(cells) < 2 or any(len(head) > 3 for head in heads):
            return {}
        texts = [visible_text(head) for head in heads]
        are_labels = all(not text or self._sample.is_label(text) for text in texts)
        is_row_of_its_own = heads[-1].tag == "th" or not self._sample.is_label(visible_text(cells[0]))
        return dict(zip(cells, texts, strict=True)) if are_labels and is_row_of_its_own else {}

    def _run_from(self, index: int) -> tuple[TextNode, ...]:
        first = self._items[index]
        run, depth = [first.node], None
        for item in self._items[index + 1 : index + MAX_LIST_ITEMS]:
            text = item.node.text
            if text in JOINERS or (text.startswith(BRACKETS) and not item.starts_line):
                continue
            is_alike = self._markup(item.node.parent) == self._markup(first.node.parent)
            is_inside = item.shared_depth >= first.shared_depth and depth in (None, item.shared_depth)
            if not (is_alike and is_inside) or text.endswith(COLONS) or INLINE_LABEL.fullmatch(text):
                break
            if _folder(item.node.parent) != _folder(first.node.parent) or form_of(text) != form_of(first.node.text):
                break
            run, depth = [*run, item.node], item.shared_depth
        return tuple(run)

    def _whole_price(self, text: TextNode) -> str:
        """Where the currency or the cents have an element of their own."""
        if len(text.text) > 15 or not PRICE_PIECE.fullmatch(text.text):
            return ""
        wholes = (visible_text(element) for element in islice(_outwards(text.parent), 2) if 0 < len(element) < 5)
        return next((whole for whole in wholes if len(whole) < 25 and FORMS["price"].fullmatch(whole)), "")


def _items(page: SamplePage) -> Iterator[ShownItem]:
    shared, starts_line, follows_colon = 0, True, False
    for node in page.texts:
        shared, starts_line = min(shared, node.shared_depth), starts_line or node.starts_line
        if WORDY.search(node.text) or PRICE_PIECE.match(node.text):
            yield ShownItem(node, shared, starts_line, follows_colon or node.text.startswith(COLONS))
            shared, starts_line, follows_colon = 1 << 30, False, False
        follows_colon |= node.text.endswith(COLONS)


def _outwards(element: Any) -> Iterator[Any]:
    yield element
    yield from element.iterancestors()


def _markup(element: Any) -> str:
    marks = ((outer.tag, outer.get("class") or outer.get("id") or "") for outer in islice(_outwards(element), 3))
    return " ".join(f"{tag}.{DIGITS.sub('', mark)}" for tag, mark in marks)


def _folder(element: Any) -> str:
    found = LINK_KIND.match(element.get("href") or "")
    return found[1] or found[2] if found else ""


def _marks(element: Any) -> list[Name]:
    marks = []
    for level, outer in enumerate(islice(_outwards(element), MARKED_LEVELS)):
        named = " ".join(filter(None, (outer.get(key) for key in ("id", "class", "data-testid", "data-field", "rel"))))
        weight = 0.65 - 0.13 * level - 0.1 * (len(outer) > 3)
        marks += [Name(mark, weight, "class name") for mark in named.split()[:8]]
        if outer.tag == "a":  # its folders and parameters say what it leads to, and the rest says which one
            steps = re.findall(
                r"(?<!/)/?\b([A-Za-z_-]{3,20})(?=/|=|\.(?:php|aspx?|jsp|cfm)|:(?!/))", outer.get("href", "")[:200]
            )
            marks += [Name(step, 0.55, "link target") for step in steps[:8]]
    return marks


def _is_struck(element: Any) -> bool:
    return any(
        outer.tag in ("del", "s", "strike") or STRUCK.search(f"{outer.get('class', '')} {outer.get('style', '')}")
        for outer in islice(_outwards(element), 2)
    )
