"""The pages of a WARC, WET or ARC stream. warcio parses each record; the framing around it is checked here.

warcio's own iterator ends silently on a cut stream and refuses files that are gzipped whole.
"""

import io
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeadersParserException

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc.capture import (
    KEPT_HEADERS,
    MAX_PAGE_BYTES,
    ONLY_HTML,
    PDF,
    TERMS_HEADERS,
    Capture,
    says_nothing,
    stated_type,
)
from ccrawl_assets.warc.headers import USUAL_BYTES, HeaderParser
from ccrawl_assets.warc.inflate import Inflater, UnpackLimit
from ccrawl_assets.warc.payload import sniffed_type
from ccrawl_assets.warc.sections import RECORD_START, Sections

MAX_HEADER_BYTES = 1 << 20
BUFFER_BYTES = 1 << 18
ARC_CUT_MARK = "x-commoncrawl-ContentTruncated"  # among the HTTP headers, in Common Crawl's ARC files
UNREADABLE = "unreadable_record"
WHOLE_PAGE_STATUSES = ("200", "203")  # the second is a 200 that a proxy has passed on
MEDIA_TYPE = re.compile(r"[a-z]{1,20}/[a-z0-9.+-]{1,80}(?=[\s;,]|$)")


@dataclass
class Passage:
    """What a stretch of an archive held, as far as reading the rest depends on it."""

    media: frozenset[str] = ONLY_HTML  # the types of record that are pages
    unpacked: int = 0
    first_exchange: str = ""  # whether a request or a response came first
    kinds: set[str] = field(default_factory=set)  # of its pages: warc, wet or both
    not_pages: Counter[str] = field(default_factory=Counter)  # other responses and resources, by media type and status
    faults: list[str] = field(default_factory=list)  # for the user, on listed records that cannot be read

    def add(self, later: "Passage") -> None:
        self.unpacked += later.unpacked
        self.first_exchange = self.first_exchange or later.first_exchange
        self.kinds |= later.kinds
        self.not_pages += later.not_pages

    def of_kind(self, captures: Iterable[Capture], wanted: str) -> Iterator[Capture]:
        """No `wanted` means both."""
        for capture in captures:
            kind = wanted if capture.refusal == UNREADABLE else "wet" if capture.is_plain_text else "warc"
            self.kinds.add(kind)
            if wanted in ("", kind):
                yield capture
            else:
                self.not_pages[_label(capture.headers.get("content-type", ""), "conversion" * (kind == "wet"))] += 1


class _Misframed(BadContent):
    """A record does not end where it says, or does not say where."""


class _Stream(io.BufferedReader):
    """Bounds the lines that warcio reads, which it does not do itself."""

    header_budget = MAX_HEADER_BYTES

    def readline(self, size: int | None = -1) -> bytes:
        line = super().readline(self.header_budget if size is None or not 0 <= size < self.header_budget else size)
        self.header_budget -= len(line)
        return line

    def next_record_line(self) -> bytes:
        self.header_budget = MAX_HEADER_BYTES
        while (line := self.readline()) and not line.strip():
            pass
        if not self.header_budget:
            raise _Misframed("it is no WARC, WET or ARC archive, or is corrupt: a line runs past 1 MiB")
        return line


class _Loader(ArcWarcRecordLoader):
    def __init__(self) -> None:
        super().__init__(verify_http=False, arc2warc=False)
        self.warc_parser, self.http_parser = HeaderParser(self.WARC_TYPES), HeaderParser(self.HTTP_TYPES, verify=False)

    def _ensure_target_uri_format(self, rec_headers: Any) -> str | None:
        """Strips WARC 1.0's brackets and no more: warcio also rewrites spaces, which would change `doc_id`."""
        uri = rec_headers.get_header("WARC-Target-URI")
        if uri and uri.startswith("<") and uri.endswith(">"):
            rec_headers.replace_header("WARC-Target-URI", uri := uri[1:-1])
        return uri


