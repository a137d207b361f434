"""What in a page names a value: structured data, labels, class names and headlines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ccrawl_assets.fields.learn.candidates import json_ld_leaves
from ccrawl_assets.fields.learn.sample import Sample, SamplePage, TextNode
from ccrawl_assets.fields.learn.vocabulary import words
from ccrawl_assets.fields.runtime import visible_text

MAX_VALUE_CHARS = 300
MAX_LIST_ITEMS = 20
INLINE_LABEL = re.compile(r"([^:\d]{2,40}\d{0,2})[:：]\s+(.+)")
NOT_CONTENT = ("select", "button", "nav", "footer", "title")
HEADLINE = "headline"


class Clue(NamedTuple):
    """Something in a page that names a value."""

    source: str  # with the name, what the same clue on another page is known by
    name: str
    values: tuple[str, ...]
    weight: float
    depth: float = 0.0  # how far down the page, from 0 to 1


def clues_in(sample: Sample, page: SamplePage) -> list[Clue]:
    return [*_declared(page), *_visible(sample, page)]


def _declared(page: SamplePage) -> Iterator[Clue]:
    by_path = defaultdict(list)
    for path, value in json_ld_leaves(page):
        by_path[path].append(value)
    for path, values in by_path.items():
        # An author is {"name": ...}, and a rating {"ratingValue": ...}.
        name = path[-2] if len(path) > 1 and path[-1] in ("name", "value", "url", "@value") else path[-1]
        if not path[-1].startswith("@") or path[-1] == "@value":
            weight = (1.3 - 0.08 * len(path)) * (0.7 if path[-1] == "url" and len(path) > 1 else 1)
            yield Clue(f"json {path}", name, tuple(values), weight)
    properties = defaultdict(list)
    for element in page.anchors("/descendant::*[@itemprop and not(@itemscope)]"):
        scope = next(
            (outer.get("itemprop") for outer in element.iterancestors() if outer.get("itemscope") is not None), None
        )
        value = (
            element.get("content")
            or element.get("datetime")
            or visible_text(element)
            or element.get("href")
            or element.get("src")
        )
        properties[scope if scope and element.get("itemprop") == "name" else element.get("itemprop")].append(
            value or ""
        )
    yield from (Clue("microdata", name, tuple(values), 1.15) for name, values in properties.items())
    for meta in page.anchors("/descendant::meta[@content]"):
        name = (meta.get("property") or meta.get("name") or "").removeprefix("og:")
        yield Clue(
            "meta", name, (" ".join(meta.get("content").split()),), 0.3 if name in ("type", "url", "site_name") else 0.6
        )


def _values_after(sample: Sample, page: SamplePage, label: TextNode) -> tuple[str, ...]:
    """The next text, and those of the same markup that follow it."""
    following = [
        text
        for text in page.texts[label.position + 1 : label.position + 2 * MAX_LIST_ITEMS]
        if any(map(str.isalnum, text.text))
    ]
    values: list[str] = []
    for text in following:
        is_sibling = (
            text.parent.tag == following[0].parent.tag and text.parent.getparent() is following[0].parent.getparent()
        )
        if not is_sibling or text.text.endswith(":") or (values and sample.constancy(text.text) > 0.9):
            break
        values.append(text.text.lstrip(":： "))
    return tuple(values)


def _visible(sample: Sample, page: SamplePage) -> Iterator[Clue]:
    title = " ".join(page.root.xpath("string(/html/head/title)").split())
    title_words = set(words(title))
    furniture = {inner for element in page.root.iter(*NOT_CONTENT) for inner in element.iter()}
    headings = {inner: element.tag for element in page.root.iter("h1", "h2") for inner in element.iter()}
    for text in page.texts:
        if len(text.text) > MAX_VALUE_CHARS or text.parent in furniture:
            continue
        depth, constancy = text.position / len(page.texts), sample.constancy(text.text)
        place = (
            f"{text.parent.tag}.{text.parent.get('class')} in "
            f"{text.parent.getparent() is not None and text.parent.getparent().get('class')}"
        )
        if inline := INLINE_LABEL.fullmatch(text.text):
            yield Clue("inline", inline[1], (inline[2],), 0.95, depth)
        if sample.is_label(text.text):
            has_colon = text.text.endswith((":", "：")) or any(
                t.text.startswith(":") for t in page.texts[text.position + 1 : text.position + 2]
            )
            weight = 1.0 if has_colon or text.parent.tag in ("th", "dt") else 0.45 if text.parent.tag == "a" else 0.8
            yield Clue(f"label {text.parent.tag}", text.text, _values_after(sample, page, text), weight, depth)
        if text.text.endswith(":") or not any(map(str.isalnum, text.text)):
            continue
        for level, element in enumerate(islice((text.parent, *text.parent.iterancestors()), 2)):
            for mark in (element.get("id") or "", *(element.get("class") or "").split()):
                if mark and constancy < 1:
                    yield Clue(f"mark {level} {text.parent.tag}", mark, (text.text,), 0.75 - 0.15 * level, depth)
        yield Clue(f"form {place}", "", (text.text,), 0.55, depth)
        heading, own_words = headings.get(text.parent, ""), words(text.text) if constancy < 0.9 else []
        in_title = len(title_words.intersection(own_words)) / max(len(own_words), 1)
        if own_words and (heading == "h1" or in_title > 0.7):
            weight = (
                0.3
                + {"h1": 0.45, "h2": 0.2, "": 0}[heading]
                + 0.3 * in_title * min(1, len(text.text) / max(len(title) / 2, 1))
            )
            yield Clue(f"{HEADLINE} {place}", "", (text.text,), weight, depth)
