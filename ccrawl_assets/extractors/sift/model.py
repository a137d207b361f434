"""sift's learned weights, and the two passes that score a page's blocks with them."""

import hashlib
import struct
import zlib
from array import array
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ccrawl_assets.extractors.sift.context import add_context
from ccrawl_assets.extractors.sift.features import describe
from ccrawl_assets.extractors.sift.forest import Forest
from ccrawl_assets.extractors.sift.layout import Layout

WEIGHTS_FILE = "weights.bin"
# Menus are most of a page's blocks and the first pass is sure of them, so they skip the larger forest.
SECOND_PASS_FROM = 0.02
LENGTHS = struct.Struct("<7I")


class Trees(NamedTuple):
    features: bytes
    thresholds: bytes
    leaves: bytes

    def forest(self) -> Forest:
        return Forest(self.features, _floats(self.thresholds), _floats(self.leaves))


def _floats(stored: bytes) -> "memoryview[float]":
    return memoryview(stored).cast("f")


class Model:
    def __init__(self, lexicon: bytes, first: Trees, second: Trees) -> None:
        self._parts = (lexicon, *first, *second)
        self._lexicon, self._first, self._second = _floats(lexicon), first.forest(), second.forest()

    def scores(self, layout: Layout) -> "array[float]":
        """For each block with text, the probability that it is main content."""
        rows = describe(layout, self._lexicon)
        scores = self._first.score_all(rows)
        add_context(layout, rows, scores)
        self._second.rescore(rows, scores, SECOND_PASS_FROM)
        return scores

    def encode(self) -> bytes:
        return zlib.compress(LENGTHS.pack(*map(len, self._parts)) + b"".join(self._parts), 9)

    @classmethod
    def decode(cls, stored: bytes) -> "Model":
        content, parts, start = zlib.decompress(stored), [], LENGTHS.size
        for length in LENGTHS.unpack_from(content):
            parts.append(content[start : start + length])
            start += length
        return cls(parts[0], Trees(*parts[1:4]), Trees(*parts[4:]))


@cache
def _shipped_weights() -> bytes:
    return files(__package__).joinpath(WEIGHTS_FILE).read_bytes()


@cache
def shipped_model() -> Model:
    return Model.decode(_shipped_weights())


@cache
def shipped_digest() -> str:
    return hashlib.sha256(_shipped_weights()).hexdigest()[:8]
