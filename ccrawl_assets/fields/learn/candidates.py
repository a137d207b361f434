"""Finds an example's value in its page, and proposes the selectors that would have found it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ccrawl_assets.fields.learn import paths
from ccrawl_assets.fields.learn.paths import Path
from ccrawl_assets.fields.learn.regions import Regions
from ccrawl_assets.fields.learn.sample import Sample, SamplePage, TextNode
from ccrawl_assets.fields.runtime import compiled, cut, item_schema, scalar, type_of, visible_text

JSON_LD = "/descendant::script[@type='application/ld+json']"
VALUE_ATTRIBUTES = ("content", "href", "src", "datetime", "title", "alt", "value")
MAX_PLACES = 6  # in one page, for one value and one kind of place
MAX_JSON_DEPTH = 6
SPLITTERS = (",", ";", "|", "/", "·", "、")
CUT_COST, MENU_COST = 1.0, 8.0
MAX_ANCHORS = 20  # from more, one search of the whole page is quicker
MAX_NODES = 200

Rules = tuple[tuple[str, str], ...]


class ValueReading(NamedTuple):
    """How a field's texts become values."""

    kind: str
    is_list: bool
    decimal_mark: str

    @classmethod
    def of(cls, schema: dict[str, Any], decimal_mark: str) -> "ValueReading":
        return cls(type_of(item_schema(schema)), type_of(schema) == "array", decimal_mark)

    def one(self, text: str) -> Any:
        return scalar(text, self.kind, self.decimal_mark)

    def all(self, texts: Iterable[str]) -> list[Any]:
        values = (value for value in map(self.one, texts) if value is not None)
        return list(dict.fromkeys(values) if self.is_list else islice(values, 1))


class Candidate(NamedTuple):
    path: Path
    extras: tuple[tuple[str, Any], ...] = ()  # the selector's other keys
    takes_first: bool = False  # only the first node counts, whatever it holds

    @property
    def key(self) -> tuple[Any, ...]:
        return self.path.xpath, self.extras

    def selector(self) -> dict[str, Any]:
        extras = {name: list(value) if isinstance(value, tuple) else value for name, value in self.extras}
        xpath = f"({self.path.xpath})[1]" if self.takes_first else self.path.xpath
        return {"xpath": xpath, "value_mode": "text", "attribute": None} | extras

    def for_one_value(self) -> "Candidate":
        """One that cuts a text or reads JSON searches among its nodes by design."""
        return self._replace(takes_first={name for name, _ in self.extras} <= {"value_mode", "attribute"})

    def found_in(self, page: SamplePage) -> tuple[list[tuple[Any, str]], list[Any]]:
        """Each value with its node, and the nodes that `takes_first` passes over."""
        anchors = page.anchors(self.path.anchor)
        if self.path.rest and len(anchors) > MAX_ANCHORS:
            nodes = page.anchors(self.path.xpath)
        elif self.path.rest:
            nodes = [node for anchor in anchors for node in compiled(self.path.rest)(anchor)]
        else:
            nodes = anchors
        taken = nodes[: 1 if self.takes_first else MAX_NODES]
        return [(node, value) for node in taken for value in page.values(node, self.extras)], nodes[
            1:MAX_NODES
        ] * self.takes_first


def json_ld_leaves(page: SamplePage) -> Iterator[tuple[tuple[str, ...], str]]:
    def leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
        if isinstance(value, list):
            yield from (leaf for item in value for leaf in leaves(item, path))
        elif isinstance(value, dict) and len(path) < MAX_JSON_DEPTH:
            yield from (
                leaf for key, item in value.items() for leaf in leaves(item, path if key == "@graph" else (*path, key))
            )
        elif path and isinstance(value, str | int | float):
            yield path, " ".join((value if isinstance(value, str) else json.dumps(value)).split())

    for script in page.anchors(JSON_LD):
        try:
            yield from list(leaves(json.loads(script.text or "", strict=False), ()))
        except (ValueError, RecursionError):
            continue


