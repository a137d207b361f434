"""Cross-validation with folds by host."""

import multiprocessing

from ccrawl_assets.extractors.sift import markdown_of, sifted
from ccrawl_assets.extractors.sift.model import Model
from training.examples import Example
from training.fit import fit

FOLDS = 5

_examples: list[Example] = []  # which forked processes inherit, since a layout cannot be pickled


def held_out_markdown(examples: list[Example]) -> list[str]:
    """Each page, but not its altered copy, through a model that has seen no page of its host."""
    models = held_out_models(examples)
    pages = ((e.page.page(), models[e.page.fold(FOLDS)]) for e in examples if not e.page.is_altered)
    return [markdown_of(page, sifted(page, model)) or "" for page, model in pages]


def held_out_models(examples: list[Example], folds: int = FOLDS) -> list[Model]:
    """For each fold, a model that has seen no page of its hosts. One fold more gives the model that has seen all."""
    _examples[:] = examples
    with multiprocessing.get_context("fork").Pool() as pool:
        return list(map(Model.decode, pool.map(_fit_without, range(folds), chunksize=1)))


def _fit_without(fold: int) -> bytes:
    return fit([example for example in _examples if example.page.fold(FOLDS) != fold]).encode()
