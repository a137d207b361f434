"""Fits the model, and scores the held-out examples as refine would."""

import os
import random
import tempfile
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import fasttext
import numpy as np

from ccrawl_assets.classifier.examples import Example
from ccrawl_assets.models.fast_text import PREFIX, FastText
from ccrawl_assets.steps.classifier import GOOD, OTHER

FEWEST_PAIRS = 10_000  # few examples are cut anew several times
LINES_TO_LEARN = 200_000  # in all epochs together
SHORTEST_CUT, LONGEST_CUT = 300, 2000  # bytes
UNSPACED_BYTES = 24  # for each space. A text with more is in a script without them


def train(good: Sequence[Example], other: Sequence[Example], out: Path, seed: int) -> None:
    pairs = max(len(good), len(other), FEWEST_PAIRS)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".training-") as folder:
        with Path(folder, "lines").open("w", encoding="utf-8") as file:
            file.writelines(islice(_lines(good, other, random.Random(seed)), 2 * pairs))
        # With more threads, no two runs would give the same file.
        model = fasttext.train_supervised(
            file.name, **_settings(good, other, pairs), seed=seed % 2**31, thread=1, verbose=0
        )
        # The mark that ends a line weighs more in a short text, so it would turn length into score.
        rows = model.get_input_matrix()
        rows[model.get_word_id("</s>")] = 0
        model.set_matrices(rows, model.get_output_matrix())
        model.save_model(f"{folder}/model")
        FastText(Path(folder, "model"))  # the library does not notice a full disk
        os.replace(f"{folder}/model", out)


def _settings(good: Sequence[Example], other: Sequence[Example], pairs: int) -> dict[str, Any]:
    unspaced = sum(len(one.text) > UNSPACED_BYTES * (1 + one.text.count(b" ")) for one in good)
    letters = {"minn": 1, "maxn": 3} if 10 * unspaced > len(good) else {}
    buckets = min(2_000_000, max(200_000, 100 * (len(good) + len(other))))
    epochs = max(3, round(LINES_TO_LEARN / 2 / pairs))
    return {
        "dim": 16,
        "wordNgrams": 2,
        "bucket": buckets,
        "minCount": 2 + pairs // 50_000,
        "epoch": epochs,
        "lr": 0.2,
    } | letters


def _lines(good: Sequence[Example], other: Sequence[Example], chance: random.Random) -> Iterator[str]:
    """One of each kind by turns, both cut at the same places. So neither their numbers nor lengths can be learned."""
    for pair in zip(*(cycle(chance.sample(own, len(own))) for own in (good, other)), strict=False):
        length = min(
            chance.randint(SHORTEST_CUT, LONGEST_CUT),
            *(chance.randint(len(one.text) // 2, len(one.text)) for one in pair),
        )
        start = chance.randint(0, min(len(one.text) for one in pair) - length)
        for label, one in zip((GOOD, OTHER), pair, strict=True):
            text = one.text[start : start + length].decode(errors="ignore")
            text = text.partition(" ")[2].rpartition(" ")[0] if text.count(" ") > 10 else text  # without half words
            yield f"{PREFIX}{label} {text.replace(PREFIX, '').replace('</s>', '')}\n"


def scores_of(path: Path, examples: Sequence[Example]) -> list[float]:
    model = FastText(path)
    texts = [example.text.decode(errors="ignore") for example in examples]
    return model.probabilities(texts)[:, model.labels.index(GOOD)].tolist()


def auc(good: Sequence[float], other: Sequence[float]) -> float:
    """The chance that a good text scores above another one."""
    ordered = np.sort(other)
    below = sum(np.searchsorted(ordered, good, side).sum() for side in ("left", "right")) / 2
    return float(below / (len(good) * len(other)))
