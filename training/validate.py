"""Cross-validation with folds by host."""

import multiprocessing
from collections.abc import Iterable, Iterator

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift import Sifted, markdown_of, sifted
from ccrawl_assets.extractors.sift.model import Model
from training.examples import Example, examples_of
from training.fit import fit
from training.pages import FOLDS, LabelledPage
from training.written import written_pages

NO_FOLD = -1
NEVER_TRAINED_ON = ("daniel", "sites", "unseen-manuals")

_examples: list[Example] = []  # which forked processes inherit, since a layout cannot be pickled


def held_out_markdown(pages: list[LabelledPage]) -> list[str]:
    return [markdown_of(page, main) or "" for page, main in held_out(pages)]


def held_out(pages: list[LabelledPage]) -> Iterator[tuple[Page, Sifted]]:
    """Each page through a model that has seen no page of its host."""
    models = models_without(range(FOLDS), pages)
    for labelled in pages:
        yield (page := labelled.page()), sifted(page, models[labelled.fold(FOLDS)])


def models_without(folds: Iterable[int], pages: list[LabelledPage]) -> list[Model]:
    """For each fold, a model of the written pages and these, without that fold's hosts."""
    _examples[:] = examples_of([page for page in pages if page.collection not in NEVER_TRAINED_ON] + written_pages())
    with multiprocessing.get_context("fork").Pool() as pool:
        return list(map(Model.decode, pool.map(_fit_without, folds, chunksize=1)))


def _fit_without(fold: int) -> bytes:
    return fit([example for example in _examples if example.page.fold(FOLDS) != fold]).encode()
