"""Measures a document, and holds its measures against the rules of its language."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Verdict
from ccrawl_assets.steps.language import USUAL_CONFIDENCE, identify
from ccrawl_assets.steps.markup import LINK_MEASURES
from ccrawl_assets.steps.quality.adult import adult_score
from ccrawl_assets.steps.quality.junk import JunkModel, Sight, shipped_model
from ccrawl_assets.steps.quality.rules import ADULT_SCORE, JUNK_SCORE, Rule, Rules
from ccrawl_assets.text.language_codes import standard_code
from ccrawl_assets.text.lexicon import Lexicon
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.mojibake import broken_share
from ccrawl_assets.text.scans import SCANS

FORMER = {"link_text_share": "link_share", **{column.name: name for name, column in LINK_MEASURES.items()}}
TEASERS_ENDS = "more"
NEAR = 0.15  # a value within this share of a limit has barely passed


def language_of(document: Document) -> tuple[str, bool]:
    """And whether it is sure."""
    columns = document.columns
    label, confidence = columns.get("language"), columns.get("language_confidence")
    language, confidence = (standard_code(label), confidence) if label else identify(document.markdown)
    return language, confidence is None or confidence >= USUAL_CONFIDENCE


class Judge:
    def __init__(self, rules: Rules, model: JunkModel | None = None) -> None:
        self._rules, self._model, self._meter = rules, model, Meter()
        self._lists = sorted(rules.lists, key=lambda name: (name != TEASERS_ENDS, name))
        self._of_lists = [(f"{name}_share", f"{name}_density") for name in self._lists]
        self.names = sorted(rules.measures)
        self._lexicon, self._placed = cache(self._new_lexicon), cache(self._new_placed)

    def sight(self, document: Document, language: str = "") -> Sight:
        """All but the scores. `language` is the one whose stop words count."""
        columns, text = document.columns, document.markdown
        scan, language = SCANS.of(text)[0], language if self._rules.stop_words.get(language) else ""
        found = self._lexicon(language).mark(scan)
        measures = self._meter.measure(scan)
        words = measures["words"] or 1
        for (share, density), (covered, entries) in zip(self._of_lists, found[1:], strict=True):
            measures[share], measures[density] = covered / words, 100 * entries / words
        measures["garbled_share"] = max(measures["garbled_share"] or 0, broken_share(text))
        if not language:
            measures["stop_word_share"] = None
        for column, name in FORMER.items():  # from when the text still had its links
            if isinstance(columns.get(column), float) and "](" not in text:
                measures[name] = max(columns[column], measures[name] or 0)
        return Sight.of(document, scan, measures)

    def measures(self, document: Document, language: str, is_sure: bool) -> Mapping[str, Any]:
        """None for one that cannot be taken."""
        sight = self.sight(document, language if is_sure else "")
        junk = (self._model or shipped_model()).score(sight)
        adult = adult_score(sight, language, is_sure, junk)
        return sight.measures | {JUNK_SCORE: round(junk, 4), ADULT_SCORE: round(adult, 4)}

    def in_order(self, measures: Mapping[str, Any]) -> list[float]:
        return [math.nan if measures[name] is None else measures[name] for name in self.names]

    def verdict(self, measures: Sequence[float], language: str) -> Verdict | None:
        """The first rule that is broken, or else the one that is most nearly so."""
        nearest, least = None, NEAR
        for at, rule in self._placed(language):
            room = measures[at] - rule.limit if rule.is_minimum else rule.limit - measures[at]
            if room < 0:
                return Verdict(rule.name, f"{round(measures[at], 4):g}")
            if room < least * rule.limit:
                nearest, least = Verdict(rule.name, f"{round(measures[at], 4):g}", removes=False), room / rule.limit
        return nearest

    def _new_lexicon(self, language: str) -> Lexicon:
        stop_words = self._rules.stop_words.get(language, []) + self._rules.stop_words["eng"]
        return Lexicon([stop_words, *(self._rules.lists[name] for name in self._lists)])

    def _new_placed(self, language: str) -> list[tuple[int, Rule]]:
        return [(self.names.index(rule.measure), rule) for rule in self._rules.of(language)]
