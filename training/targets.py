"""Each kind of label as a target and a weight for each block."""

from collections import Counter

import numpy as np

from training.pages import BlockLabel, LabelledPage, block_keys, words
from training.written import pointer_openings

RUN_LENGTHS = (8, 3)
SHORT_BLOCK_BONUS = 2  # words; stray labels cost little F1 but spoil the reading
MIN_REFERENCE_FOUND = 0.5  # below this the page was saved garbled, or its label is of another version
LEAST_BLOCKS_FOUND = 0.95
SNIPPET_WEIGHT = 0.12
MANUAL_BLOCK_WEIGHT = 0.006  # at least: a lost line costs a long page no F1, and spoils it


def targets_of(page: LabelledPage, texts: list[str], paths: list[int]) -> tuple[np.ndarray, np.ndarray]:
    if page.blocks:
        return _from_blocks(texts, page.blocks)
    if page.reference is None:
        return _from_snippets(texts, paths, page)
    targets, weights = _from_reference(texts, page.reference)
    if page.collection == "manuals":
        return targets, np.maximum(weights, MANUAL_BLOCK_WEIGHT * (targets > 0.5) * weights.any())
    # Some labels keep the lines that lead to other stories.
    return targets * [not text.lower().startswith(pointer_openings()) for text in texts], weights


def _weights(targets: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A word weighs what it can cost in F1, which is less on a page with much else to get wrong."""
    return np.where(lengths, lengths + SHORT_BLOCK_BONUS, 0) / (0.8 * targets @ lengths + 0.2 * lengths.sum() + 20)


def _from_blocks(texts: list[str], label: BlockLabel) -> tuple[np.ndarray, np.ndarray]:
    """A page that is no longer cut into the labelled blocks gets no weight."""
    targets = np.array([key in label.kept for key in block_keys(texts)], float)
    is_cut_alike = targets.sum() >= len(label.kept) * LEAST_BLOCKS_FOUND
    return targets, _weights(targets, np.array([len(words(text)) for text in texts])) * is_cut_alike


def _grams(tokens: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(size)), strict=False))


def _from_reference(texts: list[str], reference: str) -> tuple[np.ndarray, np.ndarray]:
    """A block's target is the share of its words that lie in runs which the reference has too."""
    blocks, expected = [words(text) for text in texts], words(reference)
    tokens = [token for block in blocks for token in block]
    found = [False] * len(tokens)
    # Longer runs claim the reference first, so of two copies of a text the one in the right place wins.
    unclaimed = Counter(expected)
    for size in RUN_LENGTHS:
        available = Counter(_grams(expected, size))
        for start, gram in enumerate(_grams(tokens, size)):
            if not available.get(gram):
                continue
            fresh = [at for at in range(start, start + size) if not found[at]]
            if all(unclaimed[tokens[at]] > 0 for at in fresh):
                available[gram] -= 1
                for at in fresh:
                    found[at] = True
                    unclaimed[tokens[at]] -= 1
    lines = Counter(tuple(words(line)) for line in reference.splitlines())
    lengths = np.array([len(block) for block in blocks])
    targets = np.zeros(len(blocks))
    for index, (block, end) in enumerate(zip(blocks, np.cumsum(lengths), strict=True)):
        targets[index] = sum(found[end - len(block) : end]) / len(block) if block else 0
        if block and targets[index] < 1 and lines[tuple(block)] > 0 and all(unclaimed[token] > 0 for token in block):
            targets[index] = 1
            unclaimed.subtract(block)
    is_found = bool(expected) and targets @ lengths >= MIN_REFERENCE_FOUND * len(expected)
    return targets, _weights(targets, lengths) * is_found


def _from_snippets(texts: list[str], paths: list[int], page: LabelledPage) -> tuple[np.ndarray, np.ndarray]:
    targets, weights = np.zeros(len(texts)), np.zeros(len(texts))
    squeezed = ["".join(text.split()) for text in texts]
    for target, snippets in ((1, page.wanted), (0, page.unwanted)):
        for snippet in snippets:
            wanted = "".join(snippet.split())
            matches = [index for index, text in enumerate(squeezed) if wanted in text]
            if matches and (not target or len(matches) == 1):
                targets[matches], weights[matches] = target, SNIPPET_WEIGHT / len(matches)
    # Between two wanted snippets, blocks with their markup are wanted too.
    known = np.flatnonzero(targets)
    if len(known):
        like = {paths[index] for index in known}
        between = [index for index in range(known[0], known[-1]) if paths[index] in like and not weights[index]]
        targets[between], weights[between] = 1, SNIPPET_WEIGHT / max(len(between), 3)
    return targets, weights
