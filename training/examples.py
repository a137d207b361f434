"""A labelled page as a target and a weight for each block."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift.features import LEXICON_SLOTS, pair_slot, token_scales
from ccrawl_assets.extractors.sift.layout import Layout
from training.altered import altered_copies
from training.pages import LabelledPage, word_f1, words

RUN_LENGTHS = (8, 3)
SHORT_BLOCK_BONUS = 2  # words; stray labels cost little F1 but spoil the reading
MIN_REFERENCE_FOUND = 0.5  # below this the page was saved garbled, or its label is of another version
SNIPPET_WEIGHT = 0.12
SMALL_COLLECTION_PAGES = 300
TITLE_SEPARATOR = re.compile(r"\s[-–—:·•»]+\s|[|_]|(?<=[^\x00-\u2fff])-")


@dataclass(frozen=True)
class Example:
    page: LabelledPage
    layout: Layout
    targets: np.ndarray
    weights: np.ndarray
    markup: sparse.csr_matrix  # blocks by token slots, summed over their ancestors
    text: sparse.csr_matrix  # blocks by word slots, then by slots of opening words
    page_tokens: sparse.csr_matrix  # one row
    is_headline: np.ndarray | None  # None where that is not known


def examples_of(pages: list[LabelledPage]) -> list[Example]:
    sizes = Counter(page.collection for page in pages)
    return [
        _example(page, max(1.0, SMALL_COLLECTION_PAGES / sizes[page.collection]))
        for page in pages + altered_copies(pages)
    ]


def _example(labelled: LabelledPage, importance: float) -> Example:
    page = labelled.page()
    layout = Layout(page.tree(), page.declared)
    blocks = layout.block_facts()
    elements, texts = layout.element_facts(), [block[0] for block in blocks]
    if labelled.reference is None:
        targets, weights = _from_snippets(texts, [elements[block[1]][1] for block in blocks], labelled)
    else:
        targets, weights = _from_reference(texts, labelled.reference)
    ancestry = []
    for index, (parent, _, _) in enumerate(elements):
        ancestry.append([*ancestry[parent], index] if index else [])
    tokens = _matrix([element[2] for element in elements], token_scales(layout), LEXICON_SLOTS)
    markup = _matrix([ancestry[block[1]] for block in blocks], [1] * len(blocks), len(elements)) @ tokens
    text = _matrix([block[2] for block in blocks], [max(len(block[2]), 1) ** -0.5 for block in blocks], LEXICON_SLOTS)
    openings = _matrix([_opening(block[2]) for block in blocks], [1] * len(blocks), LEXICON_SLOTS)
    distinct = sorted({token for element in elements for token in element[2]})
    page_tokens = _matrix([distinct], [len(distinct) ** -0.5], LEXICON_SLOTS)
    text, is_headline = sparse.hstack([text, openings], "csr"), _headlines(texts, labelled, page)
    return Example(labelled, layout, targets, weights * importance, markup, text, page_tokens, is_headline)


def _headlines(texts: list[str], labelled: LabelledPage, page: Page) -> np.ndarray | None:
    """Without a labelled title, the longest part of the page's own stands for it, if it has several words."""
    title = labelled.title or max(TITLE_SEPARATOR.split(page.title), key=len)
    if not labelled.title and len(words(title)) < 4:
        return None
    matches = np.array([len(text) < 2 * len(title) and word_f1(text, title) >= 0.8 for text in texts], float)
    return matches if matches.any() else None


def _opening(slots: list[int]) -> list[int]:
    return [slots[0], pair_slot(*[*slots, -1][:2])] if slots else []


def _matrix(rows: list[list[int]], scales: list[float], width: int) -> sparse.csr_matrix:
    lengths = [len(row) for row in rows]
    values = np.repeat(np.array(scales, np.float32), lengths)
    columns = np.array([column for row in rows for column in row], np.int32)
    return sparse.csr_matrix((values, columns, np.cumsum([0, *lengths])), (len(rows), width))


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
    content = targets @ lengths
    if content < MIN_REFERENCE_FOUND * len(expected) or not expected:
        return targets, np.zeros(len(blocks))
    # A word weighs what it can cost in F1, which is less on a page with much else to get wrong.
    return targets, np.where(lengths, lengths + SHORT_BLOCK_BONUS, 0) / (0.8 * content + 0.2 * lengths.sum() + 20)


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
