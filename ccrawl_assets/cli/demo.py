"""`demo`: every extractor, the checks and the report, on the bundled crawl."""

import argparse
import sys

from ccrawl_assets.analysis.comparison import compare
from ccrawl_assets.analysis.report import write_report
from ccrawl_assets.cli.compare import print_comparison
from ccrawl_assets.cli.shard_run import ShardRun
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.demo.crawl import DEMO_CRAWL, DEMO_SHARDS, demo_pages, write_crawl
from ccrawl_assets.extractors.registry import ENGINES
from ccrawl_assets.home import state_folder
from ccrawl_assets.options import Options
from ccrawl_assets.runtime.plan import Plan


def run(args: argparse.Namespace) -> int:
    source, pages = state_folder("demo"), demo_pages()
    write_crawl(source, DEMO_CRAWL, [pages[number::DEMO_SHARDS] for number in range(DEMO_SHARDS)])
    options = Options(
        DEMO_CRAWL, shards="all", extractor=",".join(ENGINES), source=str(source), out=args.out, min_free_gb=0
    )
    plan = Plan(options, EXPORT)

    def show_results() -> None:
        comparison = compare(plan.out)
        write_report(comparison, plan.out, plan.out / "report.html")
        print_comparison(comparison)
        print(
            f"\nOpen {plan.out / 'report.html'} to read the pages. `ccrawl-assets ui` shows the assets and checks.",
            file=sys.stderr,
        )

    return ShardRun(plan, on_success=show_results).run()
