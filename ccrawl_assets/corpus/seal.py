"""A file's own SHA-256, kept in its footer, so that no changed byte goes unnoticed however long the file waits.

The hash is taken with zeros in its own place.
"""

import hashlib
import os
from pathlib import Path
from typing import BinaryIO

KEY = "sha256"
BLANK = "0" * 64
BEFORE = f'"{KEY}": "'.encode()
CHUNK_BYTES = 1 << 20


def seal(path: Path) -> None:
    """Fills in the blank that the footer was written with."""
    with path.open("r+b") as file:
        at, digest, _ = _hashes(file)
        os.pwrite(file.fileno(), digest.encode(), at)
        os.fsync(file.fileno())


def examine(path: Path) -> tuple[bool, str]:
    """Whether the file has a seal that holds, and its SHA-256."""
    with path.open("rb") as file:
        at, digest, actual = _hashes(file)
        return os.pread(file.fileno(), len(BLANK), at) == digest.encode(), actual


def is_broken(path: Path) -> bool:
    """Whether it has a seal that does not hold."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - CHUNK_BYTES))
        return BEFORE in file.read() and not examine(path)[0]


def _hashes(file: BinaryIO) -> tuple[int, str, str]:
    """Where the seal is, what it should be, and the hash of the file as it is."""
    # The footer's keys come last but for the Arrow schema and a few bytes for each column.
    tail_start = max(0, file.seek(0, os.SEEK_END) - CHUNK_BYTES)
    actual = hashlib.sha256()
    file.seek(0)
    for start in range(0, tail_start, CHUNK_BYTES):
        actual.update(file.read(min(CHUNK_BYTES, tail_start - start)))
    tail, blanked = file.read(), actual.copy()
    at = tail.rfind(BEFORE) + len(BEFORE)
    blanked.update(tail[:at] + BLANK.encode() + tail[at + len(BLANK) :])
    actual.update(tail)
    return tail_start + at, blanked.hexdigest(), actual.hexdigest()
