"""The many XPaths that lead to one node, each with a cost for how brittle it is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from ccrawl_assets.fields.learn.sample import Sample, SamplePage, TextNode, heads_a_row

NAME = re.compile(r"[A-Za-z_][\w.-]*", re.A)
SEMANTIC_ATTRIBUTES = ("itemprop", "property", "name", "rel", "data-testid", "data-test", "data-field")
GENERATED = re.compile(r"\d{4}")
LINK_KIND = re.compile(r"(?:https?://[^/]+)?(/[A-Za-z_-]{3,}/)|(mailto:|tel:)")
ANCHOR_LEVELS = 7
LABELS_BEFORE = 3
LABEL_REACH = 12
POSITION_COST = 1.0
FILLED = "[normalize-space()]"
FIGURES = "0123456789.,\xa0"
MAX_FORM_CHARS = 12


class Path(NamedTuple):
    anchor: str  # a search of the page, which finds elements
    rest: str  # from there
    cost: float

    @property
    def xpath(self) -> str:
        return f"{self.anchor}/{self.rest}" if self.rest else self.anchor

    def then(self, steps: str, cost: float = 0) -> "Path":
        return Path(
            self.anchor, f"{self.rest}/{steps}" if self.rest and steps else self.rest or steps, self.cost + cost
        )


def literal(text: str) -> str:
    if "'" not in text or '"' not in text:
        return f"'{text}'" if "'" not in text else f'"{text}"'
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


def xpath_text(text: TextNode) -> str:
    """As normalize-space gives it, which leaves no-break spaces alone."""
    return re.sub(r"[ \t\r\n]+", " ", text.source).strip(" ")


def _is_writable(text: str) -> bool:
    return text.replace("\xa0", " ").isprintable()


def _tag(element: Any) -> str:
    return element.tag if NAME.fullmatch(element.tag) else "*"


def _marks(element: Any) -> Iterator[tuple[str, float]]:
    """Predicates that may single an element out on other pages too."""
    for name in (*SEMANTIC_ATTRIBUTES, "id", "class"):
        value = element.get(name)
        if value and len(value) < 100 and _is_writable(value) and not GENERATED.search(value):
            yield f"[@{name}={literal(value)}]", {"id": 0.3, "class": 0.5}.get(name, 0.1)
    classes = (element.get("class") or "").split()
    for name in classes[:3] if len(classes) > 1 else ():
        if NAME.fullmatch(name):
            yield f"[@class][contains(concat(' ', @class, ' '), ' {name} ')]", 0.45
    if found := LINK_KIND.match(element.get("href") or ""):
        yield f"[contains(@href, '{found[1] or found[2]}')]", 0.6


def _position(element: Any) -> int:
    return 1 + sum(1 for _ in element.itersiblings(_tag(element), preceding=True))


def _descents(chain: list[Any]) -> Iterator[tuple[str, float]]:
    """Ways down through `chain`, from the parent of its first element."""
    if not chain:
        yield "", 0
        return
    tags, positions = [_tag(element) for element in chain], [_position(element) for element in chain]
    exact = [f"{tag}[{position}]" for tag, position in zip(tags, positions, strict=True)]
    cost = 0.15 * len(chain) + POSITION_COST * sum(position > 1 for position in positions)
    yield "/".join(exact), cost + 0.1
    yield "/".join(tags), 0.15 * len(chain)
    for free in range(max(0, len(chain) - 4), len(chain)):  # a list repeats one step
        yield "/".join([*exact[:free], tags[free], *exact[free + 1 :]]), cost + 0.2
    marks = [next(_marks(element), ("", 0))[0] for element in chain]
    if any(marks):
        yield "/".join(map(str.__add__, tags, marks)), 0.15 * len(chain)
        yield (
            "/".join(tag + mark if mark else step for tag, mark, step in zip(tags, marks, exact, strict=True)),
            cost * 0.7,
        )
    if len(chain) > 1:
        yield f"descendant::{tags[-1]}{marks[-1]}", 0.4
        yield f"descendant::{tags[-1]}{marks[-1]}[1]", 0.6


@lru_cache(maxsize=32)  # a value's element, its text and its figures all start from the same few
def to_element(element: Any) -> list[Path]:
    """From attributes of the element or of its ancestors, and last from the root."""
    return list(_to_element(element))


def _to_element(element: Any) -> Iterator[Path]:
    chain = [*reversed(list(element.iterancestors())), element]
    if element.tag in ("h1", "title", "h2", "address", "time"):
        yield Path(f"/descendant::{element.tag}", "", 0.6)
    marked = [level for level in range(len(chain) - 1, 0, -1) if next(_marks(chain[level]), None)]
    for level in marked[:ANCHOR_LEVELS]:
        descents = list(_descents(chain[level + 1 :]))
        for mark, mark_cost in _marks(chain[level]):
            anchor = f"/descendant::{_tag(chain[level])}{mark}"
            yield from (Path(anchor, steps, mark_cost + cost) for steps, cost in descents)
    yield from (Path("/html", "", 2).then(*descent) for descent in _descents(chain[1:]))


def _labels_near(sample: Sample, page: SamplePage, text: TextNode) -> Iterator[tuple[TextNode, float]]:
    earlier = reversed(page.texts[max(0, text.position - LABEL_REACH) : text.position])
    labels = [other for other in earlier if sample.stands_as_label(other)][:LABELS_BEFORE]
    is_headline = any(element.tag == "h1" for element in (text.parent, *text.parent.iterancestors()))
    for rank, label in enumerate(labels):
        # What stands before a headline, or in a link, is seldom a label, and more often the end of a menu.
        doubt = 0 if heads_a_row(label) else 1 if is_headline or label.parent.tag == "a" else 0.2
        yield label, 0.8 * rank + 0.15 * (text.position - label.position - 1) + doubt
    yield from (
        (label, 1.0) for label in page.texts[text.position + 1 : text.position + 2] if sample.is_label(label.text)
    )


def _label_anchor(sample: Sample, label: TextNode) -> tuple[str, str]:
    spellings = sorted(filter(_is_writable, map(xpath_text, (label, *sample.other_spellings(label)))))
    test = f"text()[{' or '.join(f'normalize-space()={literal(spelling)}' for spelling in spellings)}]"
    return f"/descendant::{_tag(label.parent)}[{test}]", test


def from_labels(sample: Sample, page: SamplePage, text: TextNode, element: Any) -> Iterator[Path]:
    """To `element`, from the constant text around `text`."""
    chain = [element, *element.iterancestors()]
    for label, cost in _labels_near(sample, page, text):
        if not _is_writable(xpath_text(label)):
            continue
        anchor, test = _label_anchor(sample, label)
        above = [label.parent, *label.parent.iterancestors()]
        climb = next(level for level, ancestor in enumerate(above) if ancestor in chain)
        down = chain[: chain.index(above[climb])][::-1]
        start = Path(anchor, "", cost + 0.1 * climb)
        yield from (start.then("/".join([".."] * climb), 0.15).then(*descent) for descent in _descents(down))
        if not down or label.position > text.position:
            continue
        # Count siblings from the label's own branch, so that rows above it may come and go.
        branch = start.then("/".join([".."] * (climb - 1)) if climb else test)
        origin, tag = (above[climb - 1] if climb else label.owner if label.is_tail else None), _tag(down[0])
        siblings = list(above[climb].iterchildren(tag) if origin is None else origin.itersiblings(tag))
        if down[0] in siblings:
            steps = {
                f"following-sibling::{tag}[{siblings.index(down[0]) + 1}]": 0.4 * siblings.index(down[0]),
                f"following-sibling::{tag}": 0.3,
            }
            if climb:
                own = f"preceding-sibling::{_tag(origin)}[1]/descendant::{test}"
                steps[f"following-sibling::{tag}[{own}]"] = 0.2
            yield from (branch.then(*step).then(*descent) for step in steps.items() for descent in _descents(down[1:]))


def to_figures(sample: Sample, page: SamplePage, text: TextNode) -> Iterator[Path]:
    """To a price, telephone number or the like by what stands between its digits, wherever it is in its section."""
    written = xpath_text(text)
    form = written.translate(dict.fromkeys(map(ord, FIGURES)))
    if not (0 < len(form) <= MAX_FORM_CHARS and sum(map(str.isdigit, written)) > 1 and _is_writable(form)):
        return
    step = f"text()[translate(normalize-space(), '{FIGURES}', '')={literal(form)}]"
    sections = (path for above in islice((text.parent, *text.parent.iterancestors()), 5) for path in to_element(above))
    for path in sorted(sections, key=lambda path: path.cost)[:8]:
        yield path.then(f"descendant::{step}", 0.8)
    for label, cost in _labels_near(sample, page, text):
        if label.position < text.position and _is_writable(xpath_text(label)):
            yield Path(*_label_anchor(sample, label), cost + 0.8).then(f"following::{step}[1]")


def to_text(sample: Sample, page: SamplePage, text: TextNode) -> Iterator[Path]:
    """To the text node itself, where its element holds more."""
    filled = text.parent.xpath(f"text(){FILLED}")
    rank = next(
        (n for n, node in enumerate(filled, 1) if (node.getparent(), node.is_tail) == (text.owner, text.is_tail)), 1
    )
    steps = {f"text(){FILLED}": 0.1, f"text(){FILLED}[{rank}]": 0.15 + POSITION_COST * (rank > 1) / 2}
    if rank == len(filled) > 1:
        steps[f"text(){FILLED}[last()]"] = 0.5
    opening = re.match(r"[^\W\d][^:\d]{1,30}:|[^\W\d]{3,} ", xpath_text(text))
    if opening and _is_writable(opening[0]):
        step = f"text()[starts-with(normalize-space(), {literal(opening[0])})]"
        steps[step] = 0.2
        yield Path(f"/descendant::{_tag(text.parent)}[{step}]", step, 0.2 if ":" in opening[0] else 0.9)
    parents = [*to_element(text.parent), *from_labels(sample, page, text, text.parent)]
    yield from (path.then(*step) for path in parents for step in steps.items())
    for label, cost in _labels_near(sample, page, text):
        if label.position < text.position and _is_writable(xpath_text(label)):
            between = page.texts[label.position + 1 : text.position + 1]
            yield Path(*_label_anchor(sample, label), cost + 0.1).then(
                f"following::text()[translate(normalize-space(), '\xa0 ', '')][{len(between)}]"
            )
