"""Orchestration at the size of a crawl: tiny shards from a manifest of 100,000, published to a loopback Hub."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.measure import COMMAND, export, measure
from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets_tests.samples import CRAWL, REPO, shards
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import WRITE_TOKEN, HubServer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shards", type=int, default=2000)
count = parser.parse_args().shards

with tempfile.TemporaryDirectory() as scratch, HubServer() as hub, CrawlServer(Path(scratch, "crawl")) as source:
    home, out, samples = Path(scratch, "home"), Path(scratch, "out"), []
    write_crawl(source.root, CRAWL, shards(1, 2))
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, 0)] * 100_000)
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
    print(f"status: {measure([*COMMAND, 'status'], home).seconds:.1f} s")
