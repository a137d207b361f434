"""Guesses each field's value on unlabelled pages from its name alone. The guesses then serve as examples."""

import re
from collections import Counter, defaultdict
from itertools import islice
from typing import Any

from ccrawl_assets.fields.learn.clues import HEADLINE, Clue, clues_in
from ccrawl_assets.fields.learn.sample import Sample
from ccrawl_assets.fields.learn.vocabulary import form_of, related, stem, words
from ccrawl_assets.fields.runtime import type_of, typed

Json = dict[str, Any]
SEARCHED_PAGES = 8
GUESSED_PAGES = 4
MIN_SCORE = 0.3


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

    def _share_in_form(self, value: str) -> float:
        """How much of a value looks like this field's kind: a price, a date and so on."""
        lengths = [len(found[0]) for found in self._form.finditer(value)] if self._form else []
        return max(lengths, default=0) / max(len(value), 1)

    def score(self, clue: Clue) -> float:
        if clue.name not in self._matches:
            self._matches[clue.name] = self._name_match(clue.name)
        if (clue.name and not self._matches[clue.name]) or typed(list(clue.values), self._schema) in (None, [], ""):
            return 0.0
        fit = self._share_in_form(clue.values[0])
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
            mean_score = sum(score for score, _ in pages.values()) / len(pages)
            return mean_score * (len(pages) / len(clues)) ** 0.5 * (1 if varies else 0.6) * once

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
    clues = [clues_in(sample, page) for page in sample.pages[:SEARCHED_PAGES]]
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
