import gzip
import io
import zlib

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeadersParser

from ccrawl_assets.support.errors import BadContent, PageRefused
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, Capture
from ccrawl_assets.warc.headers import HeaderParser
from ccrawl_assets.warc.payload import payload, zstd
from ccrawl_assets.warc.records import read_captures
from ccrawl_assets_tests.samples import by_record, record, response

HTML = b"<p>Slack water at noon.</p>"
RECORDS = [
    record("warcinfo", b"software: test"),
    response(HTML, url="https://a.example/1"),
    response(HTML, url="https://a.example/2"),
]
PLAIN, PACKED = b"".join(RECORDS), by_record(*RECORDS)


def captures(content, piece=1 << 20, **settings):
    return list(read_captures((content[at : at + piece] for at in range(0, len(content), piece)), "f", **settings))


@pytest.mark.parametrize("piece", [1, 7, 1 << 20])
def test_offsets_select_exactly_their_record(piece):
    for capture, expected in zip(captures(PACKED, piece), RECORDS[1:], strict=True):
        start = capture.columns["warc_offset"]
        assert gzip.decompress(PACKED[start : start + capture.columns["warc_length"]]) == expected


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        gzip.compress(PLAIN, mtime=0),
        by_record(*(PLAIN[at : at + 100] for at in range(0, len(PLAIN), 100))),
        PLAIN.replace(b"WARC/1.0", b"WARC/1.1"),
    ],
)
def test_other_packings_give_the_same_pages_without_offsets(content):
    assert [(c.url[-1], c.body, c.columns["warc_offset"]) for c in captures(content)] == [
        ("1", HTML, None),
        ("2", HTML, None),
    ]


def test_which_records_are_pages():
    content = by_record(
        response(HTML, url="<https://a.example/in brackets>", WARC_Truncated="length"),
        response(
            HTML,
            url="https://a.example/identified",
            content_type="text/plain",
            WARC_Identified_Payload_Type="text/html",
        ),
        record("resource", HTML, "https://a.example/resource", Content_Type="application/xhtml+xml"),
        response(HTML, status="404 Not Found"),
        response(b"{}", content_type="application/json"),
        record("revisit", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"),
        record("response", b"", "dns:a.example"),
    )
    found = [
        (capture.url.removeprefix("https://a.example/"), capture.columns["truncated"]) for capture in captures(content)
    ]
    assert found == [("in brackets", True), ("identified", False), ("resource", False)]


def test_arc():
    http = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + HTML
    version = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    content = b"filedesc://a.arc 0.0.0.0 20090101000000 text/plain %d\n%s\n" % (len(version), version)
    content += b"http://a.example/ 192.0.2.1 20090203040506 text/html %d\n%s\n" % (len(http), http)
    (capture,) = captures(content)
    assert (capture.body, capture.columns["crawl_date"], capture.columns) == (
        HTML,
        "2009-02-03",
        captures(content)[0].columns,
    )


def test_every_cut_inside_a_member_and_every_flipped_byte_is_noticed():
    boundaries = {len(by_record(*RECORDS[:count])) for count in (1, 2)}
    for size in set(range(len(PACKED))) - boundaries:
        with pytest.raises(BadContent):
            captures(PACKED[:size])
    for at in range(len(PACKED)):
        try:
            found = captures(PACKED[:at] + bytes([PACKED[at] ^ 0x10]) + PACKED[at + 1 :])
        except BadContent:
            continue
        assert found == captures(PACKED)  # a gzip header has bytes that nothing reads


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"<html>Service unavailable</html>", "no WARC"),
        (b"x" * (2 << 20), "no WARC"),
        (PLAIN[:-20], "cut short"),
        (PLAIN[: len(RECORDS[0]) + 40], "cut or corrupt headers"),
        (RECORDS[0] + b"junk\r\n" + RECORDS[1], "no record starts"),
        (PACKED + b"trailing junk", "corrupt"),
        (
            by_record(record("request", b"GET /"), RECORDS[1], record("request", b"GET /")),
            "between a request and its response",
        ),
    ],
    ids=range(8),
)
def test_what_is_not_a_whole_archive_says_so(content, message):
    with pytest.raises(BadContent, match=message):
        captures(content, is_shard=True)


def test_an_oversized_page_is_refused_and_the_next_is_read():
    found = captures(by_record(response(b" " * (MAX_PAGE_BYTES + 1)), response(HTML)))
    assert [(capture.refusal, capture.body) for capture in found] == [("too_large", b""), ("", HTML)]


def test_an_archive_that_unpacks_without_end_is_refused():
    header = record("metadata", b"").replace(b"Content-Length: 0", b"Content-Length: 99999999999")
    with pytest.raises(BadContent, match="times its size"):
        captures(gzip.compress(header) + gzip.compress(bytes(16 << 20)) * 200)


@given(
    st.lists(st.tuples(st.integers(0, len(PLAIN)), st.integers(0, 20), st.binary(max_size=8)), max_size=4),
    st.booleans(),
)
def test_damaged_archives_give_pages_or_bad_content(edits, packed):
    content = PLAIN
    for at, removed, inserted in edits:
        content = content[:at] + inserted + content[at + removed :]
    try:
        assert len(captures(gzip.compress(content) if packed else content)) <= 2
    except BadContent as error:
        assert str(error)


ENCODERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


@pytest.mark.parametrize("name", ENCODERS)
def test_encoded_bodies_false_claims_and_bombs(name):
    headers = {"content-encoding": name, "transfer-encoding": "chunked"}
    packed = ENCODERS[name](HTML * 20)
    assert payload(Capture("", b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed), headers)) == HTML * 20
    assert payload(Capture("", HTML, headers)) == HTML
    with pytest.raises(PageRefused, match="too_large"):
        payload(Capture("", ENCODERS[name](bytes(MAX_PAGE_BYTES + 99)), {"content-encoding": name}))


def test_a_body_of_several_gzip_members():
    assert payload(Capture("", gzip.compress(HTML) * 2, {"content-encoding": "gzip"})) == HTML * 2


def test_the_arc_crawls_mark_for_a_cut_record():
    found = captures(
        by_record(response(HTML, "x-commoncrawl-ContentTruncated: TruncatedInDownload\r\n"), response(HTML))
    )
    assert [capture.columns["truncated"] for capture in found] == [True, False]


HEADER_PIECES = [b"Name", b"a-b", b":", b": ", b" ", b"\t", b"\r\n", b"\r\n", b"\n", b"value", b"\xe9", b"X: y\r\n"]


@given(st.lists(st.sampled_from(HEADER_PIECES), max_size=12).map(b"".join), st.integers(1, 80))
def test_headers_are_read_as_warcio_alone_reads_them(block, length):
    def parsed(parser):
        stream = LimitReader(io.BufferedReader(io.BytesIO(b"HTTP/1.1 200 OK\r\n" + block + b"\r\n\r\nbody")), length)
        found = parser(["HTTP/1.1"], verify=False).parse(stream)
        return found.protocol, found.statusline, found.headers, stream.read()

    assert parsed(HeaderParser) == parsed(StatusAndHeadersParser)