def read_captures(
    chunks: Iterator[bytes],
    filename: str,
    offset: int = 0,
    *,
    is_shard: bool = False,
    is_own: bool = False,
    limit: UnpackLimit | None = None,
    passage: Passage | None = None,
) -> Iterator[Capture]:
    """Raises BadContent unless the stream is whole. `offset` is where it starts in the file `filename`.

    `passage` says what came before that, and is brought up to date.

    In a user's own archive, a record that has a gzip member to itself may have a wrong length. It is then a capture
    with a refusal. In a shard of Common Crawl that means damage, and reading it again may mend it.
    """
    passage = passage or Passage()
    inflater = Inflater(chunks, offset, limit, passage.unpacked)
    sections = Sections(inflater) if is_own else None
    stream, loader = _Stream(sections or inflater, USUAL_BYTES), _Loader()
    line = stream.next_record_line()
    archive_format = _format_of(line, offset)
    last_type = ""
    while line:
        start, record = stream.tell() - len(line), None
        try:
            record = _record(loader, stream, line, archive_format, start)
            capture, line = _read_through(record, loader, stream, start, passage.media), stream.next_record_line()
            if sections and line and start == sections.start and not RECORD_START.match(line):
                raise _Misframed(f"no record starts at unpacked byte {stream.tell() - len(line)}")
            last_type = record.rec_type
        except _Misframed:
            if not (sections and start == sections.start and _was_alone(stream, sections)):
                raise
            url = _url_of(_fields(record)) if record else ""
            capture, line = Capture(url or f"{filename}#{inflater.member_starts[start]}", refusal=UNREADABLE), b""
        end = stream.tell() - len(line)
        if isinstance(capture, str):
            passage.not_pages[capture] += 1
        elif capture:
            capture.columns |= {"warc_filename": filename, **_byte_range(inflater, start, end)}
            yield capture
        inflater.member_starts = {at: value for at, value in inflater.member_starts.items() if at >= end}
        passage.first_exchange = passage.first_exchange or (last_type if last_type in ("request", "response") else "")
        passage.unpacked = end
        if sections and not line:
            sections.advance()
            line = stream.next_record_line()
    # Common Crawl writes each request before its response, which shows one kind of cut between records.
    if is_shard and passage.first_exchange == last_type == "request":
        raise BadContent("it is cut short between a request and its response")


def _record(loader: _Loader, stream: _Stream, line: bytes, archive_format: str, start: int) -> ArcWarcRecord:
    try:
        return loader.parse_record_stream(stream, line, archive_format, no_record_parse=True)
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError) as error:
        raise _Misframed(f"no record starts at unpacked byte {start}") from error


def _read_through(
    record: ArcWarcRecord, loader: _Loader, stream: _Stream, start: int, media: frozenset[str]
) -> Capture | str | None:
    if not stream.header_budget or not _states_length(record):
        raise _Misframed(f"the record at unpacked byte {start} has cut or corrupt headers")
    capture = _capture(record, loader, stream, media)
    while record.raw_stream.limit:
        if not record.raw_stream.read(BUFFER_BYTES):
            raise _Misframed(f"it is cut short inside the record at unpacked byte {start}")
    return capture


def _was_alone(stream: _Stream, sections: Sections) -> bool:
    """Skips what is left of a damaged record's section."""
    while stream.read(BUFFER_BYTES):
        pass
    return sections.is_one_record()


def _fields(record: ArcWarcRecord) -> dict[str, str]:
    return {name.lower(): value for name, value in record.rec_headers.headers}


def _url_of(fields: dict[str, str]) -> str:
    return fields.get("warc-target-uri") or fields.get("uri") or ""


def _format_of(first_line: bytes, offset: int) -> str:
    if first_line.startswith(b"WARC/"):
        return "warc"
    if first_line.startswith(b"filedesc://") or (offset and first_line.startswith((b"http://", b"https://"))):
        return "arc"
    raise BadContent("it is no WARC, WET or ARC archive" if first_line else "it is empty")


