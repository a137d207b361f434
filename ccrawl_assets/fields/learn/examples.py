"""Chooses a field's selectors: those that reproduce the examples and behave best on the unlabelled pages."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import Any

from lxml import etree

from ccrawl_assets.fields.forms import FORMS, TELLING_FORMS, form_of, share_in
from ccrawl_assets.fields.learn.candidates import Candidate, Proposer, ValueReading
from ccrawl_assets.fields.learn.decimals import decimal_mark_of
from ccrawl_assets.fields.learn.hints import likeness
from ccrawl_assets.fields.learn.paths import literal
from ccrawl_assets.fields.learn.regions import Regions
from ccrawl_assets.fields.learn.sample import Sample, TextNode, heads_a_row, label_key
from ccrawl_assets.fields.runtime import first_place

Json = dict[str, Any]
Labels = dict[int, list[Any]]  # a field's values by page number; an empty list says that the page has none
Places = dict[int, tuple[TextNode, ...]]

VALUES_PER_PAGE = 3  # of a list, from which selectors are proposed
MAX_TRIED = 400
MAX_SLOW = 5  # of the selectors that read all the rest of a page
ENOUGH_FAULTLESS = 70
MAX_FINALISTS = 36
MAX_SELECTORS = 4
MIN_F1 = 0.3
ENOUGH_REACH = 0.6
FALLBACK_PLAUSIBILITY = 0.55
ROW_AGREEMENT = 2.0


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _f1(found: list[Any], expected: list[Any]) -> float:
    return 2 * len(set(found) & set(expected)) / (len(found) + len(expected)) if found or expected else 1.0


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
    answered: set[int] = field(default_factory=set)  # the pages where it finds a text, if only one of another type
    passed_over: dict[int, list[Any]] = field(default_factory=dict)  # its later matches


@dataclass(frozen=True)
class Fit:
    """A locator, and how it does on the sample."""

    locator: Json
    examples: int
    f1: float  # on the examples
    agreement: float  # with the other selectors that give the examples, on the unlabelled pages
    likeness: float  # of its values there to the examples
    reach: float  # the share of them that get a value, against that of the examples
    menu_share: float


class FieldLearner:
    def __init__(
        self, sample: Sample, regions: list[Regions], reading: ValueReading, labels: Labels, texts: Places | None
    ) -> None:
        self._sample, self._regions, self._reading, self._labels, self._texts = sample, regions, reading, labels, texts
        self._is_list, self._support = reading.is_list, dict[int, Counter[Any]]()
        # On a page where the plainest selector's place holds no value, its later matches belong to other things.
        self._next_matches: dict[int, set[TextNode | None]] = {}
        self._others = [number for number in range(len(sample.pages)) if number not in labels]
        self._known = [value for values in labels.values() for value in values]
        forms = {form_of(str(value)) for value in self._known}
        self._form = FORMS[forms.pop()] if len(forms) == 1 and forms <= {*TELLING_FORMS} else None
        self._likeness = cache(self._likeness_to_examples)

    def fit(self) -> Fit | None:
        trials = self._trials(partial=False)
        whole = self._fit(trials) if max(map(self._seed_f1, trials), default=0) == 1 else None
        # The examples' values may stand whole somewhere by chance, and then few other pages have one there.
        if whole and whole.reach > ENOUGH_REACH:
            return whole
        self._support.clear()
        return self._fit(trials + self._trials(partial=True))

    def _fit(self, trials: list[Trial]) -> Fit | None:
        if not trials:
            return None
        options = [self._cover(trials, "first"), *([self._cover(trials, "direct")] if self._is_list else [])]
        score, rule, chosen = max(options, key=lambda option: option[0])
        if score < MIN_F1:
            return None
        if rule == "first":
            chosen += self._fallbacks(chosen, trials)
        locator = {
            "selectors": [trial.candidate.selector() for trial in chosen],
            "combine": rule if chosen[1:] else "direct",
            "separator": None,
        }
        locator |= {"decimal_mark": self._reading.decimal_mark} if self._reading.decimal_mark else {}
        return self._fit_of(locator, chosen, rule)

    def _fit_of(self, locator: Json, chosen: list[Trial], rule: str) -> Fit:
        pages = range(len(self._sample.pages))
        first = {n: trial for n in pages for trial in reversed(chosen) if n in trial.answered}
        answering = {n: trial for n, trial in first.items() if trial.values[n]}
        others = [(trial, n) for n, trial in answering.items() if n not in self._labels]
        shares = [
            votes[tuple(trial.values[n])] / votes.total()
            for trial, n in others
            if trial is chosen[0] and (votes := self._support.get(n))
        ]
        return Fit(
            locator,
            examples=sum(map(bool, self._labels.values())),
            f1=self._seed_f1(*chosen, rule=rule),
            agreement=fmean(shares or [1]),
            likeness=fmean([self._plausibility(trial, n) for trial, n in others] or [1]),
            reach=len(others) / len(self._others) / fmean(map(bool, self._labels.values())) if self._others else 1,
            menu_share=fmean(self._is_in_menu(trial, n) for n, trial in answering.items()),
        )

    def _trials(self, partial: bool) -> list[Trial]:
        proposed: dict[tuple[Any, ...], Candidate] = {}
        votes: Counter[tuple[Any, ...]] = Counter()
        for number, values in self._labels.items():
            texts = None if self._texts is None else self._texts[number]
            proposer = Proposer(self._sample, self._sample.pages[number], self._regions[number], self._reading, texts)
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
        slow = [candidate.key for candidate in ranked if "following::" in candidate.path.rest]
        skipped = set(slow[MAX_SLOW:])
        for candidate in [candidate for candidate in ranked if candidate.key not in skipped][:MAX_TRIED]:
            trial = self._run(Trial(candidate if self._is_list else candidate.for_one_value()), self._labels)
            if any(set(trial.values[number]) & set(values) for number, values in self._labels.items()):
                trials += [trial, *self._without_template(trial)]
                faultless += self._seed_f1(trial) == 1
            if faultless == ENOUGH_FAULTLESS:
                break
        return trials

    def _without_template(self, trial: Trial) -> Iterator[Trial]:
        """The same, but for a text such as `See more` that stands in the list on every page."""
        extras = [set(trial.values[n]) - set(values) for n, values in self._labels.items() if values]
        if self._is_list and not trial.candidate.extras and len(shared := set.intersection(*extras)) == 1:
            text, path = str(shared.pop()), trial.candidate.path
            if text.isprintable() and self._sample.is_label(text):
                test = f"self::node()[normalize-space()!={literal(text)}]"
                yield self._run(Trial(Candidate(path.then(test, 0.4))), self._labels)

    def _run(self, trial: Trial, numbers: Iterable[int]) -> Trial:
        for number in numbers:
            if number not in trial.values:
                found, trial.passed_over[number] = trial.candidate.found_in(self._sample.pages[number])
                found = found if self._is_list or self._reading.kind == "string" else first_place(found)
                trial.nodes[number] = [node for node, value in found if self._reading.one(value) is not None]
                trial.values[number] = self._reading.all(value for _, value in found)
                trial.answered |= {number} if found else set()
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
        plainest = min(finalists, key=lambda trial: trial.candidate.path.cost)
        for number in (number for number in self._others if not plainest.values[number]):
            self._next_matches.setdefault(
                number, set(map(self._sample.pages[number].text_at, plainest.passed_over[number]))
            )
        support: dict[int, Counter[Any]] = {number: Counter() for number in self._others}
        for trial in finalists:
            for number in self._others:
                support[number][tuple(trial.values[number])] += math.exp(-trial.candidate.path.cost)  # type: ignore[assignment]
        for number, votes in support.items():
            self._support.setdefault(number, Counter({values: weight for values, weight in votes.items() if values}))

        def agreement(trial: Trial, number: int) -> float:
            # The examples may all happen to list one value, where other pages have a row of them.
            if self._is_list and _is_row(trial.nodes[number]):
                return ROW_AGREEMENT
            return support[number][tuple(trial.values[number])] / max(support[number].values())

        def merit(trial: Trial) -> float:
            evidence = [
                self._plausibility(trial, n) - 0.4 + 0.3 * agreement(trial, n) for n in self._others if trial.values[n]
            ]
            ambiguity = (
                0
                if self._is_list
                else fmean(bool(nodes[1:] or trial.passed_over[n]) for n, nodes in trial.nodes.items())
            )
            content = fmean([self._is_content(trial, n) for n in self._labels if trial.values[n]] or [0])
            gain = sum(evidence) / max(len(self._others), 1) + 0.02 * (content - ambiguity)
            return gain - 0.03 * trial.candidate.path.cost

        return max(finalists, key=merit)

    def _text(self, trial: Trial, number: int) -> TextNode | None:
        return self._sample.pages[number].text_at(trial.nodes[number][0])

    def _is_in_menu(self, trial: Trial, number: int) -> bool:
        text = self._text(trial, number)
        return bool(text and text.parent.tag != "title" and self._regions[number].is_menu(text))

    def _is_content(self, trial: Trial, number: int) -> bool:
        text = self._text(trial, number)
        return not text or self._regions[number].is_content(text)

    def _plausibility(self, trial: Trial, number: int) -> float:
        """How like the examples a page's values are, in form and in the label before them."""
        if (text := self._text(trial, number)) and text in self._next_matches.get(number, ()):
            return 0.0
        if self._is_in_menu(trial, number):
            return 0.3
        alike = fmean([self._likeness(value) for value in trial.values[number][:10]])
        labels = [self._label(trial, seed) for seed, values in self._labels.items() if values and trial.values[seed]]
        usual, label = next(iter(labels), None), self._label(trial, number)
        keys = {one and label_key(one.text) for one in labels}
        if usual and len(keys) == 1 and self._sample.is_label(usual.text):
            if label and label_key(label.text) in keys:
                return alike
            # Under another label, or with the usual one elsewhere in the page, it is another row's value.
            is_other_row = heads_a_row(usual) or (label and heads_a_row(label) and self._sample.is_label(label.text))
            return alike * (0.1 if is_other_row else 0.75)
        return alike

    def _label(self, trial: Trial, number: int) -> TextNode | None:
        text = self._text(trial, number)
        return text and self._sample.pages[number].before(text)

    def _likeness_to_examples(self, value: Any) -> float:
        if value in self._known:
            return 1.0
        if str(value).endswith(":") or (self._form and not share_in(self._form, str(value))):
            return 0.1
        # A text that every page has is a label, unless the examples are in a menu too.
        is_template = (
            self._sample.constancy(str(value)) > 0.8 >= min(self._sample.constancy(str(known)) for known in self._known)
        )
        return 0.1 if is_template else max(likeness(value, known) for known in self._known)

    def _fallbacks(self, chosen: list[Trial], trials: list[Trial]) -> list[Trial]:
        """Selectors that never contradict the chosen ones, for the pages where those find nothing."""
        added: list[Trial] = []
        faultless = [
            trial for trial in trials if not self._error_rate(trial, [], "direct") and self._seed_f1(trial) >= 0.6
        ]
        while len(chosen) + len(added) < MAX_SELECTORS:
            answers = {number: _combined(chosen + added, number, "first") for number in self._others}
            if not (unanswered := set(answers).difference(*(trial.answered for trial in chosen + added))):
                break
            gains = {}
            for index, trial in enumerate(finalists := self._finalists(faultless)):
                filled = [self._plausibility(trial, n) - FALLBACK_PLAUSIBILITY for n in unanswered if trial.values[n]]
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
    found = [trial.values[number] for trial in trials if number in trial.answered]
    if rule == "first" or len(found) == 1:
        return found[0] if found else []
    return list(dict.fromkeys(value for values in found for value in values))


def fit_field(
    sample: Sample, regions: list[Regions], schema: Json, given: dict[int, Any], texts: Places | None
) -> Fit | None:
    """None where no locator gives the values."""
    marks = [""]
    if given and ValueReading.of(schema, "").kind in ("number", "integer"):
        # Examples overrule what the site seems to use.
        marks = list(dict.fromkeys([decimal_mark_of(sample), *(",." if texts is None else "")]))
    best = None
    for mark in marks:
        labels = {number: typed_labels(values, schema, mark) for number, values in given.items()}
        if any(labels.values()) and not (best and best.f1 == 1):
            fit = FieldLearner(sample, regions, ValueReading.of(schema, mark), labels, texts).fit()
            best = fit if fit and (not best or fit.f1 > best.f1) else best
    return best


def typed_labels(given: Any, schema: Json, decimal_mark: str) -> list[Any]:
    """A JSON number is in no site's spelling."""
    is_spelled = all(isinstance(item, str) for item in as_list(given))
    texts = (" ".join(str(item).split()) for item in as_list(given) if item is not None)
    return ValueReading.of(schema, decimal_mark if is_spelled else ".").all(filter(None, texts))
