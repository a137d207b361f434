"""Orchestration at the size of a crawl: tiny shards from a manifest of 100,000, published to a loopback Hub."""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measure import COMMAND, export, measure
from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets_tests.samples import CRAWL, REPO, shards
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import WRITE_TOKEN, HubServer

CRAWL_SHARDS = 100_000
COPY_EVENTS = """
    INSERT INTO event_logs (run_id, event, dagster_event_type, timestamp, step_key, asset_key, partition)
    SELECT run_id, replace(event, partition, :key), dagster_event_type, timestamp, step_key, asset_key, :key
    FROM temp.first_shard
"""
COPY_TAGS = """
    INSERT INTO asset_event_tags (event_id, asset_key, key, value, event_timestamp)
    SELECT copy.id, tag.asset_key, tag.key, tag.value, tag.event_timestamp
    FROM event_logs copy JOIN temp.first_shard USING (asset_key) JOIN asset_event_tags tag ON event_id = first_shard.id
    WHERE copy.id > ?
"""


def finish_crawl(home: Path, done: int) -> None:
    """Copies the first shard's history to all that have none, which running them would take hours to write."""
    with closing(sqlite3.connect(home / "history/runs/index.db")) as database, database:
        (last,) = database.execute("SELECT max(id) FROM event_logs").fetchone()
        database.execute("CREATE TEMP TABLE first_shard AS SELECT * FROM event_logs WHERE partition LIKE '%/000000'")
        database.executemany(COPY_EVENTS, ({"key": f"{CRAWL}/{n:06d}"} for n in range(done, CRAWL_SHARDS)))
        database.execute(COPY_TAGS, (last,))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shards", type=int, default=2000)
count = parser.parse_args().shards

with tempfile.TemporaryDirectory() as scratch, HubServer() as hub, CrawlServer(Path(scratch, "crawl")) as source:
    home, out, samples = Path(scratch, "home"), Path(scratch, "out"), []
    write_crawl(source.root, CRAWL, shards(1, 2))
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, 0)] * CRAWL_SHARDS)
    started = time.monotonic()

    def watch(mib: float) -> None:
        samples.append((time.monotonic() - started, len(source.requests), mib, sum(1 for _ in out.glob("*.parquet"))))

    command = export(source.url, out, "--repo", REPO, "--extractor", "raw", "--limit", count)
    cost = measure(command, home, watch, HF_ENDPOINT=hub.url, HF_TOKEN=WRITE_TOKEN)
    dataset = hub.datasets[REPO]
    print(f"first shard read after {next(at for at, requests, _, _ in samples if requests > 2):.1f} s")
    print(f"{cost.seconds / count:.3f} s a shard; {len(dataset.commits)} commits; card totals {dataset.card_totals()}")
    for quarter in range(4):
        part = [sample for sample in samples if quarter * count <= 4 * sample[1] < (quarter + 1) * count]
        print(
            f"quarter {quarter + 1}: {part[-1][0] - part[0][0]:.0f} s, {max(s[2] for s in part):.0f} "
            f"MiB, {max(s[3] for s in part)} local files"
        )
    finish_crawl(home, count)
    print(f"status with every shard done: {measure([*COMMAND, 'status'], home).seconds:.1f} s")
