"""Trains the network that `sift/network.pyx` runs. It is small enough that its gradients are written out here."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ccrawl_assets.extractors.sift.features import Rows
from ccrawl_assets.extractors.sift.network import SHAPE, Network
from ccrawl_assets.extractors.sift.row import FEATURES
from training.learners import SEED

WIDTH, ROUNDS, SHOWN, SPANS = SHAPE
EPOCHS, PAGES_IN_A_STEP = 11, 12
LEARNING_RATE, WARM_UP, WEIGHT_DECAY, MAX_GRADIENT = 0.004, 0.1, 0.1, 5
FEATURES_HIDDEN = 0.2  # from a whole page at a time, so that no single feature is trusted
HEADLINE_WEIGHT = 0.2


class Pages(NamedTuple):
    """A row for each block that the network sees, of one page or of several."""

    inputs: np.ndarray
    spans: np.ndarray
    kin: np.ndarray
    sizes: np.ndarray  # a block's weight in a mean
    targets: np.ndarray
    weights: np.ndarray
    may_be_headline: np.ndarray  # false throughout a page whose headline is not known
    is_headline: np.ndarray

    @classmethod
    def of(cls, rows: Rows, targets: np.ndarray, weights: np.ndarray, is_headline: np.ndarray | None) -> "Pages | None":
        if not (facts := Network(rows).facts()):
            return None
        seen, kin, sizes, fits, spans, inputs = map(list, zip(*facts, strict=True))
        headline = np.zeros(len(seen)) if is_headline is None else is_headline[seen] * fits
        is_known = is_headline is not None and headline.any() == is_headline.any()
        return cls(
            np.frombuffer(b"".join(inputs), np.float32).reshape(len(seen), -1),
            np.frombuffer(b"".join(spans), np.int32).reshape(len(seen), SPANS, 2),
            np.unique(kin, return_inverse=True)[1],
            *(np.float32(one) for one in (sizes, targets[seen], weights[seen], np.array(fits) * is_known, headline)),
        )


class Batch:
    def __init__(self, pages: list[Pages]) -> None:
        self.rows = rows = Pages(*map(np.concatenate, zip(*pages, strict=True)))
        lengths, count = [len(page.kin) for page in pages], len(rows.kin)
        self.page, self._starts = np.repeat(np.arange(len(pages)), lengths), np.cumsum([0, *lengths[:-1]])
        start = self._starts[self.page]
        # A mean is the difference of two rows of a table: the running sums, and after them the sums of each kin.
        self._kin = sparse.csc_matrix(
            (np.ones(count, np.float32), rows.kin + start, np.arange(count + 1)), (count,) * 2
        )
        of_kin = np.stack([0 * start, count + 1 + rows.kin + start], 1)[:, None]
        ends = np.concatenate([rows.spans + start[:, None, None], of_kin], 1).reshape(-1, 2)
        totals = self._table(rows.sizes[:, None])[ends, 0]
        signs = np.float32([-1, 1]) / (totals[:, 1:] - totals[:, :1] + 1)
        self._means = sparse.csr_matrix(
            (signs.ravel(), ends.ravel(), np.arange(0, ends.size + 1, 2)), (len(ends), 2 * count + 1)
        )

    def _table(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([0 * values[:1], values.cumsum(0), self._kin @ values])

    def means(self, values: np.ndarray) -> np.ndarray:
        return (self._means @ self._table(values * self.rows.sizes[:, None])).reshape(len(values), -1)

    def back_through_means(self, slopes: np.ndarray) -> np.ndarray:
        running, kin = np.split((self._means.T @ slopes.reshape(-1, SHOWN))[1:], 2)
        return (running[::-1].cumsum(0)[::-1] + self._kin.T @ kin) * self.rows.sizes[:, None]

    def of_page(self, values: np.ndarray) -> np.ndarray:
        """For each block, the sum over its page."""
        return np.add.reduceat(values, self._starts)[self.page]

    def slopes(self, outputs: np.ndarray) -> np.ndarray:
        """Of three losses: each block's cross-entropy, each page's F1, and the choice of one headline or none."""
        rows, kept = self.rows, special.expit(outputs[:, 0])
        both = self.of_page(rows.weights * (kept + rows.targets)) + 0.01
        f1 = (2 * self.of_page(rows.weights * kept * rows.targets) + 0.01) / both
        content = rows.weights * (kept - rows.targets + kept * (1 - kept) * (f1 - 2 * rows.targets) / both)
        odds = np.exp(outputs[:, 1].clip(-30, 30)) * rows.may_be_headline
        right = odds * rows.is_headline
        headline = odds / (self.of_page(odds) + 1) - right / (self.of_page(right) + 1e-20)
        return np.stack([content, HEADLINE_WEIGHT * headline], 1)


def forward(layers: list[np.ndarray], batch: Batch, inputs: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's inputs and sums."""
    trace, values = [], np.float32(0)
    for number, layer in enumerate(layers):
        trace.append((inputs, sums := inputs @ layer[:-1] + layer[-1]))
        if number <= ROUNDS:
            inputs = values = values + np.maximum(sums, 0)
        if number < ROUNDS:
            inputs = np.hstack([values, batch.means(values[:, number * SHOWN :][:, :SHOWN])])
    return trace


