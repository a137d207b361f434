import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.locate.query import Query
from ccrawl_assets_tests.index import entries_of, entry, in_files, write_index
from ccrawl_assets_tests.samples import CRAWL, rows_in
from ccrawl_assets_tests.servers.base import status

FILE = f"crawl-data/{CRAWL}/a.warc.gz"
PDF = {"content_mime_detected": "application/pdf", "content_mime_type": "application/octet-stream"}
CAPTURES = {
    "https://example.com/": {"content_languages": "eng"},
    "https://www.example.com/docs/a": {"content_languages": "vie,eng"},
    "https://a.b.example.com:8080/": {"content_languages": "eng,vie"},
    "https://example.com:81/": {"content_mime_detected": "application/xhtml+xml", "content_truncated": "length"},
    "https://example.com/gone": {"fetch_status": 404},
    "https://example.com/a.pdf": PDF,
    "https://example.com/cut.pdf": PDF | {"content_truncated": "length"},
    "https://example.com/not.pdf": {"content_mime_type": "application/pdf"},
    "https://example-shop.com/": {"content_languages": "zho"},
    "https://notexample.com/": {"content_mime_detected": None, "content_mime_type": "Text/Plain; charset=utf-8"},
    "https://example.com.vn/": {"content_languages": "vie"},
    "https://xn--bcher-kva.ac.uk/": {"content_mime_detected": "image/png"},
}
SITE = {0, 1, 2, 3, 5, 7}


def urls(path="list.parquet"):
    return pq.read_table(path)["url"].to_pylist()


@pytest.fixture
def locate(cli, source, waits):
    return lambda *flags: cli("locate", "--source", source.url, "--crawl", CRAWL, "--out", "list.parquet", *flags)


@pytest.fixture
def index(source):
    entries = [entry(url, FILE, 10**6 * at, 100, **own) for at, (url, own) in enumerate(CAPTURES.items())]
    files = [
        *in_files(entries, 3),
        ("robotstxt", in_files([entry("https://example.com/robots.txt", FILE, 5, 5)])[0][1]),
    ]
    return write_index(source.root, CRAWL, files, row_group_size=2)


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--domain example.com", SITE),
        ("--domain HTTPS://Example.com/", SITE),
        ("--domain *.example.com", SITE),
        ("--domain www.example.com", {1}),
        ("--domain b.example.com,notexample.com --domain bücher.ac.uk", {2, 9, 11}),
        ("--tld .VN --tld ac.uk", {10, 11}),
        ("--lang vi", {1, 2, 10}),
        ("--lang cmn --lang vie --tld com", {1, 2, 8}),
        ("--mime application/pdf", {5}),
        ("--mime text --mime image/*", {9, 11}),
        ("--mime text/html --domain example.com", SITE - {5}),
        ("--where url_path.contains('docs') --where subset='warc'", {1}),
        ("--where fetch_status=404", set()),
    ],
)
def test_filters(locate, index, flags, wanted):
    finished = locate(*flags.split())
    assert finished.code == 0 and finished.out.startswith(f"locate: {len(wanted)} record")
    assert urls() == [url for at, url in enumerate(CAPTURES) if at in wanted]
    assert not list(Path().glob(".list*"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--domain", ""], "--domain is empty"),
        (["--domain", "example.com/docs"], "url_path LIKE"),
        (["--domain", "a'b.com"], "takes a name"),
        (["--lang", "vietnamese"], "Did you mean 'vie'"),
        (["--mime", "docx"], "takes a type"),
        (["--where", "size > 1"], "needs the column size"),
        (["--where", "url"], "true or false"),
        (["--where", "url IN (FROM 'x.csv')"], "a query"),
        (["--crawl", "2020-99"], "There is no crawl"),
        (["--crawl", "CC-NEWS-2026-07"], "no columnar index"),
        (["--out", "list.csv"], "name of a Parquet file"),
    ],
)
def test_a_mistake_is_named_and_writes_no_list(locate, index, flags, cause):
    finished = locate(*flags)
    assert (finished.code, cause in finished.err, Path("list.parquet").exists()) == (2, True, False)


