"""Runs a supervised fastText model."""

import heapq
import mmap
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ccrawl_assets.models.vectors import Vectors

MAGIC, VERSION, SUPERVISED = 793712314, 12, 3
TREE, SOFTMAX = 1, 3  # of the losses. The others give each label a probability of its own
PREFIX = "__label__"
HEADER, SHAPE, LABEL = struct.Struct("<3i16x6i16x2i16x"), struct.Struct("<?2q"), struct.Struct("<xqx")
QUANTIZED, CODEBOOK_HEADER, CODEBOOK_COLUMN = struct.Struct("<x?2qi"), 16, 4 * 256


class Header(NamedTuple):
    magic: int
    version: int
    dimensions: int
    word_run: int
    loss: int
    kind: int
    buckets: int
    fewest_letters: int
    most_letters: int
    words: int
    labels: int


class FastText:
    """Raises ValueError for a file that is no such model."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            header = Header(*HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size)))
            if header.magic != MAGIC or header.version != VERSION:
                raise ValueError("it is no fastText file")
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if header.kind != SUPERVISED:
            raise ValueError("it holds word vectors, and has no labels")
        if min(header) < 0 or not header.dimensions * header.labels or header.words + header.labels > len(mapped):
            raise ValueError("it is damaged")
        self._loss, self._vectors = header.loss, Vectors(mapped, HEADER.size, header)
        try:
            at, counts = self._read_labels(mapped, header)
            self._quantized: Any = None if self._read_matrices(mapped, at, header) else _quantized(path)
        except (struct.error, OverflowError):
            raise ValueError("it is cut short") from None
        self._branches = _branches(counts) if header.loss == TREE else np.zeros((2, 0))

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, and a column for each label."""
        return np.array([self._of_quantized(text) if self._quantized else self._of(text) for text in texts])

    def _of(self, text: str) -> np.ndarray:
        scores = (self._output @ np.frombuffer(self._vectors.of(text), np.float32)).astype(float)
        if self._loss == SOFTMAX:
            return (raised := np.exp(scores - scores.max())) / raised.sum()
        right, left = -np.logaddexp(0, -scores), -np.logaddexp(0, scores)
        return np.exp(self._branches[0] @ left + self._branches[1] @ right if self._loss == TREE else right)

    def _of_quantized(self, text: str) -> list[float]:
        found: dict[str, Any] = dict(zip(*self._quantized.predict(text.replace("\n", " "), k=-1), strict=True))
        return [min(1.0, found.get(PREFIX + label) or found.get(label, 0.0)) for label in self.labels]

    def _read_labels(self, mapped: mmap.mmap, header: Header) -> tuple[int, list[int]]:
        at, counts, self.labels = self._vectors.labels_start, list[int](), list[str]()
        for _ in range(header.labels):
            stop = mapped.find(b"\0", at)
            counts += LABEL.unpack_from(mapped, stop)
            self.labels.append(mapped[at:stop].decode(errors="replace").removeprefix(PREFIX))
            at = stop + LABEL.size
        return at, counts

    def _read_matrices(self, mapped: mmap.mmap, at: int, header: Header) -> bool:
        """False for a quantized model."""
        (pruned,) = struct.unpack_from("<q", mapped, HEADER.size - 8)
        at += 8 * min(max(0, pruned), len(mapped))
        is_quantized, rows, columns, middle = _matrix(mapped, at, True)
        stop = _matrix(mapped, middle, is_quantized)[3]
        fits = is_quantized or (rows, columns) == (header.words + header.buckets, header.dimensions)
        if stop != len(mapped) or not fits:
            raise ValueError("it is cut short or damaged")
        if not is_quantized:
            self._vectors.matrix_start = at + SHAPE.size
            self._output = np.frombuffer(mapped[middle + SHAPE.size :], "<f4").reshape(header.labels, header.dimensions)
        return not is_quantized


def _matrix(mapped: mmap.mmap, at: int, may_be_quantized: bool) -> tuple[bool, int, int, int]:
    """Whether it is quantized, its shape, and where it ends."""
    is_quantized, rows, columns = SHAPE.unpack_from(mapped, at)
    if not (is_quantized and may_be_quantized):
        return False, rows, columns, at + SHAPE.size + 4 * rows * columns
    has_norms, rows, columns, codes = QUANTIZED.unpack_from(mapped, at)
    norms = rows + CODEBOOK_HEADER + CODEBOOK_COLUMN
    return (
        True,
        rows,
        columns,
        at + QUANTIZED.size + codes + CODEBOOK_HEADER + CODEBOOK_COLUMN * columns + norms * has_norms,
    )


def _quantized(path: Path) -> Any:
    """Such a model is small, so each worker can have a copy."""
    import fasttext

    return fasttext.load_model(str(path))


def _branches(counts: list[int]) -> np.ndarray:
    """For each side, label and inner node: whether the label lies there, in fastText's Huffman tree."""
    branches = np.zeros((2, len(counts), len(counts)), np.float32)
    # Of two equally common ones, an inner node goes before a label, and a later label before an earlier one.
    nodes = [(count, len(counts) - label, [label]) for label, count in enumerate(counts)]
    heapq.heapify(nodes)
    for inner in range(len(counts) - 1):
        left, right = heapq.heappop(nodes), heapq.heappop(nodes)
        branches[0, left[2], inner] = branches[1, right[2], inner] = 1
        heapq.heappush(nodes, (left[0] + right[0], inner - len(counts), left[2] + right[2]))
    return branches
