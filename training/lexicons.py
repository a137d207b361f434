"""Fits the weights of class words, of the text's words, and of the words of appeals and notices."""

import json
import re
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ccrawl_assets.extractors.sift.features import LEXICON_STEPS, pair_slots, word_slots
from ccrawl_assets.text.plain import plain_text
from training.examples import INNER_FOLDS, Example, matrix_of
from training.learners import SAMPLE_WEIGHT, SEED, logistic, sampled
from training.pages import DATA
from training.written import wordings

MIN_PAGES_FOR_TOKEN = 4
PENALTIES = {"markup": 0.3, "text": 0.12}
KIND_PENALTY, CLUTTER_PENALTY = 0.03, 0.15
PAGE_KINDS = (("article", "mixed", "posts"), ("forum",), ("product",), ("collection", "listing"))
LINES_OF_A_PAGE = 6  # that stand for its content, against the wordings of clutter
NOTATION = re.compile(r"^# |\[\*]|[][{}]")


class Lexicon(NamedTuple):
    markup: np.ndarray
    text: np.ndarray
    clutter: np.ndarray
    kinds: np.ndarray

    def encode(self, with_words: bool = True) -> bytes:
        words, openings = np.split(self.text * with_words, 2)
        parts = [self.markup, np.stack([words, self.clutter], 1).ravel(), openings, self.kinds]
        return np.int16(np.concatenate(parts) * LEXICON_STEPS).tobytes()


def fit_lexicons(examples: list[Example]) -> list[Lexicon]:
    """One for each inner fold left out, and last the one that leaves out nothing."""
    examples = [example for example in examples if not example.page.is_altered]
    targets, weights = (np.concatenate([getattr(e, name) for e in examples]) for name in ("targets", "weights"))
    folds = np.repeat([example.fold for example in examples], [len(example.targets) for example in examples])
    drawn, weights = sampled(weights)
    matrices = {name: _common_columns([getattr(e, name) for e in examples])[drawn] for name in PENALTIES}
    # Labels and headings weigh little in F1, but their words say most about what follows.
    targets, flatter, folds = targets[drawn], np.sqrt(weights * SAMPLE_WEIGHT), folds[drawn]
    lexicons = []
    for fold in range(INNER_FOLDS + 1):
        chosen, others = folds != fold, [example for example in examples if example.fold != fold]
        markup, text = (
            logistic(matrices[n][chosen], targets[chosen], flatter[chosen], PENALTIES[n]) for n in PENALTIES
        )
        lexicons.append(Lexicon(markup, text, _clutter(others, fold), _page_kinds(others)))
    return lexicons


def _page_kinds(examples: list[Example]) -> np.ndarray:
    """A weight for each token and kind of page. Pages with no stated kind are news and blogs."""
    matrix = _common_columns([example.page_tokens for example in examples])
    targets = (np.array([example.page.kind in kinds for example in examples], float) for kinds in PAGE_KINDS)
    return np.stack(
        [logistic(matrix, is_kind, np.ones(len(examples)), KIND_PENALTY) for is_kind in targets], axis=1
    ).ravel()


def _clutter(examples: list[Example], without: int) -> np.ndarray:
    """In each language both sides weigh alike, so that no language reads as clutter."""
    chance = np.random.default_rng(SEED)
    lines = [
        (wording.language, not wording.is_content, NOTATION.sub("", line))
        for wording in wordings()
        if wording.fold(INNER_FOLDS) != without and wording.kind != "motto"
        for line in wording.text.split("\n")
    ]
    lines += _good_sentences()
    sizes = Counter(line[:2] for line in lines)
    weights = [1 if is_clutter else sizes[language, True] / sizes[language, False] for language, is_clutter, _ in lines]
    for example in examples:
        kept = np.flatnonzero(example.targets > 0.9)
        lines += [("", False, example.texts[at]) for at in chance.permutation(kept)[:LINES_OF_A_PAGE]]
    slots = [word_slots(text) for _, _, text in lines]
    matrix = matrix_of([own + pair_slots(own) for own in slots], [max(len(own), 1) ** -0.5 for own in slots])
    weights = np.array(weights + [0.2] * (len(lines) - len(weights)))
    return logistic(matrix, np.array([line[1] for line in lines], float), weights, CLUTTER_PENALTY)


@cache
def _good_sentences() -> list[tuple[str, bool, str]]:
    """From the junk model's written pages, which have languages that the labelled pages lack."""
    rows = map(json.loads, (DATA.parent / "junk/written.jsonl").read_bytes().splitlines())
    return [
        (row["language"], False, sentence)
        for row in rows
        if row["label"] == "good"
        for sentence in re.split(r"\n|(?<=[.!?]) |(?<=[。।])", plain_text(row["markdown"]))
        if sentence
    ]


def _common_columns(matrices: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    """Without the tokens of single sites, which could only be memorised."""
    pages = np.bincount(
        np.concatenate([np.unique(matrix.indices) for matrix in matrices]), minlength=matrices[0].shape[1]
    )
    return sparse.vstack(matrices, "csr") @ sparse.diags((pages >= MIN_PAGES_FOR_TOKEN).astype(np.float32))
