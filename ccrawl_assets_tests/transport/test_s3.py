"""Against rclone's S3 server, which checks signatures, with a relay in front that injects faults."""

import shutil

import httpx
import pytest

from ccrawl_assets.demo.crawl import archive, shard_path
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.support.errors import Fatal
from ccrawl_assets_tests.samples import CRAWL, page, rows_in, wacz
from ccrawl_assets_tests.servers.base import Server, status
from ccrawl_assets_tests.servers.s3 import needs_rclone, s3_server

pytestmark = needs_rclone


class Relay(Server):
    def __init__(self, upstream):
        self.upstream = upstream
        super().__init__()

    def answer(self, exchange, cut_at=None):
        reply = httpx.get(self.upstream + exchange.path, headers=dict(exchange.headers))
        kept = {
            name: reply.headers[name] for name in ("ETag", "Content-Range", "Content-Type") if name in reply.headers
        }
        exchange.reply(reply.status_code, reply.content, kept, cut_at)


@pytest.fixture
def s3(source, tmp_path, monkeypatch):
    shutil.copytree(source.root, tmp_path / "buckets/mirror/cc")
    with s3_server(tmp_path, monkeypatch) as url, Relay(url) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay


def test_a_missing_object_fails_its_shard_alone(export, s3, tmp_path):
    (tmp_path / "buckets/mirror/cc" / shard_path(CRAWL, 1)).unlink()
    finished = export(source="s3://mirror/cc")
    assert (finished.counts, "does not exist" in finished.said) == ((2, 0, 1), True)


@pytest.mark.slow
def test_throttling_cuts_and_stalls(export, s3, out, tmp_path, waits):
    export(out=tmp_path / "https")
    s3.fault("00000.warc", status(503))
    s3.fault("00001.warc", lambda exchange: (s3.answer(exchange, 900), exchange.hang_up()))
    s3.fault("00002.warc", lambda exchange: (s3.answer(exchange, 900), s3.stall(exchange)))
    assert not export(source="s3://mirror/cc", timeout=4).of(Failed)
    assert rows_in(out) == rows_in(tmp_path / "https")
    assert s3.requested("00001.warc")[-1]["Range"] == "bytes=900-"
    assert all("ccrawl-assets/" in headers["User-Agent"] for _, headers in s3.requests)


def test_a_wrong_key_and_missing_credentials_stop_with_advice(export, s3, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(Fatal, match="AWS credentials"):
        export(source="s3://mirror/cc")
    assert len(s3.requests) == 1
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    with pytest.raises(Fatal, match="AWS credentials"):
        export(source="s3://mirror/cc")


def test_archives_under_a_prefix(export, s3, out, tmp_path):
    folder = tmp_path / "buckets/mirror"
    for name in ("own/a b.warc.gz", "own/2026/c.wacz", "own-too/d.warc.gz", "own/notes.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = archive([page(name[-6:])])
        (folder / name).write_bytes(wacz({"archive/data.warc.gz": content}) if name.endswith("wacz") else content)
    assert export(archives="s3://mirror/own", name="mine").counts == (2, 0, 0)
    assert [row["warc_filename"] for row in rows_in(out)] == ["2026/c.wacz#archive/data.warc.gz", "a b.warc.gz"]
    assert export(archives=folder / "own", name="mine").counts == (0, 2, 0)
