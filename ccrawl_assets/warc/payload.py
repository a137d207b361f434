"""Undoes the transfer and content encodings that a capture's headers claim, where the claim is true."""

import io
import sys
import zlib

import brotli
from warcio.bufferedreaders import ChunkedDataReader

from ccrawl_assets.errors import PageRefused
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, Capture
from ccrawl_assets.warc.inflate import GZIP_MAGIC as GZIP

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD = b"\x28\xb5\x2f\xfd"
BINARY_FORMATS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"PK\x03\x04", b"RIFF", GZIP, ZSTD)
MAX_GZIP_MEMBERS = 1000


def payload(capture: Capture) -> bytes:
    body = capture.body
    if "chunked" in capture.headers.get("transfer-encoding", "").lower():
        body = ChunkedDataReader(io.BytesIO(body)).read()
    body = decompressed(body, capture.headers.get("content-encoding", ""))
    if body.startswith(BINARY_FORMATS):
        raise PageRefused("not_html")
    return body


def decompressed(body: bytes, content_encoding: str, may_cut: bool = False) -> bytes:
    for encoding in content_encoding.lower().split(",")[:-4:-1]:
        body = _decompressed_once(body, encoding.strip())
        if len(body) > MAX_PAGE_BYTES and not may_cut:
            raise PageRefused("too_large")
    return body


def _decompressed_once(body: bytes, encoding: str) -> bytes:
    """At most a little over the page limit. Old crawls store decoded bodies under the original headers."""
    limit = MAX_PAGE_BYTES + 1
    try:
        if encoding in ("gzip", "x-gzip") and body.startswith(GZIP):
            return _gunzipped(body, limit)
        if encoding == "zstd" and body.startswith(ZSTD):
            return zstd.ZstdDecompressor().decompress(body, limit)
        if encoding in ("deflate", "br") and not _is_text(body):
            if encoding == "br":
                return brotli.Decompressor().process(body, output_buffer_limit=limit)
            return zlib.decompressobj(15 if body[0] & 15 == 8 else -15).decompress(body, limit)
    except (zlib.error, zstd.ZstdError, brotli.error) as error:
        raise PageRefused("bad_encoding") from error
    return body


def _gunzipped(body: bytes, limit: int) -> bytes:
    """Every member, and as much of a cut one as there is: crawlers cut long bodies."""
    parts: list[bytes] = []
    while body.startswith(GZIP) and limit > 0 and len(parts) < MAX_GZIP_MEMBERS:
        member = zlib.decompressobj(31)
        parts.append(member.decompress(body, limit))
        body, limit = member.unused_data, limit - len(parts[-1])
    return b"".join(parts)


def _is_text(body: bytes) -> bool:
    """Deflate and Brotli have no signature, but their output is full of control bytes."""
    return not any(byte < 9 or 13 < byte < 27 for byte in body[:256])
