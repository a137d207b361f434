"""Fits the lexicon, the trees and the network. The last two learn from a lexicon that has not seen the page's host."""

import numpy as np

from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.sift.features import describe
from ccrawl_assets.extractors.sift.model import Model
from ccrawl_assets.extractors.sift.row import FEATURES
from ccrawl_assets.extractors.sift.scoring import score
from training.examples import Example
from training.learners import SAMPLE_WEIGHT, SEED, boost, sampled
from training.lexicons import fit_lexicons
from training.network import Pages, fit_network

# Most of the web is in languages that the word weights have never seen, so some pages go without them.
PAGES_WITHOUT_WORDS = 0.15
BOOSTING = {
    "num_iterations": 72,
    "learning_rate": 0.16,
    "num_leaves": 48,
    "min_data_in_leaf": 60,
    "min_sum_hessian_in_leaf": 25,
    "lambda_l2": 100,
    "feature_fraction": 0.35,
    "extra_trees": True,
}


def fit(examples: list[Example]) -> Model:
    examples, chance = [example for example in examples if example.weights.any()], np.random.default_rng(SEED)
    lexicons = [(lexicon.encode(), lexicon.encode(with_words=False)) for lexicon in fit_lexicons(examples)]
    rows = [
        describe(one.layout, lexicons[one.fold][int(one.mixes_languages or chance.random() < PAGES_WITHOUT_WORDS)])
        for one in examples
    ]
    targets, weights = (np.concatenate([getattr(one, name) for one in examples]) for name in ("targets", "weights"))
    drawn, weights = sampled(weights)
    table = np.frombuffer(b"".join(own.table() for own in rows), np.float32).reshape(-1, len(FEATURES))[drawn]
    forest = Forest(*(trees := boost(table, targets[drawn], weights / SAMPLE_WEIGHT, BOOSTING)))
    pages = []
    for example, own in zip(examples, rows, strict=True):
        score(forest, own)
        pages.append(Pages.of(own, example.targets, example.weights, example.is_headline))
    return Model(lexicons[-1][0], trees, fit_network([page for page in pages if page]))
