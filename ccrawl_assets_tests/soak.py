"""Kills an export at seeded random moments, then checks that the same command ends as an undisturbed run does.

python -m ccrawl_assets_tests.soak --kills 50
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import CRAWL, shards
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import WRITE_TOKEN, HubServer


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def soak(folder, kills, seed=1):
    """Returns how many kills found the command alive, and the shards and rows published."""
    count, chance = 4 * kills, random.Random(seed)
    write_crawl(folder / "crawl", CRAWL, shards(count, 30))
    with HubServer() as hub, CrawlServer(folder / "crawl") as source:
        hub.clock = iter(range(0, 10**9, 60)).__next__  # no quota, however short the commits
        quiet = dict.fromkeys(("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY"), "1")
        environment = (
            os.environ | quiet | {"HF_ENDPOINT": hub.url, "HF_TOKEN": WRITE_TOKEN, "DAGSTER_HOME": str(folder / "home")}
        )

        def start(name):
            flags = (
                f"--source {source.url} --shards all --extractor raw --commit-batch "
                f"2 --min-free-gb 0 --repo soak/{name}"
            )
            command = [
                sys.executable,
                "-m",
                "ccrawl_assets",
                "markdown",
                "export",
                *flags.split(),
                "--out",
                folder / name,
            ]
            return psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        landed = 0
        for _ in range(kills):
            # Most kills are timed by the Hub's requests, since starting up takes longer than several shards.
            seen, process = len(hub.requests) + chance.choice([0, *range(5, 45, 4)]), start("killed")
            while len(hub.requests) < seen and process.poll() is None:
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.3 if seen else 3))
            if process.poll() is None:
                workers = process.children()
                process.kill()
                landed += process.wait() != 0
                eventually(lambda workers=workers: all(map(is_gone, workers)), 10)
            for path in (folder / "killed").glob("*.parquet"):
                assert pq.read_table(path).num_rows == 30
        assert start("killed").wait() == start("calm").wait() == 0
        killed, calm = hub.datasets["soak/killed"], hub.datasets["soak/calm"]
    assert [killed.files[path] for path in killed.data_paths] == [calm.files[path] for path in calm.data_paths]
    assert sorted(path for commit in killed.commits for path in commit if path.startswith("data/")) == calm.data_paths
    assert killed.card_totals() == calm.card_totals() == (count, 30 * count)
    assert not list((folder / "killed").glob("*.parquet"))
    assert [path.name for path in (folder / "killed/.work").iterdir()] == ["cpu-seconds.tsv"]
    return landed, *killed.card_totals()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(
            "{} kills landed; {} shards and {} rows, each published once.".format(
                *soak(Path(scratch), args.kills, args.seed)
            )
        )
