"""Quality, CPU time and memory of every engine and of other tools, and the chart of quality against cost."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.chart import draw
from benchmarks.measure import Cost, export, measure, peer
from benchmarks.peers import PEERS
from benchmarks.sources import write_sources
from ccrawl_assets.extractors.registry import ENGINES
from training.pages import read_pages
from training.quality import quality
from training.validate import held_out_markdown

FAST = ("sift", "Resiliparse", "raw", "wet")  # timed on a full shard, so that starting up does not count for much
PLAIN_TEXT = ("wet", "Resiliparse", "datatrove", "rs-trafilatura")
PAGES_PER_CRAWL = 2.1e9


def texts_in(out: Path) -> dict[str, str]:
    rows = [row for path in out.glob("*.parquet") for row in pq.read_table(path).to_pylist()]
    rows += [json.loads(line) for path in out.glob("*.jsonl") for line in path.open()]
    return {row["url"]: row.get("markdown") or row["text"] for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="labelled pages in WCXB's layout")
    parser.add_argument("--peers-python", default=sys.executable, help="the Python that has the other tools")
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    pages, results = read_pages(args.folders), {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        repeats = write_sources(root, pages)

        def run(name: str, source: str) -> Cost:
            out = root / f"{name} {source}"
            if name in PEERS:
                return measure(peer(args.peers_python, name, root / source, out), root)
            return measure(export(root / source, out, "--extractor", name, "--workers", 1), root / f"{out} history")

        for name in (*FAST, *(name for name in (*ENGINES, *PEERS) if name not in FAST)):
            cost, count = run(name, "once"), len(pages)
            if name in FAST:
                cost, count = run(name, "full"), count * repeats
            if name == "sift":
                texts = held_out_markdown(pages)
            else:
                found = texts_in(root / f"{name} once")
                texts = [found.get(page.address, "") for page in pages]
            results[name] = figures(cost, count, quality(pages, texts, is_markdown=name not in PLAIN_TEXT))
            print(name, json.dumps(results[name]), flush=True)
    draw(results, args.out / "quality-cost.svg")


def figures(cost: Cost, pages: int, scores: dict[str, dict[str, float]]) -> dict:
    return {
        "pages": pages,
        "pages_per_core_second": round(pages / cost.cpu_seconds, 1),
        "core_hours_per_crawl": round(PAGES_PER_CRAWL * cost.cpu_seconds / pages / 3600, -1),
        "peak_mib": round(cost.peak_mib),
        "f1": {name: {kind: round(score, 3) for kind, score in kinds.items()} for name, kinds in scores.items()},
    }


if __name__ == "__main__":
    main()
