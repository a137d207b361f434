"""`demo`: every extractor, the checks, the report, and the best share of the bundled crawl."""

import argparse
import sys
import tomllib
from importlib.resources import files
from pathlib import Path

import pyarrow.parquet as pq

from ccrawl_assets.analysis.comparison import compare
from ccrawl_assets.analysis.report import write_report
from ccrawl_assets.classifier.examples import Example
from ccrawl_assets.classifier.train import train
from ccrawl_assets.cli.compare import print_comparison
from ccrawl_assets.cli.refine import print_result, refine_with_history
from ccrawl_assets.cli.shard_run import ShardRun
from ccrawl_assets.cli.tables import print_table
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.demo.crawl import DEMO_CRAWL, DEMO_SHARDS, demo_pages, pages_to_remove, write_crawl
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.extractors.registry import DEFAULT_EXTRACTOR, ENGINES
from ccrawl_assets.options import Options
from ccrawl_assets.refine.plan import RefinePlan
from ccrawl_assets.steps.classifier import GOOD, OTHER
from ccrawl_assets.support.home import state_folder, typed_path
from ccrawl_assets.support.html_report import require_replaceable

SCORE, SHARE = "explains", "40%"


def run(args: argparse.Namespace) -> int:
    folder = str(typed_path(args.out))
    source, pages = state_folder("demo"), demo_pages() + pages_to_remove()
    write_crawl(source, DEMO_CRAWL, [pages[number::DEMO_SHARDS] for number in range(DEMO_SHARDS)])
    options = Options(
        DEMO_CRAWL, shards="all", extractor=",".join(ENGINES), source=str(source), out=folder, min_free_gb=0
    )
    plan = Plan(options, EXPORT)
    require_replaceable(plan.out / "report.html")

    def show_results() -> None:
        comparison = compare(plan.out)
        write_report(comparison, plan.out, plan.out / "report.html")
        print_comparison(comparison)
        _refine(plan.out)
        print(
            f"\nOpen {plan.out / 'report.html'} to read the pages. The training set is in {plan.out / 'refined'}. "
            "`ccrawl-assets ui` shows the assets and checks.",
            file=sys.stderr,
        )

    return ShardRun(plan, on_success=show_results).run()


def _refine(folder: Path) -> None:
    examples = tomllib.loads(files("ccrawl_assets.demo").joinpath("examples.toml").read_text("utf-8"))
    good, other = ([Example(text.encode(), "", "", 0) for text in examples[kind]] for kind in (GOOD, OTHER))
    train(good, other, model := state_folder("demo") / "explains.bin", seed=0)
    inputs = tuple(map(str, folder.glob(f"{DEMO_CRAWL}.{DEFAULT_EXTRACTOR}.*.parquet")))
    choosing = {"classifier": (f"{SCORE}={model}",), "top": (f"{SCORE}={SHARE}",)}
    plan = RefinePlan(Options.of(inputs=inputs, out=str(folder / "refined"), min_free_gb=0, **choosing))
    print(f"\nRefining, to the {SHARE} of each language that a tiny classifier takes for explanations:", flush=True)
    result = refine_with_history(plan)
    kept = (row for path in sorted(plan.out.glob("data/*/*.parquet")) for row in pq.read_table(path).to_pylist())
    removed = sorted(pq.read_table(plan.out / "removed").to_pylist(), key=lambda row: (row["step"], row["url"]))
    fates = [(row["url"], f"removed by {row['step']}", row["reason"]) for row in removed]
    fates += [(row["url"], f"kept in {row['language']}", f"{SCORE} {row[SCORE]:.2f}") for row in kept]
    print_table(("page", "fate", "why"), fates, labels=3)
    print()
    print_result(plan, result)
