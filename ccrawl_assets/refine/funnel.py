"""How many rows each step removed, by reason and by language."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ccrawl_assets.refine.verdicts import DECONTAMINATE, DEDUP, REWRITE, SELECT

LATE_STEPS = {DECONTAMINATE: 1, DEDUP: 2, REWRITE: 3}


class Step(NamedTuple):
    name: str
    rows: int  # that reach it
    reasons: dict[str, int]  # the commonest first

    @property
    def removed(self) -> int:
        return sum(self.reasons.values())


class Language(NamedTuple):
    name: str
    kept: int
    removed: Counter[str]  # by step
    text_bytes: int
    tokens: int

    @property
    def rows(self) -> int:
        return self.kept + self.removed.total()


class Funnel:
    def __init__(self, steps: Iterable[str]) -> None:
        self._asked = list(steps)
        self._fates = Counter[tuple[str, str, str]]()  # by step, reason and language; a kept row has no step
        self._bytes, self._tokens = Counter[str](), Counter[str]()

    def add(self, facts: Mapping[str, Any]) -> None:
        for step, reason, language, count in facts["fates"]:
            self._fates[step, reason, language] += count
        self._bytes.update(facts["bytes"])
        self._tokens.update(facts["tokens"])

    @property
    def rows(self) -> int:
        return self._fates.total()

    @property
    def kept(self) -> int:
        return sum(count for (step, *_), count in self._fates.items() if not step)

    @property
    def tokens(self) -> int:
        return self._tokens.total()

    @property
    def steps(self) -> list[Step]:
        reasons: dict[str, Counter[str]] = defaultdict(Counter)
        for (step, reason, _), count in sorted(self._fates.items()):
            reasons[step][reason] += count
        steps, rows = [], self.rows
        for name in sorted(dict.fromkeys([SELECT, *self._asked, *reasons]), key=lambda name: LATE_STEPS.get(name, 0)):
            if name in self._asked or (name and name in reasons):
                steps.append(Step(name, rows, dict(reasons[name].most_common())))
                rows -= steps[-1].removed
        return steps

    @property
    def languages(self) -> list[Language]:
        by_step: dict[str, Counter[str]] = defaultdict(Counter)
        for (step, _, language), count in self._fates.items():
            by_step[language][step] += count
        languages = [
            Language(name, counts.pop("", 0), counts, self._bytes[name], self._tokens[name])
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
