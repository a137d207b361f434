"""The names of the features, read from the struct that holds them."""

from libc.string cimport memset

import hashlib

from ccrawl_assets.extractors.sift.vocabulary import GROUPS, LANDMARKS

LABELS = {"coverage": GROUPS, "landmarks": LANDMARKS}


def names_in(value, str path):
    if isinstance(value, float):
        return [path]
    labels = value if isinstance(value, dict) else LABELS.get(path.rpartition(".")[2], range(len(value)))
    parts = value.values() if isinstance(value, dict) else value
    return [name for label, part in zip(labels, parts) for name in names_in(part, f"{path}.{label}".lstrip("."))]


cdef Row blank
memset(&blank, 0, sizeof(Row))

FEATURES = tuple(names_in(blank, ""))
assert len(FEATURES) == FEATURE_COUNT
# Of all that gives a weight its meaning: the features in their order, and the words of each group.
LAYOUT_HASH = hashlib.sha256(repr((FEATURES, LABELS)).encode()).digest()[:8]
