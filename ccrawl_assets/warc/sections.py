"""Keeps a record with a wrong length from running into the next, in an archive that is gzipped by record."""

import io
import re
from collections import deque
from typing import Any

from ccrawl_assets.warc.inflate import Inflater

# The first line of a WARC record, or of an ARC record: address, date and length, with other words between.
RECORD_START = re.compile(rb"WARC/\d\.\d+\r?\n|[a-z]+:[^\n]{1,4000} \d{14} [^\n]{0,400}\d\r?\n")
LATER_RECORD = re.compile(rb"\n(?:%s)" % RECORD_START.pattern)
LOOKAHEAD_BYTES = 4500
BLOCK_BYTES = 1 << 18
MAX_KEPT_BYTES = 4 << 20


class Sections(io.RawIOBase):
    """An unpacked archive that seems to end before each gzip member that starts a record, until `advance`."""

    def __init__(self, inflater: Inflater) -> None:
        self._inflater, self._position = inflater, inflater.tell()
        self._ahead: deque[bytes] = deque()  # no block spans two members
        self._begin()

    def _begin(self) -> None:
        self.start, self._members = self._position, 1
        self._kept: list[bytes] = []  # searched only where a record proves damaged, or it grows large
        self._kept_bytes, self._has_more_records = 0, False

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not self._ahead and not self._fetch():
            return 0
        if self._position > self.start and self._position in self._inflater.member_starts:
            if self._record_is_next():
                return 0
            self._members += 1
        block = self._ahead.popleft()
        if len(block) > len(buffer):
            self._ahead.appendleft(block[len(buffer) :])
            block = block[: len(buffer)]
        buffer[: len(block)] = block
        self._position += len(block)
        self._keep(block)
        return len(block)

    def advance(self) -> None:
        """Call it at the end of a section."""
        self._begin()

    def is_one_record(self) -> bool:
        """Whether the section, read to its end, is one gzip member in which no second record starts."""
        self._search_kept()
        return self._inflater.is_gzip is True and self._members == 1 and not self._has_more_records

    def _fetch(self) -> bool:
        if block := self._inflater.block(BLOCK_BYTES):
            self._ahead.append(bytes(block))
        return bool(block)

    def _record_is_next(self) -> bool:
        while len(self._ahead[0]) < LOOKAHEAD_BYTES and not RECORD_START.match(b"".join(self._ahead)):
            if b"\n" in self._ahead[-1] or sum(map(len, self._ahead)) > LOOKAHEAD_BYTES or not self._fetch():
                return False
        return bool(RECORD_START.match(b"".join(self._ahead)))

    def _keep(self, block: bytes) -> None:
        if self._inflater.is_gzip and not self._has_more_records:
            self._kept.append(block)
            self._kept_bytes += len(block)
            if self._kept_bytes > MAX_KEPT_BYTES:
                self._search_kept()

    def _search_kept(self) -> None:
        kept = b"".join(self._kept)
        self._has_more_records = self._has_more_records or bool(LATER_RECORD.search(kept))
        self._kept, self._kept_bytes = [kept[-LOOKAHEAD_BYTES:]], 0
