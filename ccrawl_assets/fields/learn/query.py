"""Guesses each field's values on unlabelled pages from the schema alone. The guesses then serve as examples."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ccrawl_assets.fields.forms import form_of, share_in
from ccrawl_assets.fields.learn.regions import Regions
from ccrawl_assets.fields.learn.sample import Sample, TextNode
from ccrawl_assets.fields.learn.spot import Spot
from ccrawl_assets.fields.learn.survey import SiteSurvey
from ccrawl_assets.fields.learn.vocabulary import Kind
from ccrawl_assets.fields.learn.wanted import Reason, Wanted, wanted_fields

Json = dict[str, Any]
GUESSED_PAGES = 4
MIN_SCORE = 0.2
LEAST_STRENGTH = 0.08
TAKEN = 0.5  # what a column keeps of its score once a surer field has it
SEPARATOR = re.compile(r", |; | [|/·] |、")


@dataclass(frozen=True)
class QueryColumn:
    """One spot on each page that has it."""

    spots: dict[int, Spot]
    score: float
    reason: Reason

    def agreement(self, other: "QueryColumn") -> float:
        """The share of their common pages on which they have the same text, or one has a part of the other's."""
        pairs = [(spot.values[0], other.spots[n].values[0]) for n, spot in self.spots.items() if n in other.spots]
        return fmean(one in two or two in one for one, two in pairs) if pairs else 0.0

    def holds_more_than(self, kind: Kind | None) -> bool:
        """As `Tide Press (May 2009)` holds a date and more, and so may answer two fields."""
        return kind is not None and all(0 < share_in(kind.form, spot.values[0]) < 0.8 for spot in self.spots.values())

    def overlaps(self, other: "QueryColumn") -> bool:
        return (
            sum(n in other.spots and spot.values[0] == other.spots[n].values[0] for n, spot in self.spots.items())
            > len(self.spots) / 2
        )


@dataclass(frozen=True)
class Guess:
    values: dict[int, list[str]]  # by page
    texts: dict[int, tuple[TextNode, ...]]  # where they stand; none for structured data
    reason: Reason  # its strength is the column's score
    rival: float  # the score of the best column that says otherwise


def guess_fields(sample: Sample, regions: list[Regions], schema: Json, query: str) -> dict[str, Guess]:
    """The surest field chooses first."""
    survey = SiteSurvey(sample)
    options = {field: _columns(field, survey, regions) for field in wanted_fields(schema, query)}
    guesses = {}
    while options := {
        field: columns for field, columns in options.items() if columns and columns[0].score >= MIN_SCORE
    }:
        field = max(options, key=lambda field: options[field][0].score)
        best, *others = options.pop(field)
        rival = next((other.score for other in others if other.agreement(best) < 0.5), 0.0)
        guesses[field.name] = _guess(field, best, rival)
        for other, columns in options.items():
            may_share = field.kind != other.kind and best.holds_more_than(other.kind or field.kind)
            lowered = (replace(c, score=c.score * TAKEN) if c.overlaps(best) and not may_share else c for c in columns)
            options[other] = sorted(lowered, key=lambda column: -column.score)
    return guesses


def _columns(field: Wanted, survey: SiteSurvey, regions: list[Regions]) -> list[QueryColumn]:
    """The best first."""
    found: dict[tuple[str, ...], dict[int, list[tuple[Reason, Spot]]]] = defaultdict(lambda: defaultdict(list))
    for number, spots in enumerate(survey.spots):
        headline = survey.headline_text(number)
        for spot in spots:
            reason = field.judge(spot, survey.nearness(number, spot), headline)
            if reason and reason.strength > LEAST_STRENGTH:
                standing = regions[number].standing(spot.texts[0]) if spot.texts else 1
                for key in spot.columns:
                    found[key][number].append((reason.times(standing), spot))
    columns = (_column(field, by_page, survey) for by_page in found.values())
    return sorted(columns, key=lambda column: -column.score)[:30]


def _column(field: Wanted, by_page: dict[int, list[tuple[Reason, Spot]]], survey: SiteSurvey) -> QueryColumn:
    chosen, repeats = {}, []
    for number, judged in by_page.items():
        top = max(reason.strength for reason, _ in judged)
        close = [(reason, spot) for reason, spot in judged if reason.strength > 0.85 * top]
        chosen[number] = next(pair for pair in close if pair[0].strength > 0.93 * top)
        repeats.append(len({spot.values[0] for _, spot in close} - {*chosen[number][1].values * field.is_list}) or 1)
    # Where a page lacks the field, its place holds something else.
    enough = 0.6 * max(reason.strength for reason, _ in chosen.values())
    chosen = {number: pair for number, pair in chosen.items() if pair[0].strength >= enough}
    label_of = {
        number: spot.label.text for number, (_, spot) in chosen.items() if spot.label and spot.label.weight > 0.8
    }
    if label_of:
        # A label that stands beside the best one, as `Shipping weight` beside `Weight`, is another field's.
        best = max(label_of, key=lambda number: chosen[number][0].strength)
        others = survey.labels[best] - {label_of[best]}
        chosen = {number: pair for number, pair in chosen.items() if label_of.get(number) not in others}
    strength = fmean(reason.strength for reason, _ in chosen.values())
    # Markup that a page repeats is a list of other things.
    score = strength * (len(chosen) / len(survey.spots)) ** 0.45 * fmean(repeats) ** -0.45
    source, clue = Counter(reason[1:] for reason, _ in chosen.values()).most_common(1)[0][0]
    return QueryColumn({number: spot for number, (_, spot) in chosen.items()}, score, Reason(score, source, clue))


def _guess(field: Wanted, column: QueryColumn, rival: float) -> Guess:
    values = {number: _values(field, spot) for number, spot in column.spots.items()}
    if field.is_list and all(len(held) == 1 and form_of(held[0]) == "text" for held in values.values()):
        values = {number: SEPARATOR.split(held[0]) for number, held in values.items()}
    # Unlike pages first: those with other markup or another number of values teach the most.
    seen, ranks = Counter[tuple[str, int]](), {}
    for number, spot in column.spots.items():
        seen[spot.place, min(len(values[number]), 3)] += 1
        ranks[number] = seen[spot.place, min(len(values[number]), 3)]
    numbers = sorted(ranks, key=ranks.__getitem__)[:GUESSED_PAGES]
    reason = column.reason._replace(strength=column.score)
    return Guess({n: values[n] for n in numbers}, {n: column.spots[n].texts for n in numbers}, reason, rival)


def _values(field: Wanted, spot: Spot) -> list[str]:
    first, *rest = (field.hints.allowed_part(value) or value for value in spot.values)
    if field.kind and share_in(field.kind.form, first):
        rest = [value for value in rest if share_in(field.kind.form, value)]
    return [first, *rest] if field.is_list else [first]
