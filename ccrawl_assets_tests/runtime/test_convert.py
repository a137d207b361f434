"""Shards large enough to be read in slices by the workers."""

import gzip
import random

import pyarrow.parquet as pq
import pytest

import ccrawl_assets
from ccrawl_assets.demo.crawl import shard_path
from ccrawl_assets.warc.slices import Slicer
from ccrawl_assets_tests.runtime.test_pool import FAULTS
from ccrawl_assets_tests.samples import CRAWL, by_record, prose, record, response, rows_in

PAGES = 200


def exchange(number, url=None):
    """About 3 kB when packed."""
    noise = random.Random(number).randbytes(2500).hex()
    url = url or f"https://site{number % 3}.example/{number}"
    body = f"<!-- {noise} --><p>{prose(number)}".encode()
    return by_record(record("request", b"GET / HTTP/1.1\r\n\r\n", url), response(body, url=url))


def archive(changes=None):
    return b"".join((changes or {}).get(number) or exchange(number) for number in range(PAGES))


@pytest.fixture
def shard(source, export):
    """Exports one shard with this content."""

    def call(content, **options):
        (source.root / shard_path(CRAWL, 0)).write_bytes(content)
        return export(shards="0", **options)

    return call


def as_read_in_one_piece(source):
    documents = ccrawl_assets.read(source.root / shard_path(CRAWL, 0), "raw")
    return [(one.url, one.markdown, one.columns["warc_offset"], one.columns["warc_length"]) for one in documents]


def as_exported(out):
    return [(row["url"], row["markdown"], row["warc_offset"], row["warc_length"]) for row in rows_in(out)]


@pytest.mark.parametrize("size", [1, 1000, 70_000, 1 << 20])
def test_cuts_do_not_depend_on_how_the_bytes_arrive(size):
    content = archive()
    slicer = Slicer(content[at : at + size] for at in range(0, len(content), size))
    pieces = [(offset, b"".join(chunks)) for offset, chunks in slicer.pieces()]
    assert len(pieces) > 5
    assert pieces == [(offset, b"".join(chunks)) for offset, chunks in Slicer(iter([content])).pieces()]
    assert b"".join([*(piece for _, piece in pieces), *slicer.rest()]) == content


def test_the_file_is_the_same_with_any_number_of_workers(shard, source, out, monkeypatch):
    monkeypatch.setattr("ccrawl_assets.corpus.writer.ROW_GROUP_ROWS", 50)
    files = set()
    for workers in (1, 4):
        assert shard(archive(), workers=workers, overwrite=True).counts == (1, 0, 0)
        (path,) = out.glob("*.parquet")
        files.add(path.read_bytes())
    assert len(files) == 1
    assert pq.read_metadata(path).num_row_groups > 3
    assert as_exported(out) == as_read_in_one_piece(source)


# Stored as it is, so that its members look like places to cut.
ARCHIVE_INSIDE = gzip.compress(response(b"".join(map(exchange, range(500, 560))), content_type="application/gzip"), 0)


@pytest.mark.parametrize("dedup_digest", [False, True])
def test_a_wrong_cut_loses_and_repeats_nothing(shard, source, out, dedup_digest):
    run = shard(archive({90: ARCHIVE_INSIDE}), workers=2, dedup_digest=dedup_digest)
    assert (run.summary.rows, run.summary.pages) == (PAGES - 1, PAGES - 1)
    assert as_exported(out) == as_read_in_one_piece(source)


def test_screens_see_every_slice_in_order(shard, out, tmp_path):
    (tmp_path / "hosts").write_text("site1.example")
    copy = exchange(3, "https://copy.example/")
    run = shard(archive({150: copy}), workers=2, dedup_digest=True, block_hosts=tmp_path / "hosts")
    assert run.summary.filtered == {"blocked_host": 67, "duplicate_digest": 1}
    assert {row["host"] for row in rows_in(out)} == {"site0.example", "site2.example"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({90: exchange(90)[:-40] + bytes(40)}, "gzip data is corrupt"),
        ({90: by_record(response(b"<p>cut")[:-8])}, "no record starts at unpacked byte 5"),
        ({PAGES - 1: by_record(record("request", b"GET /"))}, "between a request and its response"),
    ],
)
def test_damage_in_any_slice_fails_the_shard_and_is_named(shard, out, changes, cause):
    run = shard(archive(changes), workers=2)
    assert (run.counts, rows_in(out)) == ((0, 0, 1), [])
    assert cause in run.said


def test_a_page_that_ends_its_worker_costs_no_other_page_of_its_slice(shard, out, tmp_path):
    (tmp_path / "faults.py").write_text(FAULTS.replace('url == "crash"', 'url.endswith("/90")'))
    run = shard(archive(), extractor="faults:Faulty")
    assert run.summary.skipped == {"crashed": 1}
    assert [int(row["url"].rpartition("/")[2]) for row in rows_in(out)] == [*range(90), *range(91, PAGES)]
