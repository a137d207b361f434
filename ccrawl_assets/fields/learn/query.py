"""Guesses each field's value on unlabelled pages from its name alone. The guesses then serve as examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ccrawl_assets.fields.learn.candidates import json_ld_leaves
from ccrawl_assets.fields.learn.sample import Sample, SamplePage, TextNode
from ccrawl_assets.fields.learn.vocabulary import form_of, related, stem, words
from ccrawl_assets.fields.runtime import type_of, typed, visible_text

Json = dict[str, Any]
SEARCHED_PAGES = 8
GUESSED_PAGES = 4
MIN_SCORE = 0.3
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


def _declared(page: SamplePage) -> Iterator[Clue]:
    by_path = defaultdict(list)
    for path, value in json_ld_leaves(page):
        by_path[path].append(value)
    for path, values in by_path.items():
        # An author is {"name": ...}, and a rating {"ratingValue": ...}.
        name = path[-2] if len(path) > 1 and path[-1] in ("name", "value", "url", "@value") else path[-1]
        if not path[-1].startswith("@") or path[-1] == "@value":
            yield Clue(
                f"json {path}",
                name,
                tuple(values),
                (1.3 - 0.08 * len(path)) * (0.7 if path[-1] == "url" and len(path) > 1 else 1),
            )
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


class Field:
    def __init__(self, name: str, schema: Json, subject_words: set[str], is_first: bool) -> None:
        self._schema, self._is_first = schema, is_first
        self._words = words(name) or [name]
        # In `product_name`, asked of a product, only `name` needs a match.
        self._needed = [word for word in self._words if stem(word) not in subject_words] or self._words
        self._hints = set(map(stem, words(f"{schema.get('title', '')} {schema.get('description', '')}")))
        self._form = form_of([*self._needed[-1:], *self._needed[:1], schema.get("format", "")])
        self._is_subject = "name" in related(self._needed[-1]) and len(self._needed) == 1
        self._accounted = (
            {meaning for word in self._words for meaning in related(word) | {stem(word)}} | subject_words | self._hints
        )
        self._matches: dict[str, float] = {}

    def _name_match(self, name: str) -> float:
        stems = set(map(stem, words(name)))
        if not stems:
            return 0.0
        found = [1.0 if stem(word) in stems else 0.75 if related(word) & stems else 0.0 for word in self._needed]
        if "".join(self._needed) in "".join(words(name)) and len("".join(self._needed)) > 4:
            found = [max(0.9, score) for score in found]
        return max(sum(found) / len(found), 0.6 * (stems <= self._hints)) * (
            0.5 + 0.5 * len(stems & self._accounted) / len(stems)
        )

    def score(self, clue: Clue) -> float:
        if clue.name not in self._matches:
            self._matches[clue.name] = self._name_match(clue.name)
        if (clue.name and not self._matches[clue.name]) or typed(list(clue.values), self._schema) in (None, [], ""):
            return 0.0
        fit = (
            max((len(found[0]) for found in self._form.finditer(clue.values[0])), default=0)
            / max(len(clue.values[0]), 1)
            if self._form
            else 0
        )
        if clue.source.startswith(HEADLINE):
            # With nothing else to go by, the first field asked for is the thing that the page is about.
            match = 1.05 if self._is_subject else 0.6 * (self._is_first and not self._form)
        elif clue.source.startswith("form"):
            match = fit if fit > 0.5 else 0
        else:
            match = self._matches[clue.name] * (0.5 + 0.7 * fit**0.5 if self._form else 1)
            match *= 0.75 if self._is_subject and clue.source.startswith("mark") else 1
        return match * clue.weight * (1 - 0.2 * clue.depth)

    def guesses(self, clues: list[list[Clue]]) -> dict[int, list[str]]:
        """By page, from the kind of clue that fits best over all pages."""
        found: dict[tuple[str, str], dict[int, tuple[float, Clue]]] = defaultdict(dict)
        repeats: Counter[tuple[str, str]] = Counter()
        for number, page_clues in enumerate(clues):
            for clue in page_clues:
                if (score := self.score(clue)) > 0:
                    found[clue.source, clue.name].setdefault(number, (score, clue))
                    repeats[clue.source, clue.name] += 1

        def merit(kind: tuple[str, str]) -> float:
            pages = found[kind]
            varies = len({clue.values for _, clue in pages.values()}) > 1 or len(clues) == 1
            once = (len(pages) / repeats[kind]) ** 0.15
            return (
                sum(score for score, _ in pages.values())
                / len(pages)
                * (len(pages) / len(clues)) ** 0.5
                * (1 if varies else 0.6)
                * once
            )

        best = max(found, key=merit, default=None)
        if best is None or merit(best) < MIN_SCORE:
            return {}
        is_list = type_of(self._schema) == "array"
        return {
            number: list(clue.values if is_list else clue.values[:1])
            for number, (_, clue) in islice(found[best].items(), GUESSED_PAGES)
        }


def guess_examples(sample: Sample, schema: Json, query: str) -> dict[int, Json]:
    """By page number, in the form of labelled examples."""
    clues = [[*_declared(page), *_visible(sample, page)] for page in sample.pages[:SEARCHED_PAGES]]
    names = Counter(stem(word) for name in schema["properties"] for word in set(words(name)))
    last_words = {stem(words(name)[-1]) for name in schema["properties"] if words(name)}
    subject = {word for word in map(stem, words(query)) if word not in names} | {
        w for w, n in names.items() if n > 1 and w not in last_words
    }
    subject |= {
        stem(found) for found in re.findall(r"\b(?:of|for) (?:the|this|each|a|an) (\w+)", query.lower())
    } - last_words
    examples: dict[int, Json] = defaultdict(dict)
    for index, (name, field_schema) in enumerate(schema["properties"].items()):
        for number, values in Field(name, field_schema, subject, index == 0).guesses(clues).items():
            examples[number][name] = values
    return examples
