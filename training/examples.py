"""A labelled page, and its altered copies, as what the learners take."""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift.features import LEXICON_SLOTS, pair_slots, token_scales
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.steps.language import identify
from ccrawl_assets.support.urls import host_of
from training.altered import Copy, as_older_sites_write
from training.pages import BlockLabel, LabelledPage, block_keys, letters, word_f1, words
from training.targets import targets_of
from training.written import content_wordings, wordings

INNER_FOLDS = 4
SMALL_COLLECTION_PAGES, MOST_IMPORTANCE = 300, 3  # the pages of a smaller one weigh more
TITLE_SEPARATOR = re.compile(r"\s[-–—:·•»]+\s|[|_]|(?<=[^\x00-\u2fff])-")
# The share of pages that get a copy, and of the copies that get each change.
COPIED, THINNED, CLUTTERED, IN_ANOTHER_LANGUAGE = 0.5, 0.35, 0.8, 0.4
PRUNED, MISNAMED, BEHEADED, AGED = 0.4, 0.25, 0.1, 0.4
WRITTEN_COPIES = 2
FRONT_PAGE_WEIGHT = 0.2  # their lists of links are what other pages show beside their text
COPY_WEIGHT, INSERTED_WEIGHT = 0.5, 0.08  # the second is the least for a block, which F1 would let pass


@dataclass(frozen=True)
class Example:
    page: LabelledPage
    layout: Layout
    texts: list[str]
    targets: np.ndarray
    weights: np.ndarray
    markup: sparse.csr_matrix  # blocks by token slots, summed over their ancestors
    text: sparse.csr_matrix  # blocks by word slots, then by slots of opening words
    page_tokens: sparse.csr_matrix  # one row
    is_headline: np.ndarray | None  # None where that is not known
    mixes_languages: bool = False

    @property
    def fold(self) -> int:
        return self.page.fold(INNER_FOLDS, "inner")


def examples_of(pages: list[LabelledPage]) -> list[Example]:
    sizes = Counter(page.collection for page in pages)
    originals = [
        _example(page, np.clip(SMALL_COLLECTION_PAGES / sizes[page.collection], 1, MOST_IMPORTANCE)) for page in pages
    ]
    return originals + [copy for original in originals for copy in _copies(original)]


def _copies(original: Example) -> list[Example]:
    page, chance = original.page, random.Random(original.page.address)
    count = WRITTEN_COPIES if page.collection == "written" else chance.random() < COPIED
    return [_copy(original, chance) for _ in range(count) if original.weights.any() and (page.blocks or page.reference)]


def _copy(original: Example, chance: random.Random) -> Example:
    page = original.page
    kept = [text for text, target in zip(original.texts, original.targets, strict=True) if target > 0.5]
    has_headline = original.is_headline is not None and original.is_headline.any()
    headline = original.texts[original.is_headline.argmax()] if has_headline else ""
    copy, mixes_languages = Copy(page.page().html, set(map(letters, kept)), letters(headline), chance), False
    if copy.paragraphs and page.kind != "forum":
        if chance.random() < THINNED and page.kind in ("article", "documentation"):
            copy.thin()
        if chance.random() < PRUNED and page.collection != "written":
            copy.prune()
        if chance.random() < CLUTTERED:
            # The lexicon that describes this page must not have learned these wordings.
            unseen = [wording for wording in wordings() if wording.fold(INNER_FOLDS) == original.fold]
            language = identify("\n\n".join(kept[:20]))[0]
            own = [wording for wording in unseen if wording.language == language]
            mixes_languages = not own or chance.random() < IN_ANOTHER_LANGUAGE
            for wording in chance.choices(unseen if mixes_languages else own, k=chance.randint(1, 5)):
                copy.insert(wording)
    if headline and chance.random() < BEHEADED:
        copy.behead()
    if headline and chance.random() < MISNAMED:
        copy.misname(_site_name(page, headline))
    html = as_older_sites_write(copy.html, chance.random) if chance.random() < AGED else copy.html
    example = _example(replace(page, body=html.encode(errors="ignore"), is_altered=True), 1, original)
    return replace(example, mixes_languages=mixes_languages)


