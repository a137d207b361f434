"""In a user's own archive, a wrong length costs one record where gzip members show the records' true ends."""

import gzip
import io
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.support.errors import BadContent
from ccrawl_assets.warc.records import Passage
from ccrawl_assets.warc.wacz import read_wacz
from ccrawl_assets_tests.samples import by_record, record, response, wacz
from ccrawl_assets_tests.warc.test_records import HTML, PACKED, PLAIN, captures

PAGES = [response(HTML * 40, url=f"https://a.example/{number}") for number in range(4)]


def with_length(one, change):
    return re.sub(rb"Content-Length: (\d+)", lambda found: b"Content-Length: %s" % change(int(found[1])), one, count=1)


def fates(content, **settings):
    return [capture.refusal or capture.body == HTML * 40 for capture in captures(content, is_own=True, **settings)]


@given(st.integers(0, 3), st.integers(-1100, 5000).filter(lambda off: not 0 <= off <= 4), st.sampled_from([3, 1 << 20]))
def test_a_wrong_length_costs_that_record(which, off, piece):
    damaged = [with_length(one, lambda n: b"%d" % (n + off)) if at == which else one for at, one in enumerate(PAGES)]
    found = captures(by_record(*damaged), piece, is_own=True)
    assert [capture.url[-1] for capture in found] == list("0123")
    assert [capture.refusal for capture in found] == ["unreadable_record" * (at == which) for at in range(4)]
    assert sum(capture.columns["warc_length"] for capture in found) == len(by_record(*damaged))


@pytest.mark.parametrize("length", [b"", b"many", b"-5", b"9" * 30])
def test_so_does_a_length_that_is_no_number(length):
    assert fates(by_record(PAGES[0], with_length(PAGES[1], lambda _: length), PAGES[2])) == [
        True,
        "unreadable_record",
        True,
    ]


def test_so_does_one_in_an_arc_file():
    http = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + HTML * 40
    version = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    start = b"filedesc://a.arc 0.0.0.0 20090101000000 text/plain %d\n%s\n" % (len(version), version)
    records = (
        b"http://a.example/ 192.0.2.1 20090203040506 text/html %d\n%s\n" % (len(http) + off, http)
        for off in (50, 0, -50, 0)
    )
    assert fates(by_record(start, *records)) == ["unreadable_record", True] * 2


@pytest.mark.parametrize("off", [-30, 30, 10**6])
@pytest.mark.parametrize(
    "pack",
    [b"".join, lambda records: gzip.compress(b"".join(records)), lambda r: by_record(b"".join(r[:2]), *r[2:])],
    ids=["plain", "gzipped whole", "two records in a member"],
)
def test_where_other_records_could_be_lost_the_file_fails(pack, off):
    with pytest.raises(BadContent):
        fates(pack([with_length(PAGES[0], lambda n: b"%d" % (n + off)), *PAGES[1:]]))


@pytest.mark.parametrize(
    "content",
    [PACKED, PLAIN, gzip.compress(PLAIN), by_record(*(PLAIN[at : at + 5] for at in range(0, len(PLAIN), 5)))],
    ids=range(4),
)
@pytest.mark.parametrize("piece", [1, 1 << 20])
def test_whole_archives_read_as_a_crawls_do(content, piece):
    assert captures(content, piece, is_own=True) == captures(content)


def test_a_cut_download_still_fails():
    for content in (PACKED[:-9], PLAIN[:-20], by_record(PLAIN[:-40], PLAIN[-40:-20])):
        with pytest.raises(BadContent):
            fates(content)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_wacz(method):
    members = {"archive/a.warc.gz": PACKED, "indexes/index.cdx": b"x", "archive/b.warc": PLAIN}
    found = list(read_wacz(io.BytesIO(wacz(members, method)), "f.wacz", Passage()))
    assert [(capture.columns["warc_filename"], capture.body) for capture in found[::2]] == [
        ("f.wacz#archive/a.warc.gz", HTML),
        ("f.wacz#archive/b.warc", HTML),
    ]


def bomb(mebibytes):
    header = record("metadata", b"").replace(b"Length: 0\r\n\r\n\r\n\r\n", b"Length: %d\r\n\r\n" % (mebibytes << 20))
    return gzip.compress(header) + gzip.compress(bytes(1 << 20)) * mebibytes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: wacz({"notes.txt": b"x"}), "no WACZ"),
        (lambda: wacz({"archive/a.warc.gz": PACKED})[:-30], "cut short or corrupt"),
        (lambda: wacz({"archive/a.warc.gz": PACKED[:-9]}), "in its member 'archive/a.warc.gz', it is cut short"),
        (lambda: wacz({"archive/a.warc": PLAIN}).replace(b"Slack", b"Black"), "Bad CRC"),
        (lambda: wacz({"archive/a.warc": PLAIN}, zipfile.ZIP_BZIP2), "neither stored nor deflated"),
        (lambda: wacz({f"archive/{n}.warc.gz": bomb(100) for n in range(3)}, zipfile.ZIP_DEFLATED), "times its size"),
        (lambda: wacz({"archive/a.warc": bytes(260 << 20)}, zipfile.ZIP_DEFLATED), "times its size"),
    ],
    ids=range(7),
)
def test_a_wacz_that_is_damaged_or_unpacks_without_end(content, message):
    with pytest.raises(BadContent, match=message):
        list(read_wacz(io.BytesIO(content()), "f.wacz", Passage()))


@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), max_size=4))
def test_a_damaged_wacz_gives_pages_or_bad_content(edits):
    content = bytearray(wacz({"archive/a.warc.gz": PACKED}, zipfile.ZIP_DEFLATED))
    for at, byte in edits:
        content[at % len(content)] = byte
    try:
        assert len(list(read_wacz(io.BytesIO(content), "f", Passage()))) == 2
    except BadContent as error:
        assert str(error)
