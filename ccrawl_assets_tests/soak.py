"""Disturbs an export at seeded random moments, then checks that the same command ends as an undisturbed run does.

The export is killed, stopped by a signal, or run as a Dagster run and cancelled. In between, files that wait for their
commit are damaged, and the manifest grows or is shifted for one run. Uploads go through Xet. Then `soak_bucket`
kills exports and refines that write to S3.

python -m ccrawl_assets_tests.soak --kills 200
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import dagster as dg
import psutil
import pyarrow.parquet as pq

from ccrawl_assets.defs.history import History
from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import CRAWL, shards
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import HubServer
from ccrawl_assets_tests.soak_bucket import soak_bucket

PAGES = 30
MAX_SHARDS_PER_KILL = 8
# As Dagster's launcher does it: the run has a process of its own, and cancelling sends that process SIGINT.
DAGSTER_RUN = """
import json, sys, dagster as dg
from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.defs.instance import open_instance

assets = [dg.AssetKey.from_user_string(name) for name in ("warc_shard", "markdown_parquet/raw", "hub_commit/raw")]
config = {"ops": {"shards": {"config": json.loads(sys.argv[1])}}}
build_definitions().resolve_job_def("export").execute_in_process(config, open_instance(), asset_selection=assets)
"""


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Soak:
    def __init__(self, folder, hub, source, seed):
        self.folder, self.hub, self.source, self.chance = folder, hub, source, random.Random(seed)
        self.listed, self.happened, self.damaged = 0, Counter(), set()

    def grow_manifest(self, to):
        self.happened["manifests grown"] += bool(self.listed)
        self.listed = to
        self._list(range(to))

    def _list(self, numbers):
        write_manifest(self.source.root, CRAWL, "warc", [shard_path(CRAWL, number) for number in numbers])

    def start(self, name, as_dagster_run=False):
        options = {"source": self.source.url, "commit_batch": 2, "min_free_gb": 0, "workers": 1, "parallel": 2}
        options |= {"repo": f"soak/{name}", "out": str(self.folder / name)}
        flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
        command = ["-m", "ccrawl_assets", "markdown", "export", "--shards=all", "--extractor=raw", *flags]
        if as_dagster_run:
            keys = [f"{CRAWL}/{number:06d}" for number in range(self.listed)]
            command = ["-c", DAGSTER_RUN, json.dumps(options | {"shard_keys": keys})]
        own = {"DAGSTER_HOME": str(self.folder / "home"), "HF_HOME": str(self.folder / "hf"), "HF_HUB_DISABLE_XET": "0"}
        with (self.folder / "log").open("a") as log:
            return psutil.Popen(
                [sys.executable, *command],
                env=os.environ | self.hub.variables | own | {"DAGSTER_DISABLE_TELEMETRY": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def disturb(self, how):
        """Most ends are timed by the Hub's requests, since starting up takes longer than several shards."""
        requests = self.chance.choice([0, *range(5, 45, 3)] if how == "kills" else range(9, 45, 3))
        seen, process = len(self.hub.requests) + requests, self.start("killed", how == "cancelled runs")
        while len(self.hub.requests) < seen and process.poll() is None:
            time.sleep(0.002)
        time.sleep(self.chance.uniform(0, 0.3 if requests else 2))
        if process.poll() is None:
            workers = process.children()
            process.send_signal({"kills": signal.SIGKILL, "stops": signal.SIGTERM}.get(how, signal.SIGINT))
            self.happened[how] += process.wait(60) != 0
            eventually(lambda: all(map(is_gone, workers)), 10)
        for path in {*(self.folder / "killed").glob("*.parquet")} - self.damaged:
            assert pq.read_table(path).num_rows == PAGES

    def damage_a_waiting_file(self):
        if waiting := sorted((self.folder / "killed").glob("*.parquet")):
            content = bytearray((path := self.chance.choice(waiting)).read_bytes())
            at = self.chance.randrange(len(content))
            content[at : at + 8] = bytes(byte ^ 0x55 for byte in content[at : at + 8])
            path.write_bytes(content)
            self.damaged.add(path)
            self.happened["files damaged"] += 1

    def shift_manifest(self):
        """The run must be refused, and change nothing."""
        if published := self.published():
            self._list([self.listed - 1, *range(self.listed - 1)])
            assert (self.start("killed").wait(), self.published()) == (2, published)
            self._list(range(self.listed))
            self.happened["shifted manifests refused"] += 1

    def published(self):
        return self.hub.datasets["soak/killed"].data_paths if "soak/killed" in self.hub.datasets else []


def soak(folder, kills, seed=1, others=0.2):
    """Goes on until so many kills have found the command alive. `others` is the share of each other disturbance."""
    count = MAX_SHARDS_PER_KILL * kills + 20
    write_crawl(folder / "crawl", CRAWL, shards(count, PAGES))
    with HubServer() as hub, CrawlServer(folder / "crawl") as source:
        hub.clock = iter(range(0, 10**9, 60)).__next__  # no quota, however short the commits
        run = Soak(folder, hub, source, seed)
        while run.happened["kills"] < kills and len(run.published()) < count:
            if run.listed - len(run.published()) < 12 and run.listed < count:
                run.grow_manifest(min(count, run.listed + 16))
            run.disturb("kills")
            if run.chance.random() < others:
                run.disturb(run.chance.choice(["stops", "cancelled runs"]))
            if run.chance.random() < 2 * others:
                run.damage_a_waiting_file()
            if run.chance.random() < others / 4:
                run.shift_manifest()
        assert run.start("killed").wait() == run.start("calm").wait() == 0
        killed, calm = hub.datasets["soak/killed"], hub.datasets["soak/calm"]
        assert hub.requested("/v1/shards")
    assert [killed.files[path] for path in killed.data_paths] == [calm.files[path] for path in calm.data_paths]
    assert sorted(path for commit in killed.commits for path in commit if path.startswith("data/")) == calm.data_paths
    assert killed.card_totals() == calm.card_totals() == (run.listed, PAGES * run.listed)
    assert len({row["url"] for row in killed.rows()}) == PAGES * run.listed
    with dg.DagsterInstance.local_temp(str(folder / "home")) as instance:
        keys = [f"{CRAWL}/{number:06d}" for number in range(run.listed)]
        summaries = History(instance).summaries(dg.AssetKey(["markdown_parquet", "raw"]), keys)
    assert [summary.rows for summary in summaries.values()] == [PAGES] * run.listed
    # A damaged file that the Hub already had whole is no copy of it, and is not ours to delete.
    assert {*(folder / "killed").glob("*.parquet")} <= run.damaged
    assert [path.name for path in (folder / "killed/.work").iterdir()] == ["cpu-seconds.tsv"]
    return run.happened + Counter(shards=run.listed, rows=PAGES * run.listed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        happened = soak(Path(scratch), args.kills, args.seed) + soak_bucket(
            Path(scratch), args.kills // 10 + 1, args.seed
        )
    print(", ".join(f"{count:,} {name}" for name, count in happened.items()) + "; every row was published once.")
