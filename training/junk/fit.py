"""Fits the linear models, and the trees on scores of texts that those models have not seen."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ccrawl_assets.extractors.native.weights import Trees
from ccrawl_assets.steps.quality.features import KINDS, SLOTS, WEIGHT_SCALE, Tokens
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.junk import FAULTS, JunkModel, row_of
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.text.scans import SCANS
from training.junk.altered import MADE, altered
from training.junk.texts import ADULT, FOLDS, GOOD, UNSURE, Text
from training.learners import boost, logistic

FEWEST_WORDS = 30  # `min_words` removes shorter texts
PENALTIES = {"words": 0.2, "shapes": 1.0, "head": 1.0}
# For a good text and for junk. Whole pages of junk are far rarer here than in a crawl.
WEIGHTS = {
    "people": (3, 4.4),
    "languages": (0.5, 0.7),
    "crawl": (4, 18),
    "pages": (1.5, 7),
    "written": (3, 6),
    "cut": (0.7, 1.5),
    "clutter": (0, 0.8),
    "misread": (0, 1.5),
    MADE: (1.2, 1.8),
}
TREES = {"num_iterations": 600, "learning_rate": 0.05, "min_data_in_leaf": 15, "feature_fraction": 0.3, "lambda_l2": 30}
TREES |= {"extra_trees": True}


class Example(NamedTuple):
    text: Text
    windows: list[list[np.ndarray]]  # the slots of each, for each kind of token
    facts: list[float]


def examples_of(texts: Sequence[Text]) -> list[Example]:
    judge, tokens, examples = Judge(Rules.read()), Tokens(), []
    labelled = [text for text in texts if text.label != UNSURE and ADULT not in (text.label, text.second_label)]
    for text in (*labelled, *altered(labelled)):
        sight = judge.sight(text.document)
        if (sight.measures["words"] or 0) >= FEWEST_WORDS:
            slots = [tokens.of(sight.scan_for(kind), at) for at, kind in enumerate(KINDS)]
            examples.append(Example(text, [[np.array(one, np.int32) for one in own] for own in slots], sight.facts()))
        SCANS.release()
    return examples


class Trainer:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._folds = np.array([example.text.fold for example in examples])
        self._is_junk = np.array([example.text.label != GOOD for example in examples], float)
        self._weights = _weights([example.text for example in examples])
        self._windows = [_windows(examples, at) for at in range(len(KINDS))]
        self._token_weights = cache(self._fit_tokens)

    def fit(self, without: int | None = None) -> JunkModel:
        """On every fold, or on all but one."""
        left_out = frozenset({without} - {None})
        chosen, rows = np.flatnonzero(self._folds != without), {}
        for fold in set(range(FOLDS)) - left_out:
            scores = self._scores(self._token_weights(left_out | {fold}))
            for at in np.flatnonzero(self._folds == fold):
                rows[at] = row_of([own[at] for own in scores], self._examples[at].facts)
        table = np.array([rows[at] for at in chosen], np.float32)
        return JunkModel(
            self._token_weights(left_out).tobytes(), trees_for(table, self._is_junk[chosen], self._weights[chosen])
        )

    def _scores(self, token_weights: np.ndarray) -> list[list[np.ndarray]]:
        return [
            np.split(matrix @ token_weights / WEIGHT_SCALE, np.flatnonzero(np.diff(owners)) + 1)
            for matrix, owners in self._windows
        ]

    def _fit_tokens(self, left_out: frozenset[int]) -> np.ndarray:
        found = np.zeros(SLOTS)
        for kind, (matrix, owners) in zip(KINDS, self._windows, strict=True):
            teaches = np.array([_teaches(example.text, kind) for example in self._examples])
            chosen = (teaches & ~np.isin(self._folds, list(left_out)))[owners]
            weights = (self._weights / np.bincount(owners) ** 0.5)[owners]
            found += logistic(matrix[chosen], self._is_junk[owners][chosen], weights[chosen], PENALTIES[kind])
        return np.round(found * WEIGHT_SCALE).clip(-32767, 32767).astype(np.int16)


def _weights(texts: Sequence[Text]) -> np.ndarray:
    """No language has more junk than the usual share, or the model would take the language itself for a fault."""
    weights = np.array([WEIGHTS[text.source][text.label != GOOD] for text in texts], float)
    is_junk, languages = np.array([text.label != GOOD for text in texts]), np.array([text.language for text in texts])
    is_real = np.array([text.source not in (MADE, "clutter", "misread") for text in texts])
    usual = weights[is_real & is_junk].sum() / weights[is_real & ~is_junk].sum()
    for language in np.unique(languages):
        junk, good = ((languages == language) & is_real & side for side in (is_junk, ~is_junk))
        if junk.any() and good.any():
            excess = max(1, weights[junk].sum() / weights[good].sum() / usual)
            weights[junk], weights[good] = weights[junk] / excess**0.5, weights[good] * excess**0.5
    return weights


def trees_for(table: np.ndarray, is_junk: np.ndarray, weights: np.ndarray) -> Trees:
    rising = [int(at < 3 * len(KINDS) + 1 + len(FAULTS)) for at in range(table.shape[1])]  # as `row_of` orders them
    return boost(table, is_junk, weights, TREES | {"monotone_constraints": rising})


def _teaches(text: Text, kind: str) -> bool:
    if kind == "head":
        return text.source in ("crawl", "pages", "written")
    return text.source != "cut" and (text.source != MADE or kind == "shapes")


def _windows(examples: Sequence[Example], kind: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A row for each window, and the example that it belongs to."""
    windows = [window for example in examples for window in example.windows[kind]]
    sizes = np.array([len(window) for window in windows])
    values = np.repeat(np.maximum(1, sizes).astype(np.float32) ** -0.5, sizes)
    matrix = sparse.csr_matrix((values, np.concatenate(windows), np.r_[0, sizes.cumsum()]), (len(windows), SLOTS))
    return matrix, np.repeat(range(len(examples)), [len(example.windows[kind]) for example in examples])
