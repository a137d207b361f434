"""`demo`: every extractor, the checks, the report and a refined dataset, on the bundled crawl."""

import argparse
import sys

from ccrawl_assets.analysis.comparison import compare
from ccrawl_assets.analysis.report import write_report
from ccrawl_assets.cli.compare import print_comparison
from ccrawl_assets.cli.refine import print_result, refine_with_history
from ccrawl_assets.cli.shard_run import ShardRun
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.demo.crawl import DEMO_CRAWL, DEMO_SHARDS, demo_pages, pages_to_remove, write_crawl
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.extractors.registry import DEFAULT_EXTRACTOR, ENGINES
from ccrawl_assets.options import Options
from ccrawl_assets.refine.plan import RefinePlan
from ccrawl_assets.support.home import state_folder, typed_path
from ccrawl_assets.support.html_report import require_replaceable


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
        files = tuple(map(str, plan.out.glob(f"{DEMO_CRAWL}.{DEFAULT_EXTRACTOR}.*.parquet")))
        refining = RefinePlan(Options(inputs=files, out=str(plan.out / "refined"), min_free_gb=0))
        print(flush=True)
        print_result(refining, refine_with_history(refining))
        print(
            f"\nOpen {plan.out / 'report.html'} to read the pages. The training set is in {refining.out}. "
            "`ccrawl-assets ui` shows the assets and checks.",
            file=sys.stderr,
        )

    return ShardRun(plan, on_success=show_results).run()
