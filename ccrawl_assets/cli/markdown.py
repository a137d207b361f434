"""`markdown export` and `markdown refetch`: the flags are checked before Dagster is loaded."""

import argparse

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.corpus.pipelines import EXPORT, REFETCH, Mode
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.refetch.file_limit import fetch_workers
from ccrawl_assets.support.errors import UsageError


def export(args: argparse.Namespace) -> int:
    return _run(args, EXPORT)


def refetch(args: argparse.Namespace) -> int:
    return _run(args, REFETCH)


def _run(args: argparse.Namespace, pipeline: Mode) -> int:
    given = given_options(args)
    if given.get("push") and not given.get("repo"):
        raise UsageError("--push needs a place to publish to. Name one with --repo owner/name.")
    if "locations" in given and ("shards" in given or not given["locations"]):
        raise UsageError("--locations takes a file, in place of --shards. Give one or the other.")
    # An unset shell variable must not turn into a download of Common Crawl, or a run without a stage.
    if empty := next(
        (name for name in ("shards", "archives", "stage") if not "".join(given.get(name, "-")).strip()), None
    ):
        raise UsageError(f"--{empty} is empty. Give it a value, or leave it out.")
    if given.get("source_kind", "").lower() == "wet":
        given.setdefault("extractor", "wet")
    plan = Plan(Options.of(**given), pipeline)
    if pipeline.is_live:
        fetch_workers(plan.options)

    from ccrawl_assets.cli.shard_run import ShardRun  # Dagster takes two seconds to import

    return ShardRun(plan).run()
