"""A model's file: the hash of the features that it was trained on, and its parts."""

import struct
import zlib
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple


class Trees(NamedTuple):
    features: bytes
    thresholds: bytes
    leaves: bytes


def packed(layout_hash: bytes, parts: Sequence[bytes]) -> bytes:
    return zlib.compress(struct.pack(f"<8s{len(parts)}I", layout_hash, *map(len, parts)) + b"".join(parts), 9)


def unpacked(layout_hash: bytes, stored: bytes, count: int) -> list[bytes]:
    content, header = zlib.decompress(stored), struct.Struct(f"<8s{count}I")
    trained_on, *lengths = header.unpack_from(content)
    if trained_on != layout_hash:
        raise ValueError("These weights were trained on other features. Train them again, as docs/development.md says.")
    return [content[start:stop] for start, stop in pairwise(accumulate(lengths, initial=header.size))]
