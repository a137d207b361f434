"""sift's learned weights, and how they score a page's blocks."""

import hashlib
from functools import cache
from importlib.resources import files

from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.native.weights import Trees, packed, unpacked
from ccrawl_assets.extractors.sift.features import Rows, describe
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.network import Aligned, Network
from ccrawl_assets.extractors.sift.row import LAYOUT_HASH
from ccrawl_assets.extractors.sift.scoring import score

WEIGHTS_FILE = "weights.bin"
LEAST_HEADLINE_ODDS = 0.3  # that the page shows one


class Model:
    def __init__(self, lexicon: bytes, trees: Trees, network: bytes) -> None:
        self._lexicon, self._trees, self._forest, self._network = lexicon, trees, Forest(*trees), network
        self._aligned = Aligned(network)

    def scored(self, layout: Layout) -> tuple[Rows, int]:
        """With the position of the headline, or -1."""
        rows = describe(layout, self._lexicon)
        score(self._forest, rows)
        headline, odds = Network(rows).rescore(self._aligned)
        return rows, headline if odds >= LEAST_HEADLINE_ODDS else -1

    def encode(self) -> bytes:
        return packed(LAYOUT_HASH, (self._lexicon, *self._trees, self._network))

    @classmethod
    def decode(cls, stored: bytes) -> "Model":
        lexicon, *trees, network = unpacked(LAYOUT_HASH, stored, 5)
        return cls(lexicon, Trees(*trees), network)


@cache
def _shipped_weights() -> bytes:
    return files(__package__).joinpath(WEIGHTS_FILE).read_bytes()


@cache
def shipped_model() -> Model:
    return Model.decode(_shipped_weights())


@cache
def shipped_digest() -> str:
    return hashlib.sha256(_shipped_weights()).hexdigest()[:8]
