"""Cross-validation with folds by host."""

from ccrawl_assets.extractors import sift
from training.examples import Example
from training.fit import fit

FOLDS = 5


def held_out_markdown(examples: list[Example]) -> list[str]:
    """Each page through a model that has seen no page of its host."""
    models = [fit([example for example in examples if example.page.fold(FOLDS) != fold]) for fold in range(FOLDS)]
    pages = [example.page for example in examples]
    return [sift.extract(page.page(), models[page.fold(FOLDS)]) or "" for page in pages]