def _site_name(page: LabelledPage, headline: str) -> str:
    others = [part.strip() for part in TITLE_SEPARATOR.split(page.page().title) if word_f1(part, headline) < 0.5]
    return others[-1] if others and others[-1] else host_of(page.url).removeprefix("www.").partition(".")[0].title()


def _example(labelled: LabelledPage, importance: float, original: Example | None = None) -> Example:
    page = labelled.page()
    layout = Layout(page.tree(), page.declared)
    blocks = layout.block_facts()
    elements, texts = layout.element_facts(), [block[0] for block in blocks]
    if original:
        targets, weights, is_headline = _carried_over(original, texts)
    else:
        targets, weights = targets_of(labelled, texts, [elements[block[1]][1] for block in blocks])
        is_headline = _best_placed(_headlines(texts, labelled, page), [block[3] for block in blocks])
    importance *= FRONT_PAGE_WEIGHT if labelled.blocks and labelled.kind == "listing" else 1
    ancestry = []
    for index, (parent, _, _) in enumerate(elements):
        ancestry.append([*ancestry[parent], index] if index else [])
    tokens = matrix_of([element[2] for element in elements], token_scales(layout))
    markup = matrix_of([ancestry[block[1]] for block in blocks], [1] * len(blocks), len(elements)) @ tokens
    text = matrix_of([block[2] for block in blocks], [max(len(block[2]), 1) ** -0.5 for block in blocks])
    openings = matrix_of([pair_slots(block[2][:2]) for block in blocks], [1] * len(blocks))
    distinct = sorted({token for element in elements for token in element[2]})
    page_tokens = matrix_of([distinct], [max(len(distinct), 1) ** -0.5])
    text = sparse.hstack([text, openings], "csr")
    return Example(labelled, layout, texts, targets, weights * importance, markup, text, page_tokens, is_headline)


def _carried_over(original: Example, texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """A block that the original lacks is no content, unless it is a wording that is."""
    places = {key: place for place, key in enumerate(block_keys(original.texts))}
    keys = block_keys(texts)
    found = np.array([places.get(key, -1) for key in keys], int)
    kept = frozenset(
        key
        for key, text, place in zip(keys, texts, found, strict=True)
        if (letters(text) in content_wordings() if place < 0 else original.targets[place] > 0.5)
    )
    targets, weights = targets_of(replace(original.page, blocks=BlockLabel("", "", kept)), texts, [])
    weights = np.where(found < 0, np.maximum(weights, INSERTED_WEIGHT), weights * COPY_WEIGHT)
    return targets, weights, None if original.is_headline is None else np.append(original.is_headline, 0)[found]


def _best_placed(matches: np.ndarray | None, heading_levels: list[int]) -> np.ndarray | None:
    """Of several blocks with the headline's words, those that are no heading are in a trail or a list of stories."""
    if matches is None or not matches.any():
        return matches
    standing = matches * (1 + (np.array(heading_levels) > 0) + (np.array(heading_levels) == 1))
    return (standing == standing.max()).astype(float)


def _headlines(texts: list[str], labelled: LabelledPage, page: Page) -> np.ndarray | None:
    """Without a labelled title, the longest part of the page's own stands for it, if it has several words."""
    if labelled.blocks:
        return np.array([key == labelled.blocks.headline for key in block_keys(texts)], float) if texts else None
    title = labelled.title or max(TITLE_SEPARATOR.split(page.title), key=len)
    if not labelled.title and len(words(title)) < 4:
        return None
    matches = np.array([len(text) < 2 * len(title) and word_f1(text, title) >= 0.8 for text in texts], float)
    if labelled.title and not any(len(text) < 3 * len(title) and word_f1(text, title) > 0.3 for text in texts):
        return matches  # the page shows none
    return matches if matches.any() else None


def matrix_of(rows: list[list[int]], scales: list[float], width: int = LEXICON_SLOTS) -> sparse.csr_matrix:
    lengths = [len(row) for row in rows]
    values = np.repeat(np.array(scales, np.float32), lengths)
    columns = np.array([column for row in rows for column in row], np.int32)
    return sparse.csr_matrix((values, columns, np.cumsum([0, *lengths])), (len(rows), width))
