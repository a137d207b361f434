import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import boto3
import pytest

from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.index import entries_of, in_files, write_index
from ccrawl_assets_tests.refine.corpus import row, write
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in
from ccrawl_assets_tests.servers.s3 import needs_rclone
from ccrawl_assets_tests.soak_bucket import soak_bucket


def contents(folder, pattern="**/*.parquet"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern)}


@needs_rclone
@pytest.mark.slow
def test_an_export_resumes_is_adopted_and_leaves_nothing_on_the_disk(command, cli, bucket, source, home, out, hub):
    def export(*flags):
        return command("--out", "S3://team/md/", *flags)

    command()
    assert export("--shards", "0").counts == "1 written, 0 skipped, 0 failed of 1"
    assert export().counts == "2 written, 1 skipped, 0 failed of 3"
    assert contents(bucket / "md") == contents(out) and not list(Path("data").rglob("*.parquet"))
    read = len(source.requested(r"\d\.warc\.gz"))
    shutil.rmtree(home)
    assert export().counts == "0 written, 3 skipped, 0 failed of 3"
    assert "holds another recipe" in export("--links=false").err
    assert export("--repo", REPO).counts == "3 committed, 0 skipped, 0 failed of 3"
    assert len(source.requested(r"\d\.warc\.gz")) == read and hub.datasets[REPO].rows() == rows_in(out)
    assert contents(bucket / "md") == contents(out) and not list(Path("data").rglob("*.parquet"))
    for reader in ("compare", "dedup"):
        here, there = (json.loads(cli(reader, place, "--json").out) for place in (out, "s3://team/md"))
        assert here.get("overlap", here) == there.get("overlap", there)
    assert json.loads(cli("status", "--out", "s3://team/md", "--json").out)[0]["shards"] == "0-2"


@needs_rclone
@pytest.mark.parametrize("flags", [[], ["--repo", SET]], ids=["bucket", "repo"])
@pytest.mark.slow
def test_refine_reads_and_writes_a_bucket(refine, bucket, out, hub, flags):
    write(bucket / "jan/a.parquet", [row("one"), row("two", language="deu"), row("junk", "no")])
    write(bucket / "feb/a.parquet", [row("three")])
    refine(bucket / "jan")
    arguments = ["--out", "s3://team/set", *flags]
    refine("s3://team/jan", *arguments)
    assert contents(bucket / "set") == contents(out) and (bucket / "set/report.html").exists()
    assert not list(Path("data").rglob("*.parquet"))
    shutil.rmtree("data")
    assert "writing" not in refine("s3://team/jan", *arguments).err
    assert "s3://team/jan" in refine("s3://team/feb", *arguments, code=2).err
    refine("s3://team/feb/a.parquet", "--overwrite", *arguments)
    assert names(kept_in(bucket / "set")) == names(hub.datasets[SET].rows() if flags else [row("three")]) == ["three"]


@needs_rclone
@pytest.mark.slow
def test_a_damaged_file_is_made_again_and_a_leftover_replaces_no_other_recipe(command, bucket, out):
    command("--out", "s3://team/md", "--mask-pii")
    whole, first = contents(bucket / "md"), min((bucket / "md").glob("*.parquet"))
    boto3.client("s3").put_object(Bucket="team", Key=f"md/{first.name}", Body=b"garbage")
    assert command("--out", "s3://team/md", "--mask-pii").counts == "1 written, 2 skipped, 0 failed of 3"
    command()
    shutil.copy(out / first.name, *Path("data").glob("*/buckets/*"))
    assert command("--out", "s3://team/md", "--shards", "0").code == 2 and contents(bucket / "md") == whole


@needs_rclone
def test_a_missing_bucket_is_refused_before_any_download(command, bucket, source):
    finished = command("--out", "s3://absent/md")
    assert (finished.code, source.requested(r"\d\.warc\.gz")) == (2, []) and "does not exist" in finished.err


def test_expired_credentials_are_named_and_not_tried_again(command, monkeypatch):
    class Expired(BaseHTTPRequestHandler):
        def do_PUT(self):
            asked.append(self.path)
            self.send_response(400)
            self.end_headers()
            self.wfile.write(b"<Error><Code>ExpiredToken</Code></Error>")

    asked, server = [], HTTPServer(("127.0.0.1", 0), Expired)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "old")
    assert "credentials have expired" in command("--out", "s3://team/md").err and len(asked) == 1
    server.shutdown()


@needs_rclone
@pytest.mark.slow
def test_kills_change_no_byte_in_the_bucket(tmp_path):
    assert min(soak_bucket(tmp_path, kills=3).values()) >= 2


@needs_rclone
@pytest.mark.slow
def test_a_list_is_written_to_a_bucket_and_read_from_it(cli, export, bucket, source, out):
    write_index(source.root, CRAWL, in_files(entries_of(source.root, CRAWL)))
    shutil.copytree(source.root, bucket / "mirror")
    locate = ["locate", "--source", "s3://team/mirror", "--where", "url LIKE '%-1'", "--out", "s3://team/l/a.parquet"]
    assert cli(*locate).out.startswith("locate: 3 records") and "has the answer" in cli(*locate).err
    export(locations="s3://team/l/a.parquet", source="s3://team/mirror")
    assert len(rows_in(out)) == 3
    export(locations="s3://team/mirror/cc-index")
    assert len(rows_in(out)) == 12
