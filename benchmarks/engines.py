"""Quality, CPU time and memory of every engine and of other tools, and the chart of quality against cost."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.chart import draw
from benchmarks.measure import Cost, export, measure
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.demo.crawl import DEMO_CRAWL, SamplePage, shard_path, write_crawl
from ccrawl_assets.extractors.registry import ENGINES
from training.examples import examples_of
from training.pages import read_pages
from training.quality import quality
from training.validate import held_out_markdown

FAST_ENGINES = ("sift", "raw", "wet")
PLAIN_TEXT = ("wet", "resiliparse", "datatrove")
PAGES_PER_CRAWL = 2.1e9


def texts_in(out: Path) -> dict[str, str]:
    rows = [row for path in out.glob("*.parquet") for row in pq.read_table(path).to_pylist()]
    rows += [json.loads(line) for path in out.glob("*.jsonl") for line in path.open()]
    return {row["url"]: row.get("markdown") or row["text"] for row in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="labelled pages in WCXB's layout")
    parser.add_argument(
        "--full-shard", type=Path, help="a source with one full-size shard of those pages, to time the fast engines on"
    )
    parser.add_argument("--datatrove-python", help="the Python of an environment that has datatrove")
    parser.add_argument("--out", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    pages = read_pages(args.folders)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        headers = [(("Content-Type", page.content_type),) for page in pages]
        write_crawl(
            root / "crawl",
            DEMO_CRAWL,
            [[SamplePage(p.address, p.body, h) for p, h in zip(pages, headers, strict=True)]],
        )
        pythons = {"trafilatura": sys.executable, "resiliparse": sys.executable, "datatrove": args.datatrove_python}
        warc, script = root / "crawl" / shard_path(DEMO_CRAWL, 0), Path(__file__).with_name("peers.py")
        commands = {name: export(root / "crawl", root / name, "--extractor", name, "--workers", 1) for name in ENGINES}
        commands |= {name: [python, script, name, warc, root / name] for name, python in pythons.items() if python}
        for name in FAST_ENGINES if args.full_shard else ():
            commands[f"full {name}"] = export(
                args.full_shard, root / f"full {name}", "--extractor", name, "--workers", 1
            )
        runs = {name: measure(command, root / f"{name} history") for name, command in commands.items()}
        held_out = held_out_markdown(examples_of(pages))
        results = {}
        for name in (name for name in commands if not name.startswith("full")):
            found = texts_in(root / name)
            texts = held_out if name == "sift" else [found.get(page.address, "") for page in pages]
            timed = f"full {name}" if f"full {name}" in runs else name
            count = (
                sum(Summary.read(path).pages for path in (root / timed).glob("*.parquet"))
                if name in ENGINES
                else len(pages)
            )
            results[name] = figures(
                runs[timed],
                count,
                quality(pages, texts, is_markdown=name not in PLAIN_TEXT),
            )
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
