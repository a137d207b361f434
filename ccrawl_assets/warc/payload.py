"""Undoes the transfer and content encodings that a capture's headers claim, where the claim is true."""

import io
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import brotli
from warcio.bufferedreaders import ChunkedDataReader

from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.warc.capture import HTML, MAX_PAGE_BYTES, PDF, Capture
from ccrawl_assets.warc.inflate import GZIP_MAGIC as GZIP

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD = b"\x28\xb5\x2f\xfd"
BINARY_FORMATS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"PK\x03\x04", b"RIFF", GZIP, ZSTD)
MAX_MEMBERS = 1000
SNIFFED_BYTES = 4096
BEFORE_A_PDF = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*+(?=%PDF-)")
HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:\s|<\?xml[^>]*+>|<!--(?:(?!-->).)*+-->)*+"
    rb"<(?:!doctype\s+html|html|head|body|title|meta|link|script|style|iframe|div|table|h[1-6]|p|a|b|br|font|center"
    rb"|main|article|section|header|ul)[\s>/]",
    re.I | re.S,
)


def payload(capture: Capture) -> bytes:
    body = capture.body
    if "chunked" in capture.headers.get("transfer-encoding", "").lower():
        body = ChunkedDataReader(io.BytesIO(body)).read()
    body = decompressed(body, capture.headers.get("content-encoding", ""))
    if capture.media_type != PDF and body.startswith(BINARY_FORMATS):
        raise PageRefused("not_html" if capture.media_type == HTML else "not_text")
    return body


def pdf_start(body: bytes) -> int | None:
    """The script that serves a PDF may write a BOM or blank lines before it."""
    found = BEFORE_A_PDF.match(body, 0, SNIFFED_BYTES)
    return found.end() if found else None


def sniffed_type(capture: Capture) -> str:
    """HTML, PDF or nothing, by its first bytes, for a capture whose headers do not say."""
    try:
        start = payload(replace(capture, media_type=PDF))[:SNIFFED_BYTES]
    except PageRefused:
        return ""
    if pdf_start(start) is not None:
        return PDF
    return HTML if HTML_START.match(start.replace(b"\0", b"")) else ""  # which reads UTF-16 too


def decompressed(body: bytes, content_encoding: str, may_cut: bool = False, must_end: bool = False) -> bytes:
    """Crawlers cut long bodies, so an archived one gives as much as it holds. With `must_end` that is refused."""
    for encoding in content_encoding.lower().split(",")[:-4:-1]:
        try:
            body, has_ended = _decompressed_once(body, encoding.strip())
        except (zlib.error, zstd.ZstdError, brotli.error) as error:
            raise PageRefused("bad_encoding") from error
        if len(body) > MAX_PAGE_BYTES and not may_cut:
            raise PageRefused("too_large")
        if must_end and not has_ended and len(body) <= MAX_PAGE_BYTES:
            raise PageRefused("bad_encoding")
    return body


def _decompressed_once(body: bytes, encoding: str) -> tuple[bytes, bool]:
    """At most a little over the page limit. Old crawls store decoded bodies under the original headers."""
    limit = MAX_PAGE_BYTES + 1
    if encoding in ("gzip", "x-gzip") and body.startswith(GZIP):
        return _every_member(body, GZIP, partial(zlib.decompressobj, 31), limit)
    if encoding == "zstd" and body.startswith(ZSTD):
        return _every_member(body, ZSTD, zstd.ZstdDecompressor, limit)
    if encoding == "br" and not _is_text(body):
        stream = brotli.Decompressor()
        return stream.process(body, output_buffer_limit=limit), stream.is_finished()
    if encoding == "deflate" and not _is_text(body):
        member = zlib.decompressobj(15 if body[0] & 15 == 8 else -15)
        return member.decompress(body, limit), member.eof
    return body, True


def _every_member(body: bytes, signature: bytes, decompressor: Callable[[], Any], limit: int) -> tuple[bytes, bool]:
    parts: list[bytes] = []
    has_ended = False
    while body.startswith(signature) and limit > 0 and len(parts) < MAX_MEMBERS:
        member = decompressor()
        parts.append(member.decompress(body, limit))
        body, limit, has_ended = member.unused_data, limit - len(parts[-1]), member.eof
    return b"".join(parts), has_ended and not body.startswith(signature)


def _is_text(body: bytes) -> bool:
    """Deflate and Brotli have no signature, but their output is full of control bytes."""
    return not any(byte < 9 or 13 < byte < 27 for byte in body[:256])
