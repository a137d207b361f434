"""Against moto's S3 server, with a relay in front that injects faults."""

import boto3
import httpx
import pytest
from moto.server import ThreadedMotoServer

from ccrawl_assets_tests.samples import rows_in
from ccrawl_assets_tests.servers.base import Server, status


class Relay(Server):
    def __init__(self, upstream):
        self.upstream = upstream
        super().__init__()

    def answer(self, exchange, cut_at=None):
        headers = {name: value for name, value in exchange.headers.items() if name != "Host"}
        reply = httpx.get(self.upstream + exchange.path, headers=headers)
        kept = {
            name: reply.headers[name] for name in ("ETag", "Content-Range", "Content-Type") if name in reply.headers
        }
        exchange.reply(reply.status_code, reply.content, kept, cut_at)


@pytest.fixture
def s3(source, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    upstream = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with Relay(upstream) as relay:
        for name, value in {
            "ACCESS_KEY_ID": "a",
            "SECRET_ACCESS_KEY": "b",
            "DEFAULT_REGION": "us-east-1",
            "ENDPOINT_URL": relay.url,
        }.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        client = boto3.session.Session().client("s3", endpoint_url=upstream)
        client.create_bucket(Bucket="mirror")
        for path in filter(lambda path: path.is_file(), source.root.rglob("*")):
            client.upload_file(path, "mirror", f"cc/{path.relative_to(source.root)}")
        yield relay
    server.stop()


def test_throttling_cuts_and_stalls(export, s3, out, tmp_path, waits):
    export("--out", tmp_path / "https")
    s3.fault("00000.warc", status(503))
    s3.fault("00001.warc", lambda exchange: (s3.answer(exchange, 900), exchange.hang_up()))
    s3.fault("00002.warc", lambda exchange: (s3.answer(exchange, 900), s3.stall(exchange)))
    assert export("--source", "s3://mirror/cc", "--timeout", "4").code == 0
    assert rows_in(out) == rows_in(tmp_path / "https")
    assert s3.requested("00001.warc")[-1]["Range"] == "bytes=900-"
    assert all("ccrawl-assets/" in headers["User-Agent"] for _, headers in s3.requests)


def test_refusal_and_missing_credentials_stop_with_advice(export, s3, monkeypatch, tmp_path):
    s3.fault("00000.warc", status(403), times=99)
    assert "AWS credentials" in export("--source", "s3://mirror/cc", "--shards", "0").err
    assert len(s3.requested("00000.warc")) == 1
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    assert "AWS credentials" in export("--source", "s3://mirror/cc").err
