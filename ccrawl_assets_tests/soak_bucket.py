"""Kills an export to S3 and then a refine from and to S3. Both must end with the bytes of an undisturbed local run."""

import os
import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.refine.corpus import text
from ccrawl_assets_tests.samples import CRAWL, page
from ccrawl_assets_tests.servers.s3 import s3_server

SHARDS_PER_KILL = 6


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.parquet")}


def soak_bucket(folder, kills, seed=1):
    chance, happened, bucket = random.Random(seed), Counter(), folder / "buckets/soak"
    bucket.mkdir(parents=True)
    texts = ([text(chance.randrange(100 * kills)) for _ in range(20)] for _ in range(SHARDS_PER_KILL * kills))
    write_crawl(
        folder / "pages",
        CRAWL,
        [[page(f"{s}-{n}", f"<p>{t}") for n, t in enumerate(own)] for s, own in enumerate(texts)],
    )

    def start(*arguments):
        # Half of the runs start on another machine, with no history and no local file.
        machine = folder / f"machine-{chance.choice([0, happened.total()])}"
        own = {"DAGSTER_HOME": str(machine), "XDG_DATA_HOME": str(machine), "DAGSTER_DISABLE_TELEMETRY": "1"}
        command = [sys.executable, "-m", "ccrawl_assets", *map(str, arguments), "--min-free-gb=0", "--workers=1"]
        return subprocess.Popen(
            command, env=os.environ | own | {"AWS_EC2_METADATA_DISABLED": "true"}, stdout=log, stderr=log
        )

    def until_done(name, *arguments):
        """Each kill comes soon after the bucket has got a few more files."""
        for _ in range(kills):
            goal, process = (
                len(list(bucket.rglob("*.*"))) + chance.randrange(1, 30 if name == "refines" else 8),
                start(*arguments),
            )
            while len(list(bucket.rglob("*.*"))) < goal and process.poll() is None:
                time.sleep(0.01)
            process.kill()
            happened[f"{name} to S3 killed"] += process.wait() != 0
        assert start(*arguments).wait() == 0, (folder / "bucket.log").read_text()[-2000:]

    export = ["markdown", "export", "--source", folder / "pages", "--crawl", CRAWL, "--shards=all", "--extractor=raw"]
    with pytest.MonkeyPatch.context() as patch, s3_server(folder, patch), (folder / "bucket.log").open("w") as log:
        until_done("exports", *export, "--out", "s3://soak/md")
        until_done("refines", "refine", "s3://soak/md", "--out", "s3://soak/set")
        assert (
            start(*export, "--out", folder / "md").wait()
            == start("refine", folder / "md", "--out", folder / "set").wait()
            == 0
        )
    assert contents(bucket / "md") == contents(folder / "md")
    assert contents(bucket / "set") == contents(folder / "set") != {}
    return happened
