"""The two learners that both models use."""

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

from ccrawl_assets.extractors.native.forest import TREE_DEPTH
from ccrawl_assets.extractors.native.weights import Trees

SEED = 7
SAMPLE_WEIGHT = 0.012
LEAVES = 2**TREE_DEPTH
REPEATABLE = {
    "objective": "cross_entropy",
    "max_depth": TREE_DEPTH,
    "max_bin": 63,
    "boost_from_average": False,
    "deterministic": True,
    "force_col_wise": True,
    "seed": SEED,
    "verbose": -1,
    "num_threads": 1,
}


def sampled(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are drawn, and their weights. Those lighter than SAMPLE_WEIGHT stand for others of their like."""
    drawn = np.random.default_rng(SEED).random(len(weights)) * SAMPLE_WEIGHT < weights
    return drawn, np.maximum(weights, SAMPLE_WEIGHT)[drawn]


def logistic(matrix: sparse.csr_matrix, targets: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    used, lexicon = np.unique(matrix.indices), np.zeros(matrix.shape[1], np.float32)
    matrix = matrix[:, used].astype(np.float64)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, margins = parameters[1:], matrix @ parameters[1:] + parameters[0]
        errors = weights * (special.expit(margins) - targets)
        value = (weights * (np.logaddexp(0, margins) - targets * margins)).sum() + penalty * (slopes**2).sum() / 2
        return value, np.concatenate([[errors.sum()], matrix.T @ errors + penalty * slopes])

    best = optimize.minimize(loss, np.zeros(len(used) + 1), jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    lexicon[used] = np.round(best[1:] * 256) / 256
    return lexicon


def boost(table: np.ndarray, targets: np.ndarray, weights: np.ndarray, settings: dict[str, object]) -> Trees:
    booster = lightgbm.train(REPEATABLE | settings, lightgbm.Dataset(table, targets, weight=weights))
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    features = np.zeros((len(roots), LEAVES), np.uint8)
    thresholds, leaves = np.full(features.shape, np.inf, np.float32), np.zeros(features.shape, np.float32)

    def place(tree: int, node: dict, index: int) -> None:
        if "leaf_value" in node:
            # An infinite threshold sends every row left, down to the last level.
            leaves[tree, (index << TREE_DEPTH + 1 - index.bit_length()) - LEAVES] = node["leaf_value"]
        else:
            features[tree, index], thresholds[tree, index] = node["split_feature"], node["threshold"]
            place(tree, node["left_child"], 2 * index)
            place(tree, node["right_child"], 2 * index + 1)

    for tree, root in enumerate(roots):
        place(tree, root, 1)
    return Trees(features.tobytes(), thresholds.tobytes(), leaves.tobytes())
