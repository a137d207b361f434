"""A field that a query asks for, and how well a spot answers it."""

import math
import re
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from ccrawl_assets.fields.forms import TELLING_FORMS, form_of, share_in
from ccrawl_assets.fields.learn.hints import Hints, likeness
from ccrawl_assets.fields.learn.regions import is_link
from ccrawl_assets.fields.learn.spot import GUESS, LABEL, Name, Spot
from ccrawl_assets.fields.learn.vocabulary import NEUTRAL, abbreviates, fold, kind_of, related, stem, words
from ccrawl_assets.fields.runtime import item_schema, scalar, type_of

Json = dict[str, Any]
QUOTED = re.compile(r"""[„“"«「『(]\s*([^„“”"«»「」『』()]+?)\s*[“”"»」』)]|(?<!\w)['‘](.+?)['’](?!\w)""")
NEGATED = re.compile(r"\b(?:not|without|except|excluding|instead of|rather than|nicht|ohne|pas|sans) [^,.;()]+")
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


class Reason(NamedTuple):
    strength: float
    source: str
    clue: str

    def times(self, factor: float) -> "Reason":
        return self._replace(strength=self.strength * factor)


class Wanted:
    def __init__(self, name: str, schema: Json, subject_words: set[str], may_be_subject: bool) -> None:
        self.name, self.is_list, self.hints = name, type_of(schema) == "array", Hints(schema)
        self._type, own = type_of(item_schema(schema)), words(name) or [name]
        # In `product_name`, asked of a product, only `name` needs a match.
        self._needed = [word for word in own if stem(word) not in subject_words and word not in NEUTRAL] or own
        self._description = NEGATED.sub("", fold(f"{schema.get('title', '')} . {schema.get('description', '')}")[:2000])
        self._quoted = {(*words(found[1] or found[2]),) for found in QUOTED.finditer(self._description)}
        self._quoted |= {(*words(part),) for part in re.split("[.,;:/]", self._description)}
        self._described = {stem(word) for word in words(self._description)} - subject_words
        self._accounted = {meaning for word in own for meaning in related(word) | {stem(word)}}
        self._accounted |= subject_words | self._described | set(map(stem, NEUTRAL))
        singular = (
            word if word.endswith("ss") else word.removesuffix("s") for word in (self._needed[-1], self._needed[0])
        )
        self.kind = kind_of([*singular, *words(str(schema.get("format", "")))])
        self.is_subject = "nam" in related(self._needed[-1]) and len(self._needed) == 1
        # A record needs a name. If no field is called that, it may be the first.
        self._may_be_subject = may_be_subject and self._type == "string" and not (self.kind or self.hints.rule)
        self._is_prose = stem("description") in related(self._needed[-1])
        self._match, self._looks = cache(self._match_of), cache(self._looks_of)

    def _match_of(self, name: str, is_label: bool) -> float:
        own = words(name)
        if not own:
            return 0.0
        stems, short = set(map(stem, own)), own if is_label and len(own) <= len(self._needed) else []
        joined, weights, found, accounted = "".join(own), 0.0, 0.0, set(self._accounted)
        for word in self._needed:
            weight = 0.7 if related(word) else 1.0  # a common word says less than a rare one
            score = 1.0 if word in own else 0.9 if stem(word) in stems else 0.82 if related(word) & stems else 0.0
            if not score and ((len(word) > 4 and word in joined) or any(abbreviates(part, word) for part in short)):
                score, accounted = 0.75, accounted | {stem(part) for part in own if word in part or part in short}
            weights, found = weights + weight, found + weight * score
        return max(
            found / weights * (0.35 + 0.65 * len(stems & accounted) / len(stems)),
            self._description_match(own, is_label),
        )

    def _description_match(self, own: list[str], is_label: bool) -> float:
        if (*own,) in self._quoted:
            return 1.0 if is_label else 0.8
        if UNSPACED.search(joined := "".join(own)):
            return 0.8 * (len(joined) > 1 and joined in self._description)
        known = sum(stem(word) in self._described for word in own if len(word) > 2)
        return (0.75 if is_label else 0.5) * (known / len(own)) ** 2

    def _looks_of(self, value: str) -> tuple[float, Reason | None]:
        """A factor for the score, and the value's form as a reason of its own."""
        if scalar(value, self._type) is None:
            return 0.0, None
        factor, reasons, value = 1.0, [], value[:300]
        if self.hints.rule:
            share = len(self.hints.allowed_part(value)) / len(value)
            factor = 0.7 + 0.3 * share if share else 0.35
            reasons.append(Reason(0.65 * share**0.5, GUESS, f"the schema's {self.hints.rule}"))
        elif self.kind:
            share = share_in(self.kind.form, value)
            is_plain_number = self._type != "string" and form_of(value) == "number"
            factor = 0.65 + 0.35 * share**0.5 if share else 0.95 if is_plain_number else self.kind.otherwise
            reasons.append(Reason(self.kind.strength * share, GUESS, "the form of its values"))
        elif self._type == "string":
            factor = 0.3 if form_of(value) in TELLING_FORMS else 0.7 if form_of(value) == "number" else 1.0
            factor *= (
                0.6 if (len(value) > 100) != self._is_prose and not self.is_subject and not self._may_be_subject else 1
            )
        else:
            factor = 1.0 if len(value) < 25 else 0.6
        if self.hints.examples:
            alike = max(likeness(value, example) for example in self.hints.examples)
            factor = max(factor, alike**3) * (0.5 + 0.5 * alike)
            has_figures = any(map(str.isdigit, value))
            strength = 0.65 if value in self.hints.examples else (0.45 if has_figures else 0.15) * alike**4
            reasons.append(Reason(strength, GUESS, "the schema's examples"))
        return factor, max(reasons, default=None)

    def _naming(self, spot: Spot) -> list[Reason]:
        """The best name of each kind, since several class names are no more than one."""
        best: dict[str, tuple[float, Name]] = {}
        for name in spot.names:
            strength = self._match(name.text, name.kind == "label") * name.weight
            if strength > best.get(name.kind, (0.0,))[0]:
                best[name.kind] = strength, name
        return [Reason(strength, name.source, f'the {name.kind} "{name.text}"') for strength, name in best.values()]

    def judge(self, spot: Spot, nearness: float, headline: str) -> Reason | None:
        """The strongest reason, with the strength of all together."""
        reasons, value = self._naming(spot), spot.values[0]
        has_form = self.kind or self.hints.rule or self.hints.examples
        if not value or not (reasons or spot.headline or spot.in_title or has_form):
            return None
        factor, form = self._looks(value)
        if factor and not has_form and any(reason.source == LABEL and reason.strength > 0.85 for reason in reasons):
            factor = 1  # with nothing known of the field's form, its own label vouches for any value
        is_named_otherwise = spot.label and spot.label.weight > 0.8 and all(r.source == GUESS for r in reasons)
        if self.is_subject and spot.texts:  # many things on a page have a name or a title
            reasons = [reason.times(0.7) for reason in reasons]
        if form and form.strength and spot.texts:
            reasons.append(form.times((0.6 + 0.4 * nearness) * (0.7 if is_named_otherwise else 1)))
        if self.is_subject or self._may_be_subject:
            reasons.append(Reason(spot.headline * (1 if self.is_subject else 0.85), GUESS, "the page's headline"))
        elif spot.in_title and value != headline:
            is_unclaimed = not (self.kind or is_named_otherwise or spot.fixity == 1 or _is_piece(value, headline))
            if reasons or is_unclaimed:
                reasons.append(Reason(0.38, GUESS, "a text that is also in the page's title"))
        if not reasons:
            return None
        factor *= self._against_headline(spot, headline, bool(form and form.strength)) * (0.85 + 0.15 * nearness)
        strength = 1 - math.prod(1 - 0.9 * reason.strength for reason in reasons)
        return max(reasons)._replace(strength=strength * factor * self._against_setting(spot))

    def _against_headline(self, spot: Spot, headline: str, has_form: bool) -> float:
        value = spot.values[0]
        if self._may_be_subject:  # the headline may say the same in full
            return 0.7 if value != headline and spot.fixity < 0.3 and _is_part(value, headline) else 1
        return 0.4 if value == headline and not (self.is_subject or has_form) else 1

    def _against_setting(self, spot: Spot) -> float:
        """Less for what every page says, for one of a list of links, and for a price that is struck out."""
        is_labelled = spot.label and spot.label.weight == 1
        is_listed = not self.is_list and spot.texts[2:] and is_link(spot.texts[0]) and not is_labelled
        varying = 1 - (0.35 if is_labelled else 0.5 if spot.in_title else 0.75) * spot.fixity**2
        return varying * (0.6 if is_listed else 1) * (0.5 if spot.is_struck else 1)


def _is_part(value: str, headline: str) -> bool:
    return not set(words(value)).isdisjoint(words(headline))


def _is_piece(value: str, headline: str) -> bool:
    """The words that open a headline may be a fact of their own, such as the maker. Other pieces only describe it."""
    return bool(re.search(r"\d", value)) or (_is_part(value, headline) and not headline.startswith(f"{value} "))


def wanted_fields(schema: Json, query: str) -> list[Wanted]:
    properties = schema["properties"]
    names = Counter(stem(word) for name in properties for word in set(words(name)))
    last_words = {stem(words(name)[-1]) for name in properties if words(name)}
    subject = {word for word in map(stem, words(query)) if word not in names}
    subject |= {word for word, count in names.items() if count > 1 and word not in last_words}
    about = re.findall(r"\b(?:of|for) (?:the|this|each|a|an) (\w+)", query.lower())
    subject |= set(map(stem, about)) - last_words
    has_name = any(Wanted(name, field, subject, False).is_subject for name, field in properties.items())
    return [
        Wanted(name, field, subject, not (index or has_name)) for index, (name, field) in enumerate(properties.items())
    ]