def gradients(layers: list[np.ndarray], batch: Batch, inputs: np.ndarray) -> list[np.ndarray]:
    trace = forward(layers, batch, inputs)
    found, of_sums, of_values = [], batch.slopes(trace[-1][1]), np.float32(0)
    for number in range(len(layers))[::-1]:
        found.append(np.vstack([trace[number][0].T @ of_sums, of_sums.sum(0)]))
        if number:
            of_inputs = of_sums @ layers[number][:-1].T
            of_values = of_values + of_inputs[:, :WIDTH]
            if number <= ROUNDS:
                of_values[:, (number - 1) * SHOWN :][:, :SHOWN] += batch.back_through_means(of_inputs[:, WIDTH:])
            of_sums = of_values * (trace[number - 1][1] > 0)
    return found[::-1]


def initial_layers(chance: np.random.Generator) -> list[np.ndarray]:
    shapes = [(len(FEATURES), WIDTH), *[(WIDTH + (SPANS + 1) * SHOWN, WIDTH)] * ROUNDS, (WIDTH, 2)]
    return [np.float32(chance.uniform(-1, 1, (inputs + 1, width)) / inputs**0.5) for inputs, width in shapes]


def fit_network(pages: list[Pages]) -> bytes:
    """With AdamW, on standardised inputs."""
    chance, sample = np.random.default_rng(SEED), np.concatenate([page.inputs[::5] for page in pages])
    mean, spread = sample.mean(0), sample.std(0) + np.float32(0.07)
    layers, epochs = initial_layers(chance), max(EPOCHS, 3000 // len(pages))
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    order = np.concatenate([chance.permutation(len(pages)) for _ in range(epochs)])
    steps = list(pairwise(range(0, len(order), PAGES_IN_A_STEP)))
    for step, (first, end) in enumerate(steps, 1):
        batch = Batch([pages[number] for number in order[first:end]])
        shown = np.float32(chance.random((end - first, len(mean))) > FEATURES_HIDDEN) / (1 - FEATURES_HIDDEN)
        slopes = gradients(layers, batch, (batch.rows.inputs - mean) * (shown / spread)[batch.page])
        clipping = MAX_GRADIENT / max(MAX_GRADIENT, sum(float(np.square(one).sum()) for one in slopes) ** 0.5)
        rate = LEARNING_RATE * min(step / len(steps) / WARM_UP, (1 - step / len(steps)) / (1 - WARM_UP))
        for layer, slope, average, square in zip(layers, slopes, means, squares, strict=True):
            average += 0.1 * (slope * clipping - average)
            square += 0.01 * ((slope * clipping) ** 2 - square)
            layer -= rate * (average / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + WEIGHT_DECAY * layer)
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return b"".join(np.float32(np.float16(layer)).tobytes() for layer in layers)  # which packs to half the size
