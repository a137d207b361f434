"""Cross-validation with folds by host."""

import multiprocessing
from collections.abc import Iterator

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift import Sifted, markdown_of, sifted
from ccrawl_assets.extractors.sift.model import Model
from training.examples import Example
from training.fit import fit

FOLDS = 5

_examples: list[Example] = []  # which forked processes inherit, since a layout cannot be pickled


def held_out_markdown(examples: list[Example]) -> list[str]:
    return [markdown_of(page, main) or "" for page, main in held_out(examples)]


def held_out(examples: list[Example]) -> Iterator[tuple[Page, Sifted]]:
    """Each page, but not its altered copy, through a model that has seen no page of its host."""
    models = held_out_models(examples)
    for example in examples:
        if not example.page.is_altered:
            page = example.page.page()
            yield page, sifted(page, models[example.page.fold(FOLDS)])


def held_out_models(examples: list[Example], folds: int = FOLDS) -> list[Model]:
    """For each fold, a model that has seen no page of its hosts. One fold more gives the model that has seen all."""
    _examples[:] = examples
    with multiprocessing.get_context("fork").Pool() as pool:
        return list(map(Model.decode, pool.map(_fit_without, range(folds), chunksize=1)))


def _fit_without(fold: int) -> bytes:
    return fit([example for example in _examples if example.page.fold(FOLDS) != fold]).encode()