def _cuts(text: str, value: str, is_list: bool) -> Iterator[Rules]:
    """Rules that take `value` out of `text`, with short markers and long ones."""
    before, _, after = text.partition(value)
    if before[-1:].isalnum() or after[:1].isalnum():
        return
    heads = {
        found[0] for pattern in (r"\W+$", r"[^\w\s]\s*$", r"\w+\W*$") if (found := re.search(pattern, before[-40:]))
    }
    tails = {found[0] for pattern in (r"\W+", r"\s*[^\w\s]", r"\W*\w+") if (found := re.match(pattern, after))}
    starts: list[Rules] = [((rule, marker),) for marker in sorted(heads) for rule in ("after", "after_last")] or [()]
    ends: list[Rules] = [((rule, marker),) for marker in sorted(tails) for rule in ("before", "before_last")] or [()]
    options = [start + end for start in starts for end in ends]
    if is_list:
        label = (("after", ":"),) if ":" in before else ()
        options += [(*label, ("split", splitter)) for splitter in SPLITTERS if splitter in text]
    yield from (option for option in options if value in cut(text, dict(option)))


class Proposer:
    def __init__(
        self,
        sample: Sample,
        page: SamplePage,
        regions: Regions,
        reading: ValueReading,
        texts: Sequence[TextNode] | None,
    ) -> None:
        """`texts` are where a guess saw the value, and none if it was declared. An example's may be anywhere."""
        self._sample, self._page, self._regions, self._reading = sample, page, regions, reading
        self._texts, self._may_be_declared = texts or page.texts, not texts

    def _equals(self, text: str, value: Any) -> bool:
        return text == value if isinstance(value, str) else len(text) < 60 and self._reading.one(text) == value

    def _begins(self, text: str, value: Any) -> bool:
        if not self._may_be_declared:  # a guess knows where its value starts
            return not self._equals(text, value)
        if isinstance(value, str):
            return text != value and value.startswith(text)
        # The cents may have an element of their own.
        return len(text) < 20 and value != int(value) and re.sub(r"\D", "", text) == str(abs(int(value)))

    def _placed(self, text: TextNode, found: Iterable[Path], extras: Rules = ()) -> Iterator[Candidate]:
        cost = MENU_COST * self._regions.is_menu(text)
        return (Candidate(path.then("", cost), extras) for path in found)

    def whole(self, value: Any) -> Iterator[Candidate]:
        """Where a text node, an element, an attribute or JSON-LD holds just the value."""
        page = self._page
        holders = (text for text in self._texts if self._equals(text.text, value))
        for text in sorted(islice(holders, 10 * MAX_PLACES), key=self._regions.is_menu)[:MAX_PLACES]:
            yield from self._placed(text, self._to(text))
        for text in islice((text for text in self._texts if self._begins(text.text, value)), 5 * MAX_PLACES):
            for element in islice((text.parent, *text.parent.iterancestors()), 3):
                if self._equals(visible_text(element), value):
                    found = (*paths.to_element(element), *paths.from_labels(self._sample, page, text, element))
                    yield from self._placed(text, found)
                    break
        if self._may_be_declared:
            yield from self._declared(value)

    def _declared(self, value: Any) -> Iterator[Candidate]:
        page = self._page
        holders = (
            (element, name)
            for element in page.root.iter("*")
            for name, held in element.items()
            if (name in VALUE_ATTRIBUTES or name.startswith("data-")) and self._equals(" ".join(held.split()), value)
        )
        for element, name in islice(holders, MAX_PLACES):
            inner = page.first_text(element)
            found = (
                *paths.to_element(element),
                *(paths.from_labels(self._sample, page, inner, element) if inner else ()),
            )
            yield from (
                Candidate(path.then("", 0.3), (("value_mode", "attribute"), ("attribute", name))) for path in found
            )
        for keys, text_value in json_ld_leaves(page):
            if self._equals(text_value, value):
                yield Candidate(Path(JSON_LD, "", 0.2), (("json_path", keys),))

    def partial(self, value: Any) -> Iterator[Candidate]:
        """Where the value is part of a text node."""
        written = str(value).removesuffix(".0") if not isinstance(value, str) else value
        holders = (text for text in self._texts if written in text.text and written != text.text)
        for text in sorted(holders, key=lambda text: len(text.text))[:3]:
            cheapest = sorted(self._to(text), key=lambda path: path.cost)[:25]
            for rules in _cuts(text.text, written, self._reading.is_list):
                cost = CUT_COST + sum(0.01 * len(marker) + 0.05 * rule.endswith("last") for rule, marker in rules)
                yield from self._placed(text, (path.then("", cost) for path in cheapest), rules)

    def _to(self, text: TextNode) -> Iterator[Path]:
        if visible_text(text.parent) == text.text:
            yield from paths.to_element(text.parent)
            yield from paths.from_labels(self._sample, self._page, text, text.parent)
        yield from paths.to_text(self._sample, self._page, text)
        yield from paths.to_figures(self._sample, self._page, text)