def test_another_file_is_not_replaced_and_an_earlier_list_is(locate, index, source):
    pq.write_table(pa.table({"mine": [1]}), "mine.parquet")
    assert "no list that `locate` wrote" in locate("--out", "mine.parquet").err
    first = locate("--tld", "vn")
    source.requests.clear()
    assert locate("--tld", "vn").out == first.out and len(source.requested("parquet")) == 3
    assert locate("--tld", "uk").code == 0 and urls() == [list(CAPTURES)[11]]


def test_an_older_crawl_lacks_columns(locate, source):
    ((_, rows),) = in_files([entry("https://example.com/", FILE, 0, 9)], 1)
    lacking = rows.drop_columns(["content_languages", "content_truncated", "content_mime_detected"])
    write_index(source.root, CRAWL, [("warc", lacking)])
    assert locate("--mime", "html").code == 0 and len(urls()) == 1
    assert "--lang needs the column content_languages" in locate("--lang", "vie").err


@pytest.mark.parametrize("layout", ["sorted", "shuffled", "no statistics"])
def test_a_domain_is_found_whatever_the_order_and_little_else_is_read(locate, source, layout):
    choose = random.Random(1)
    labels = ["a", "a-b", "ab", "www", "www2", "b", "1"]
    hosts = [".".join([*choose.choices(labels, k=choose.randint(1, 3)), "org"]) for _ in range(40)] + ["10.0.0.1"]
    hosts += [f"{number}.net" for number in range(300)]
    pages = [f"https://{choose.choice(hosts)}/{choose.randbytes(30).hex()}" for _ in range(6000)]
    ((_, rows),) = in_files((entry(url, FILE, 1000 * at, 9) for at, url in enumerate(pages)), 1)
    groups = [rows[start : start + 200] for start in range(0, len(rows), 200)]
    if layout == "shuffled":
        choose.shuffle(groups)
    settings = {"row_group_size": 200, "write_statistics": layout != "no statistics"}
    write_index(source.root, CRAWL, [("warc", pa.concat_tables(groups))], **settings)
    for domain in [*choose.sample(hosts[:40], 4), "10.0.0.1", "www.org", "7.net"]:
        finished = locate("--domain", domain)
        assert urls() == [url for url in pages if f".{url.split('/')[2]}".endswith(f".{domain}")]
    assert float(re.search(r"\(([\d.]+)%\)", finished.err)[1]) < 15  # most of it the footer


def test_a_run_that_fails_goes_on_where_it_stopped(locate, index, source):
    source.fault("part-00002", source.answer)  # its first request
    source.fault("part-00002", status(503), times=2)
    assert locate("--domain", "com", "--parallel", 1, "--retries", 2).code == 1
    assert not Path("list.parquet").exists()
    source.requests.clear()
    assert "2 were read by an earlier run" in locate("--domain", "com").err
    assert len(source.requested("part-0000[01]")) == 2 and len(urls()) == 8


def test_faults_of_the_network_change_nothing(locate, index, source, waits):
    for fault in (status(503), source.cut(3), source.answer, source.cut(5), status(403), source.answer, status(429)):
        source.fault("part-00001", fault)
    assert locate("--domain", "example.com").code == 0
    assert len(urls()) == len(SITE) and 60 in waits


@pytest.mark.parametrize("damage", [lambda content: content[:-20], lambda content: b"oops" + content[4:]])
def test_a_damaged_index_file_is_named(locate, index, damage):
    index[1].write_bytes(damage(index[1].read_bytes()))
    finished = locate("--tld", "com")
    assert finished.code == 1 and f"{index[1].name} is damaged" in finished.err


def test_an_export_fetches_what_was_forecast(locate, source, export, out):
    entries = list(entries_of(source.root, CRAWL))
    write_index(source.root, CRAWL, in_files(entries))
    finished = locate("--where", "url NOT LIKE '%-1' AND url NOT LIKE '%/2-%'")
    source.requests.clear()
    export(locations="list.parquet")
    spans = [re.findall(r"\d+", headers["Range"]) for headers in source.requested("warc.gz")]
    size = sum(int(last) + 1 - int(first) for first, last in spans)
    assert f"({size:,} bytes) in {len(spans)} requests" in finished.out
    assert [row["url"] for row in rows_in(out)] == urls() and len(urls()) == 6


def test_the_query_says_what_media_its_export_needs():
    media = [Query.of(mime=[typed]).media for typed in ("html", "application/pdf", "text/*", "image/png")]
    assert media == ["", "pdf", "html,text", ""]
