"""sift's learned weights, and the passes that score a page's blocks with them."""

import hashlib
from functools import cache
from importlib.resources import files
from operator import itemgetter

from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.native.weights import Trees, packed, unpacked
from ccrawl_assets.extractors.sift.context import add_context
from ccrawl_assets.extractors.sift.features import Rows, describe
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.row import LAYOUT_HASH
from ccrawl_assets.extractors.sift.scoring import probabilities, score

WEIGHTS_FILE = "weights.bin"
# Menus are most of a page's blocks and the first pass is sure of them, so they skip the larger forest.
SECOND_PASS_FROM = 0.02
# What is left of a headline's score in a menu, where a heading is mostly the site's name or the last step of a trail.
IN_A_MENU = 0.12


class Model:
    def __init__(self, lexicon: bytes, first: Trees, second: Trees, headline: Trees) -> None:
        self._parts = (lexicon, *first, *second, *headline)
        self._lexicon, self._first, self._second = lexicon, Forest(*first), Forest(*second)
        self._headline = Forest(*headline)

    def scored(self, layout: Layout) -> Rows:
        rows = describe(layout, self._lexicon)
        score(self._first, rows)
        add_context(rows, SECOND_PASS_FROM)
        score(self._second, rows, SECOND_PASS_FROM)
        return rows

    def headline(self, rows: Rows) -> tuple[float, int]:
        """The probability and the position of the likeliest."""
        positions = rows.headline_candidates()
        scored = zip(probabilities(self._headline, rows, positions), positions, strict=True)
        weighed = ((own * IN_A_MENU if rows.is_in_menu(at) else own, at) for own, at in scored)
        return max(weighed, key=itemgetter(0), default=(0.0, -1))

    def encode(self) -> bytes:
        return packed(LAYOUT_HASH, self._parts)

    @classmethod
    def decode(cls, stored: bytes) -> "Model":
        parts = unpacked(LAYOUT_HASH, stored, 10)
        return cls(parts[0], Trees(*parts[1:4]), Trees(*parts[4:7]), Trees(*parts[7:]))


@cache
def _shipped_weights() -> bytes:
    return files(__package__).joinpath(WEIGHTS_FILE).read_bytes()


@cache
def shipped_model() -> Model:
    return Model.decode(_shipped_weights())


@cache
def shipped_digest() -> str:
    return hashlib.sha256(_shipped_weights()).hexdigest()[:8]
