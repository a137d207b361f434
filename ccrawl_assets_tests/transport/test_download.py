import gzip

import pytest

from ccrawl_assets.demo.crawl import archive, shard_path
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.storage.download import Download, SourceChanged
from ccrawl_assets.storage.stores import open_source
from ccrawl_assets.support.errors import BadContent, Failure, Fatal, NotFound
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry, retry_after
from ccrawl_assets_tests.samples import CRAWL, page, rows_in
from ccrawl_assets_tests.servers.base import status

CONTENT = bytes(range(256)) * 400


@pytest.fixture
def download(source, waits):
    (source.root / "file").write_bytes(CONTENT)
    return lambda *span, attempts=4: b"".join(
        Download(open_source(source.url, 3), "file", Retry(attempts, Monitor()), *span).chunks()
    )


def test_backoff_grows_and_heeds_retry_after(download, source, waits):
    source.fault("file", status(503), times=2)
    source.fault("file", status(429, Retry_After="90"))
    assert download() == CONTENT
    assert 1 <= waits[0] < waits[1] < waits[2] == 90


def test_retry_after_may_be_a_date():
    assert retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0
    assert retry_after("soon") is None


def test_attempts_are_bounded(download, source):
    source.fault("file", status(503), times=99)
    with pytest.raises(Failure, match="503, 4 times"):
        download()
    assert len(source.requests) == 4


@pytest.mark.slow
def test_cuts_and_stalls_resume_by_range_for_as_long_as_they_advance(download, source):
    source.fault("file", source.cut(10_000), times=5)
    source.fault("file", source.cut(10_000, source.stall))
    assert download(attempts=2) == CONTENT
    assert [headers["Range"] for _, headers in source.requests][-2:] == ["bytes=50000-", "bytes=60000-"]


@pytest.mark.parametrize("span", [(0, None), (30_000, 70_000)])
def test_a_server_that_ignores_range(download, source, span):
    source.fault("file", lambda exchange: (exchange.reply(200, CONTENT, cut_at=50_000), exchange.hang_up()))
    source.fault("file", lambda exchange: exchange.reply(200, CONTENT))
    assert download(*span) == CONTENT[span[0] : span[1]]


def test_a_cut_reply_that_states_no_length_is_completed(download, source):
    source.fault(
        "file", lambda exchange: (exchange.reply(200, CONTENT[:500], {"Content-Length": None}), exchange.hang_up())
    )
    assert download() == CONTENT


def test_a_change_is_noticed_even_without_an_etag(download, source):
    source.fault("file", lambda exchange: (exchange.reply(200, CONTENT, cut_at=500), exchange.hang_up()))
    source.fault("file", lambda exchange: exchange.reply(200, CONTENT[::-1]))
    with pytest.raises(SourceChanged):
        download()


def test_a_range_past_the_end_is_the_contents_fault(download):
    with pytest.raises(BadContent):
        download(len(CONTENT) - 5, len(CONTENT) + 5)


def test_an_export_through_every_fault_gives_the_same_bytes(export, source, out, tmp_path, waits):
    export(out=tmp_path / "calm")
    for action in (
        status(503),
        lambda exchange: exchange.reply(200, b"<html>Please reduce your rate</html>"),
        lambda exchange: exchange.reply(200, {"message": "Slow down"}),
        lambda exchange: exchange.reply(200, b"Slow down", {"Content-Type": "text/plain"}),
        source.cut(700),
    ):
        for pattern in ("collinfo", "00000.warc", "00002.warc"):
            source.fault(pattern, action)
    assert not export().of(Failed)
    assert [path.read_bytes() for path in sorted(out.glob("*.parquet"))] == [
        p.read_bytes() for p in sorted(tmp_path.glob("calm/*.parquet"))
    ]


def test_a_shard_that_changes_midway_is_read_again_whole(export, source, out, waits):
    def replace(exchange):
        (source.root / shard_path(CRAWL, 0)).write_bytes(archive(page(f"new{n}") for n in range(9)))
        exchange.hang_up()

    source.fault("00000.warc", source.cut(1500, replace))
    assert not export(shards="0").of(Failed)
    assert [row["title"] for row in rows_in(out)] == [f"Note new{n}" for n in range(9)]


def test_a_manifest_as_people_save_it_and_one_that_leaves_the_source(export, source):
    manifest = source.root / f"crawl-data/{CRAWL}/warc.paths.gz"
    manifest.write_bytes(gzip.compress(f"\ufeff{shard_path(CRAWL, 0)} \r\n\r\n{shard_path(CRAWL, 1)}\r\n".encode()))
    assert export(source=source.root).counts == (2, 0, 0)
    manifest.write_bytes(gzip.compress(b"../secret"))
    with pytest.raises(Failure, match="outside the source"):
        export(source=source.root)


def test_the_cached_crawl_list_serves_during_an_outage(export, source, waits):
    export(shards="0")
    (source.root / "collinfo.json").write_text("[]")
    assert not export().of(Failed)


@pytest.mark.parametrize(("path", "start"), [("collinfo.json", 10**17), ("crawl-data", 0)])
def test_a_place_that_a_folder_lacks_is_the_locations_fault(source, path, start):
    with pytest.raises((BadContent, NotFound)):
        list(Download(open_source(str(source.root), 3), path, Retry(1, Monitor()), start, start + 5).chunks())


def test_a_403_is_waited_out_on_one_connection(export, source, waits):
    source.fault(r"\d\.warc\.gz", status(403), times=4)
    run = export()
    assert (run.counts, "one connection tries again" in run.said) == ((3, 0, 0), True)
    assert waits[:2] == [60, 300]


def test_a_403_that_lasts_stops_the_run_with_advice(export, source, waits):
    source.fault(r"\d\.warc\.gz", status(403), times=99)
    with pytest.raises(Fatal, match="wait an hour"):
        export()
    assert waits == [60, 300, 900, 2700]
    assert len(source.requested(r"\d\.warc\.gz")) <= 3 + len(waits)
