"""A small sample of a file's rows, so that extractors can be compared after the files are gone.

It holds the rows with the lowest `doc_id`s. Ids are hashes of URLs, so every extractor samples the
same pages of a shard. A file with fewer rows than the sample is in it whole.
"""

import base64
import hashlib
import struct

SAMPLE_ROWS = 256
ENTRY = struct.Struct(">5s3s")  # the start of the id, and a hash of the text


def text_hash(markdown: bytes) -> bytes:
    return hashlib.sha256(markdown).digest()[:3]


class Sampler:
    def __init__(self) -> None:
        self._entries: dict[bytes, bytes] = {}
        self._ceiling = "g"

    def add(self, doc_id: str, hashed_text: bytes) -> None:
        if doc_id < self._ceiling:
            self._entries.setdefault(bytes.fromhex(doc_id[:10]), hashed_text)
            if len(self._entries) > SAMPLE_ROWS:
                highest = max(self._entries)
                del self._entries[highest]
                self._ceiling = highest.hex()

    def encoded(self) -> str:
        return base64.b64encode(b"".join(ENTRY.pack(*entry) for entry in sorted(self._entries.items()))).decode()


def decode_sample(encoded: str) -> list[tuple[bytes, bytes]]:
    return list(ENTRY.iter_unpack(base64.b64decode(encoded)))


def readable(encoded: str) -> dict[str, str]:
    """As history keeps it, where users see it: a hash of the text for the start of each doc_id."""
    return {start.hex(): text.hex() for start, text in decode_sample(encoded)}


def from_readable(sample: dict[str, str] | str) -> str:
    """Earlier releases kept it encoded."""
    if isinstance(sample, str):
        return sample
    return base64.b64encode(bytes.fromhex("".join(start + text for start, text in sorted(sample.items())))).decode()
