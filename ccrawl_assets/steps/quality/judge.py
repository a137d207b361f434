"""Holds a document's measures against the rules of its language."""

from array import array
from collections.abc import Mapping
from itertools import chain
from math import nan
from typing import NamedTuple

from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.text.lexicon import Lexicon
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.scan import Scan

TEASERS_ENDS = "more"
NEAR = 0.15  # a value within this share of a limit has barely passed


class Judgement(NamedTuple):
    passes: bool
    rule: str = ""  # the one that is broken, or barely kept
    value: float = 0


class Judge:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._meter = rules, Meter()
        self._lists = sorted(rules.lists, key=lambda name: (name != TEASERS_ENDS, name))
        self._measures = [(f"{name}_share", f"{name}_density") for name in self._lists]
        self._languages: dict[str, tuple[Lexicon, list[tuple[int, str, str, float, bool]]]] = {}
        self._names = [*self._meter.measure(Scan()), *chain(*self._measures)]

    def _of(self, language: str) -> tuple[Lexicon, list[tuple[int, str, str, float, bool]]]:
        rules = self._rules
        language = language if language in rules.limits or language in rules.stop_words else ""
        if language not in self._languages:
            stop_words = rules.stop_words.get(language, []) + rules.stop_words["eng"]
            self._languages[language] = (
                Lexicon([stop_words, *map(rules.lists.__getitem__, self._lists)]),
                [(self._names.index(rule.measure), *rule) for rule in rules.of(language)],
            )
        return self._languages[language]

    def measures(self, scan: Scan, language: str) -> dict[str, float | None]:
        found = self._of(language)[0].mark(scan)
        measures = self._meter.measure(scan)
        words = measures["words"] or 1
        for (share, density), (covered, entries) in zip(self._measures, found[1:], strict=True):
            measures[share], measures[density] = covered / words, 100 * entries / words
        return measures

    def measure(self, scan: Scan, language: str, former: Mapping[str, float] = {}) -> bytes:
        """As doubles, with NaN for none. `former` has measures from when the text still had its links."""
        measures = self.measures(scan, language)
        for name, value in former.items():
            measures[name] = max(value, measures[name] or 0)
        return array("d", [nan if value is None else value for value in measures.values()]).tobytes()

    def judge(self, measures: bytes, language: str) -> Judgement:
        values, nearest, least = array("d", measures), Judgement(True), NEAR
        for at, name, _, limit, is_minimum in self._of(language)[1]:
            value = values[at]
            room = value - limit if is_minimum else limit - value
            if room < least * limit:
                if room < 0:
                    return Judgement(False, name, value)
                nearest, least = Judgement(True, name, value), room / limit
        return nearest
