"""How many rows each step removed, by reason and by language."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ccrawl_assets.engine.step import Step
from ccrawl_assets.refine.totals import Total, Totals


class Removal(NamedTuple):
    name: str
    rows: int  # that reach it
    reasons: dict[str, int]  # the commonest first

    @property
    def removed(self) -> int:
        return sum(self.reasons.values())


class LanguageTotal(NamedTuple):
    name: str
    kept: int
    removed: Counter[str]  # by step
    text_bytes: int
    tokens: int

    @property
    def rows(self) -> int:
        return self.kept + self.removed.total()


class Funnel:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._order, self.asked = [step.name for step in steps], {step.name for step in steps if step.filters}
        self._outcomes = Counter[tuple[str, str, str]]()  # by step, reason and language; a kept row has no step
        self.totals = Totals()

    def add(self, facts: Mapping[str, Any]) -> None:
        for step, reason, language, count in facts["outcomes"]:
            self._outcomes[step, reason, language] += count
        self.totals.add(facts["totals"])

    @property
    def rows(self) -> int:
        return self._outcomes.total()

    @property
    def kept(self) -> int:
        return sum(count for (step, *_), count in self._outcomes.items() if not step)

    @property
    def tokens(self) -> int:
        return sum(total.tokens for total in self.totals.by["language"].values())

    @property
    def steps(self) -> list[Removal]:
        reasons: dict[str, Counter[str]] = defaultdict(Counter)
        for (step, reason, _), count in sorted(self._outcomes.items()):
            reasons[step][reason] += count
        steps, rows = [], self.rows
        # A worker that dies among several stages is counted under their joined names.
        for name in sorted(
            {*self.asked, *reasons} - {""}, key=lambda name: (self._order.index(name.split("+")[0]), name)
        ):
            steps.append(Removal(name, rows, dict(reasons[name].most_common())))
            rows -= steps[-1].removed
        return steps

    @property
    def languages(self) -> list[LanguageTotal]:
        by_step: dict[str, Counter[str]] = defaultdict(Counter)
        for (step, _, language), count in self._outcomes.items():
            by_step[language][step] += count
        languages = [
            LanguageTotal(name, counts.pop("", 0), counts, *self.totals.by["language"].get(name, Total())[1:])
            for name, counts in by_step.items()
        ]
        return sorted(languages, key=lambda language: (-language.kept, -language.rows, language.name))

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "kept": self.kept,
            "removed": self.rows - self.kept,
            "tokens": self.tokens or None,
            "steps": [{"step": s.name, "rows": s.rows, "removed": s.removed, "reasons": s.reasons} for s in self.steps],
            "languages": {
                one.name: {
                    "rows": one.rows,
                    "kept": one.kept,
                    "text_bytes": one.text_bytes,
                    "tokens": one.tokens or None,
                }
                for one in self.languages
            },
        }
