"""Chooses a field's selectors: those that reproduce the examples and behave best on the unlabelled pages."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import Any

from lxml import etree

from ccrawl_assets.fields.learn.candidates import Candidate, Proposer
from ccrawl_assets.fields.learn.sample import Sample, SamplePage, label_key
from ccrawl_assets.fields.runtime import item_schema, type_of, typed

Json = dict[str, Any]
Labels = dict[int, list[Any]]  # a field's values by page number; an empty list says that the page has none

VALUES_PER_PAGE = 3  # of a list, from which selectors are proposed
MAX_TRIED = 400
ENOUGH_FAULTLESS = 90
MAX_FINALISTS = 45
MAX_SELECTORS = 4
MIN_F1 = 0.3
FALLBACK_PLAUSIBILITY = 0.55
ROW_AGREEMENT = 2.0


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _f1(found: list[Any], expected: list[Any]) -> float:
    return 2 * len(set(found) & set(expected)) / (len(found) + len(expected)) if found or expected else 1.0


def _shape(value: Any) -> set[str]:
    """Pairs of character classes: `$1,200` and `$980` are alike, and unlike `In stock`."""
    classes = re.sub(r"\d+", "9", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", f"^{str(value)[:200]}~"))
    return {classes[at : at + 2] for at in range(len(classes) - 1)}


def _is_row(nodes: list[Any]) -> bool:
    """Several like elements, one after another."""
    return len(nodes) > 1 and all(
        etree.iselement(one)
        and one.getnext() is other
        and (one.tag, one.get("class")) == (other.tag, other.get("class"))
        for one, other in pairwise(nodes)
    )


@dataclass
class Trial:
    candidate: Candidate
    values: dict[int, list[Any]] = field(default_factory=dict)
    nodes: dict[int, list[Any]] = field(default_factory=dict)


class FieldLearner:
    def __init__(self, sample: Sample, schema: Json, labels: Labels) -> None:
        self._sample, self._schema, self._labels = sample, schema, labels
        self._is_list = type_of(schema) == "array"
        self._others = [number for number in range(len(sample.pages)) if number not in labels]
        self._known = [value for values in labels.values() for value in values]
        self._shapes = [(_shape(value), len(str(value))) for value in self._known]
        self._likeness = cache(self._likeness_to_examples)

    def locator(self) -> Json | None:
        trials = self._trials(partial=False)
        if max(map(self._seed_f1, trials), default=0) < 1:
            trials += self._trials(partial=True)
        if not trials:
            return None
        options = [self._cover(trials, "first"), *([self._cover(trials, "direct")] if self._is_list else [])]
        score, rule, chosen = max(options, key=lambda option: option[0])
        if score < MIN_F1:
            return None
        if rule == "first":
            chosen += self._fallbacks(chosen, trials)
        return {
            "selectors": [trial.candidate.selector() for trial in chosen],
            "combine": rule if chosen[1:] else "direct",
            "separator": None,
        }

    def _trials(self, partial: bool) -> list[Trial]:
        proposed: dict[tuple[Any, ...], Candidate] = {}
        votes: Counter[tuple[Any, ...]] = Counter()
        for number, values in self._labels.items():
            proposer = Proposer(self._sample, self._sample.pages[number], item_schema(self._schema), self._is_list)
            found = [
                c
                for value in values[:VALUES_PER_PAGE]
                for c in (proposer.partial if partial else proposer.whole)(value)
            ]
            votes.update({candidate.key for candidate in found})
            for candidate in found:
                proposed[candidate.key] = min(
                    proposed.get(candidate.key, candidate), candidate, key=lambda c: c.path.cost
                )
        # Those that several examples propose come first.
        ranked = sorted(proposed.values(), key=lambda c: (c.path.cost - 2 * votes[c.key], c.path.xpath))
        trials, faultless = [], 0
        for candidate in ranked[:MAX_TRIED]:
            trial = self._run(Trial(candidate), self._labels)
            if any(set(trial.values[number]) & set(values) for number, values in self._labels.items()):
                trials.append(trial)
                faultless += self._seed_f1(trial) == 1
            if faultless == ENOUGH_FAULTLESS:
                break
        return trials

    def _run(self, trial: Trial, numbers: Iterable[int]) -> Trial:
        for number in numbers:
            if number not in trial.values:
                found = trial.candidate.found_in(self._sample.pages[number])
                trial.nodes[number] = [node for node, _ in found]
                trial.values[number] = as_list(typed([value for _, value in found], self._schema))
        return trial

    def _seed_f1(self, *trials: Trial, rule: str = "first") -> float:
        return fmean([_f1(_combined(trials, number, rule), values) for number, values in self._labels.items()])

    def _cover(self, trials: list[Trial], rule: str) -> tuple[float, str, list[Trial]]:
        """Adds selectors while the examples gain by it, since a site may have several layouts."""
        chosen: list[Trial] = []
        score = 0.0
        while len(chosen) < MAX_SELECTORS and score < 1:
            # In a chain, a selector that is sometimes wrong would hide those after it.
            gains = [
                self._seed_f1(*chosen, trial, rule=rule) - 0.5 * self._error_rate(trial, chosen, rule)
                for trial in trials
            ]
            enough = max(gains) - 1e-9
            best = self._best([trial for trial, gain in zip(trials, gains, strict=True) if gain >= enough])
            if (improved := self._seed_f1(*chosen, best, rule=rule)) <= score + 1e-9:
                break
            chosen, score = [*chosen, best], improved
        return score - 0.02 * len(chosen), rule, chosen

    def _error_rate(self, trial: Trial, earlier: list[Trial], rule: str) -> float:
        open_pages = [n for n in self._labels if rule == "direct" or not _combined(earlier, n, rule)]
        return sum(
            1 - len(set(trial.values[n]) & set(self._labels[n])) / len(trial.values[n])
            for n in open_pages
            if trial.values[n]
        ) / len(self._labels)

    def _finalists(self, trials: list[Trial]) -> list[Trial]:
        """The cheapest, with room for every anchor."""
        seen: Counter[str] = Counter()
        ranks: list[tuple[int, int, Trial]] = []
        for trial in sorted(trials, key=lambda trial: trial.candidate.path.cost):
            ranks.append((seen[trial.candidate.path.anchor], len(ranks), trial))
            seen[trial.candidate.path.anchor] += 1
        return [self._run(trial, self._others) for _, _, trial in sorted(ranks)[:MAX_FINALISTS]]

    def _best(self, trials: list[Trial]) -> Trial:
        finalists = self._finalists(trials)
        support: dict[int, Counter[Any]] = {number: Counter() for number in self._others}
        for trial in finalists:
            for number in self._others:
                support[number][tuple(trial.values[number])] += math.exp(-trial.candidate.path.cost)  # type: ignore[assignment]

        def agreement(trial: Trial, number: int) -> float:
            # The examples may all happen to list one value, where other pages have a row of them.
            if self._is_list and _is_row(trial.nodes[number]):
                return ROW_AGREEMENT
            return support[number][tuple(trial.values[number])] / max(support[number].values())

        def merit(trial: Trial) -> float:
            evidence = [
                self._plausibility(trial, n) - 0.4 + 0.3 * agreement(trial, n) for n in self._others if trial.values[n]
            ]
            ambiguity = 0 if self._is_list else fmean(len(nodes) > 1 for nodes in trial.nodes.values())
            return sum(evidence) / max(len(self._others), 1) - 0.03 * trial.candidate.path.cost - 0.02 * ambiguity

        return max(finalists, key=merit)

    def _plausibility(self, trial: Trial, number: int) -> float:
        """How like the examples a page's values are, in form and in the label before them."""
        likeness = fmean([self._likeness(value) for value in trial.values[number][:10]])
        labels = {self._label(trial, seed) for seed, values in self._labels.items() if values and trial.values[seed]}
        label = self._label(trial, number)
        keys = set(map(label_key, labels))
        if len(keys) == 1 and label_key(label) not in keys and self._sample.is_label(min(labels)):
            # Under another label, or with the usual one elsewhere in the page, it is another row's value.
            is_other_row = min(labels).endswith(":") or (label.endswith(":") and self._sample.is_label(label))
            return likeness * (0.1 if is_other_row else 0.75)
        return likeness

    def _label(self, trial: Trial, number: int) -> str:
        page: SamplePage = self._sample.pages[number]
        text = page.text_at(trial.nodes[number][0])
        return page.before(text) if text else ""

    def _likeness_to_examples(self, value: Any) -> float:
        if value in self._known:
            return 1.0
        text, shape = str(value), _shape(value)
        if self._sample.constancy(text) > 0.8 or text.endswith(":"):
            return 0.1
        return max(
            (0.35 + 0.65 * len(shape & known) / len(shape | known))
            * (min(len(text), size) / max(len(text), size, 1)) ** 0.15
            for known, size in self._shapes
        )

    def _fallbacks(self, chosen: list[Trial], trials: list[Trial]) -> list[Trial]:
        """Selectors that never contradict the chosen ones, for the pages where those find nothing."""
        added: list[Trial] = []
        faultless = [
            trial for trial in trials if not self._error_rate(trial, [], "direct") and self._seed_f1(trial) >= 0.6
        ]
        while len(chosen) + len(added) < MAX_SELECTORS:
            answers = {number: _combined(chosen + added, number, "first") for number in self._others}
            if all(answers.values()):
                break
            gains = {}
            for index, trial in enumerate(finalists := self._finalists(faultless)):
                filled = [
                    self._plausibility(trial, n) - FALLBACK_PLAUSIBILITY
                    for n in answers
                    if trial.values[n] and not answers[n]
                ]
                conflicts = sum(bool(answers[n] and trial.values[n] and answers[n] != trial.values[n]) for n in answers)
                gains[index] = (
                    sum(gain if gain > 0 else 3 * gain for gain in filled)
                    - 0.2 * conflicts
                    - 0.01 * trial.candidate.path.cost
                )
            if max(gains.values(), default=0) <= 0:
                break
            added.append(finalists[max(gains, key=gains.__getitem__)])
        return added


def _combined(trials: Any, number: int, rule: str) -> list[Any]:
    found = [trial.values[number] for trial in trials if trial.values[number]]
    if rule == "first" or len(found) == 1:
        return found[0] if found else []
    return list(dict.fromkeys(value for values in found for value in values))


def learn_locators(sample: Sample, schema: Json, labels: dict[str, Labels]) -> dict[str, Json]:
    """Fields that cannot be learned are left out."""
    learned = {
        name: FieldLearner(sample, schema["properties"][name], labels[name]).locator()
        for name in labels
        if any(labels[name].values())
    }
    return {name: locator for name, locator in learned.items() if locator}


def labels_from(examples: dict[int, Json], schema: Json) -> dict[str, Labels]:
    """By field. A field that an example leaves out is unknown there; null or an empty list says it is absent."""
    return {
        name: {number: _typed_list(values[name], field_schema) for number, values in examples.items() if name in values}
        for name, field_schema in schema["properties"].items()
    }


def _typed_list(given: Any, schema: Json) -> list[Any]:
    texts = (" ".join(str(item).split()) for item in as_list(given))
    return as_list(typed(list(filter(None, texts)), schema))
