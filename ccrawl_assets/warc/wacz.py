"""The pages of a WACZ file, which is a ZIP of WARC files with their indexes."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.inflate import UnpackLimit
from ccrawl_assets.warc.records import Passage, read_captures

ZIP_MAGIC = b"PK\x03\x04"
MEMBER = re.compile(r"(?:^|/)archive/(?:[^/]+/)*[^./][^/]*\.warc(?:\.gz)?$", re.I)
CHUNK_BYTES = 1 << 20
IS_ENCRYPTED = 0x1


def read_wacz(file: IO[bytes], filename: str, not_pages: Counter[str]) -> Iterator[Capture]:
    """A row's `warc_filename` is `filename#member`, and its offset counts from the start of the member."""
    limit, size = UnpackLimit(packed=0), file.seek(0, 2)
    try:
        with zipfile.ZipFile(file) as package:
            members = [member for member in package.infolist() if MEMBER.search(member.filename)]
            _require_readable(members, size)
            for member in members:
                limit.add_packed(member.compress_size)
                with package.open(member) as stream:
                    chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
                    try:
                        name, passage = f"{filename}#{member.filename}", Passage(not_pages=not_pages)
                        yield from read_captures(chunks, name, limit=limit, is_own=True, passage=passage)
                    except BadContent as error:
                        raise BadContent(f"in its member {member.filename!r}, {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise BadContent(f"its ZIP data is cut short or corrupt ({error})") from error


def _require_readable(members: list[zipfile.ZipInfo], size: int) -> None:
    if not members:
        raise BadContent("it is a ZIP file without WARC files under archive/, so no WACZ")
    for member in members:
        # The other methods unpack without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & IS_ENCRYPTED:
            raise BadContent(f"its member {member.filename!r} is encrypted, or neither stored nor deflated")
    if sum(member.compress_size for member in members) > size or min(m.header_offset for m in members) < 0:
        raise BadContent("its members overlap or lie outside it")
    UnpackLimit(sum(member.compress_size for member in members)).count(sum(member.file_size for member in members))
