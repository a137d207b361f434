"""The pages of a WACZ file, which is a ZIP of WARC files with their indexes, or a ZIP of such ZIPs."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import IO

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.inflate import UnpackLimit
from ccrawl_assets.warc.records import Passage, read_captures

ZIP_MAGIC = b"PK\x03\x04"
MEMBER = re.compile(r"(?:^|/)archive/(?:[^/]+/)*[^./][^/]*\.warc(?:\.gz)?$", re.I)
INNER_PACKAGE = re.compile(r"(?:^|/)[^./][^/]*\.wacz$", re.I)
CHUNK_BYTES = 1 << 20
IS_ENCRYPTED = 0x1


def read_wacz(file: IO[bytes], filename: str, whole: Passage) -> Iterator[Capture]:
    """A row's `warc_filename` is `filename#member`, and its offset counts from the start of the member."""
    size = file.seek(0, 2)
    try:
        yield from _read_package(file, size, filename, whole, UnpackLimit(packed=0), is_inner=False)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        if isinstance(error, BadContent):
            raise
        raise BadContent(f"its ZIP data is cut short or corrupt ({error})") from error


def _read_package(
    file: IO[bytes], size: int, filename: str, whole: Passage, limit: UnpackLimit, is_inner: bool
) -> Iterator[Capture]:
    with zipfile.ZipFile(file) as package:
        patterns = (MEMBER,) if is_inner else (MEMBER, INNER_PACKAGE)
        members = [member for member in package.infolist() if any(p.search(member.filename) for p in patterns)]
        _require_readable(members, size)
        # To step back in a member is to read it again from its start.
        for member in sorted(members, key=attrgetter("header_offset")) if is_inner else members:
            if not is_inner:
                limit.add_packed(member.compress_size)
            name = f"{filename}#{member.filename}"
            with package.open(member) as stream:
                try:
                    if MEMBER.search(member.filename):
                        chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
                        passage = Passage(whole.media, not_pages=whole.not_pages)
                        yield from read_captures(chunks, name, limit=limit, is_own=True, passage=passage)
                    else:
                        yield from _read_package(stream, member.file_size, name, whole, limit, is_inner=True)
                except BadContent as error:
                    raise BadContent(f"in its member {member.filename!r}, {error}") from error


def _require_readable(members: list[zipfile.ZipInfo], size: int) -> None:
    if not members:
        raise BadContent("it is a ZIP file with neither WARC files under archive/ nor WACZ files, so no WACZ")
    for member in members:
        # The other methods unpack without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & IS_ENCRYPTED:
            raise BadContent(f"its member {member.filename!r} is encrypted, or neither stored nor deflated")
    if sum(member.compress_size for member in members) > size or min(m.header_offset for m in members) < 0:
        raise BadContent("its members overlap or lie outside it")
    UnpackLimit(sum(member.compress_size for member in members)).count(sum(member.file_size for member in members))
