"""Fits the lexicon and the two forests. Each stage learns from scores that the one before gave to unseen hosts."""

import numpy as np
from scipy import sparse

from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.native.weights import Trees
from ccrawl_assets.extractors.sift.context import add_context
from ccrawl_assets.extractors.sift.features import Rows, describe
from ccrawl_assets.extractors.sift.model import SECOND_PASS_FROM, Model
from ccrawl_assets.extractors.sift.row import FEATURES, FIRST_PASS_WIDTH
from ccrawl_assets.extractors.sift.scoring import score
from training.examples import Example
from training.learners import SEED, boost, logistic

INNER_FOLDS = 4
HEADING_LEVEL = FEATURES.index("first.own.heading_level")
# Blocks lighter than this are sampled, and those drawn stand for the rest.
SAMPLE_WEIGHT = 0.012
MIN_PAGES_FOR_TOKEN = 4
PENALTIES = {"markup": 0.3, "text": 0.12}
KIND_PENALTY = 0.03
PAGE_KINDS = (("article", "mixed"), ("forum",), ("product",), ("collection", "listing"))
# Most of the web is in languages that the word weights have never seen, so some pages go without them.
PAGES_WITHOUT_WORDS = 0.15
BOOSTING = {
    "num_leaves": 48,
    "min_data_in_leaf": 60,
    "min_sum_hessian_in_leaf": 25,
    "lambda_l2": 100,
    "feature_fraction": 0.35,
    "extra_trees": True,
}
FIRST = {"num_iterations": 72, "learning_rate": 0.16}
SECOND = {"num_iterations": 160, "learning_rate": 0.06, "extra_trees": False, "feature_fraction": 0.15}
HEADLINE = {
    "num_iterations": 64,
    "learning_rate": 0.15,
    "min_data_in_leaf": 15,
    "min_sum_hessian_in_leaf": 1,
    "lambda_l2": 5,
}


def fit(examples: list[Example]) -> Model:
    examples = [example for example in examples if example.weights.any()]
    random = np.random.default_rng(SEED)
    targets, weights = (np.concatenate([getattr(e, name) for e in examples]) for name in ("targets", "weights"))
    page_of = np.repeat(np.arange(len(examples)), [len(example.targets) for example in examples])
    page_folds = np.array([example.page.fold(INNER_FOLDS, "inner") for example in examples])
    drawn = random.random(len(weights)) * SAMPLE_WEIGHT < weights
    targets, weights, folds = targets[drawn], np.maximum(weights, SAMPLE_WEIGHT)[drawn], page_folds[page_of[drawn]]
    # One selection for each inner fold left out, and last the one that leaves out nothing.
    selections = [folds != fold for fold in range(INNER_FOLDS + 1)]

    matrices = {name: _common_columns([getattr(e, name) for e in examples])[drawn] for name in PENALTIES}
    # Labels and headings weigh little in F1, but their words say most about what follows.
    flatter = np.sqrt(weights * SAMPLE_WEIGHT)
    lexicons, wordless = [], []
    for fold, chosen in enumerate(selections):
        markup, text = (
            logistic(matrices[name][chosen], targets[chosen], flatter[chosen], PENALTIES[name]) for name in PENALTIES
        )
        kinds = _page_kinds([example for example, own in zip(examples, page_folds, strict=True) if own != fold])
        lexicons.append(np.concatenate([markup, text, kinds]).tobytes())
        wordless.append(np.concatenate([markup, np.zeros_like(text), kinds]).tobytes())
    rows = [
        describe(example.layout, (wordless if random.random() < PAGES_WITHOUT_WORDS else lexicons)[fold])
        for example, fold in zip(examples, page_folds, strict=True)
    ]

    table = _table(rows)[drawn, :FIRST_PASS_WIDTH]
    firsts = [_boost(table[chosen], targets[chosen], weights[chosen], FIRST) for chosen in selections]
    forests = [Forest(*trees) for trees in firsts]
    for page_rows, fold in zip(rows, page_folds, strict=True):
        score(forests[fold], page_rows)
        add_context(page_rows, SECOND_PASS_FROM)

    table = _table(rows)[drawn]
    chosen = table[:, FEATURES.index("context.score")] >= SECOND_PASS_FROM
    second = _boost(table[chosen], targets[chosen], weights[chosen], SECOND)
    return Model(lexicons[-1], firsts[-1], second, _headline_trees(examples, rows))


def _headline_trees(examples: list[Example], rows: list[Rows]) -> Trees:
    tables, targets, weights = [], [], []
    for example, page_rows in zip(examples, rows, strict=True):
        if example.is_headline is not None and (positions := page_rows.headline_candidates()):
            table, matches = _table([page_rows])[positions], example.is_headline[positions]
            # Of several blocks with the headline's words, the others are in a trail or a list of stories.
            standing = matches * (1 + (table[:, HEADING_LEVEL] > 0) + (table[:, HEADING_LEVEL] == 1))
            is_best = (standing == standing.max()) & (matches > 0)
            tables.append(table)
            targets.append(is_best.astype(float))
            weights.append(np.where(is_best, 1 / max(is_best.sum(), 1), 1 - 0.7 * matches) * SAMPLE_WEIGHT)
    return _boost(np.concatenate(tables), np.concatenate(targets), np.concatenate(weights), HEADLINE)


def _page_kinds(examples: list[Example]) -> np.ndarray:
    """A weight for each token and kind of page. Pages with no stated kind are news and blogs."""
    matrix = _common_columns([example.page_tokens for example in examples])
    targets = (np.array([example.page.kind in kinds for example in examples], float) for kinds in PAGE_KINDS)
    return np.stack(
        [logistic(matrix, is_kind, np.ones(len(examples)), KIND_PENALTY) for is_kind in targets], axis=1
    ).ravel()


def _table(rows: list[Rows]) -> np.ndarray:
    return np.frombuffer(b"".join(page_rows.table() for page_rows in rows), np.float32).reshape(-1, len(FEATURES))


def _common_columns(matrices: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    """Without the tokens of single sites, which could only be memorised."""
    pages = np.bincount(
        np.concatenate([np.unique(matrix.indices) for matrix in matrices]), minlength=matrices[0].shape[1]
    )
    return sparse.vstack(matrices, "csr") @ sparse.diags((pages >= MIN_PAGES_FOR_TOKEN).astype(np.float32))


def _boost(table: np.ndarray, targets: np.ndarray, weights: np.ndarray, settings: dict[str, float]) -> Trees:
    return boost(table, targets, weights / SAMPLE_WEIGHT, BOOSTING | settings)