def _states_length(record: ArcWarcRecord) -> bool:
    length = record.rec_headers.get_header("length" if record.format == "arc" else "Content-Length") or ""
    return length.isascii() and length.isdigit() and len(length) < 19


def _byte_range(inflater: Inflater, start: int, end: int) -> dict[str, int | None]:
    first, after = inflater.member_starts.get(start), inflater.member_starts.get(end)
    if first is None or after is None:
        return {"warc_offset": None, "warc_length": None}
    return {"warc_offset": first, "warc_length": after - first}


def _capture(
    record: ArcWarcRecord, loader: ArcWarcRecordLoader, stream: _Stream, media: frozenset[str]
) -> Capture | str | None:
    """A page, or what a record that holds none is counted as. None for the records that only describe others."""
    if record.rec_type == "revisit":
        return "revisit"
    if record.rec_type not in ("response", "resource", "conversion"):
        return None
    fields = _fields(record)
    url = _url_of(fields)
    capture = Capture(url, digest=fields.get("warc-payload-digest", ""), columns=_record_columns(fields, url))
    identified, status = fields.get("warc-identified-payload-type", ""), ""
    if record.rec_type == "response":
        if not record.length or not url.lower().startswith(("http:", "https:")):
            return _label(record.content_type or "", "")
        try:
            http = loader.http_parser.parse(record.raw_stream)
        except EOFError:
            return None  # the caller finds the record short
        capture.headers = _kept_headers(http.headers)
        capture.columns["truncated"] |= bool(http.get_header(ARC_CUT_MARK))
        declared = capture.headers.get("content-type") or (record.format == "arc" and record.content_type) or ""
        if (status := http.get_statuscode() or "none") not in WHOLE_PAGE_STATUSES:
            return _label(declared, status)
    else:
        capture.headers = {"content-type": (declared := record.content_type or "")}
        capture.is_plain_text = record.rec_type == "conversion"
    is_small = record.raw_stream.limit <= MAX_PAGE_BYTES
    capture.media_type = stated_type(declared, identified, url)
    if not (capture.media_type or capture.is_plain_text) and says_nothing(declared) and url and is_small:
        capture.body = record.raw_stream.read()
        capture.media_type = sniffed_type(capture)
    if not (capture.is_plain_text or capture.media_type in media):
        return _label(identified if says_nothing(declared) and identified else declared, status)
    if not (is_small and stream.header_budget):
        capture.refusal = "too_large"
    elif not url:
        capture.refusal = "no_url"
    else:
        capture.body = capture.body or record.raw_stream.read()
        if PDF in media and not capture.is_plain_text and sniffed_type(capture) == PDF:  # whatever it is called
            capture.media_type = PDF
    return capture


def _label(content_type: str, status: str) -> str:
    """A server may send anything in these places, and the labels are published."""
    media_type = MEDIA_TYPE.match(content_type.strip().lower())
    status = status if status.isdigit() and len(status) == 3 else "conversion" * (status == "conversion")
    return f"{media_type[0] if media_type else 'unknown'} {status}".strip()


def _kept_headers(headers: list[tuple[str, str]]) -> dict[str, str]:
    kept: dict[str, str] = {}
    for name, value in headers:
        if (name := name.lower()) in KEPT_HEADERS:
            is_list = name in kept and name in TERMS_HEADERS
            kept[name] = f"{kept[name]}\n{value}" if is_list else value
    return kept


def _record_columns(fields: dict[str, str], url: str) -> dict[str, object]:
    if stamp := fields.get("archive-date"):
        # ARC records have no id, so derive one that is the same in every run.
        record_id = f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{stamp} {url}').urn}>"
        return {"crawl_date": f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}", "warc_record_id": record_id, "truncated": False}
    return {
        "crawl_date": fields.get("warc-date", "")[:10],
        "warc_record_id": fields.get("warc-record-id", ""),
        "truncated": "warc-truncated" in fields,
    }
