"""`markdown export` and `markdown refetch`: the flags are checked before anything heavy is loaded."""

import argparse

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.errors import UsageError
from ccrawl_assets.options import Options
from ccrawl_assets.pipeline.plan import Plan
from ccrawl_assets.refetch.file_limit import fetch_workers


def export(args: argparse.Namespace) -> int:
    return _run(args, "export")


def refetch(args: argparse.Namespace) -> int:
    return _run(args, "refetch")


def _run(args: argparse.Namespace, pipeline: str) -> int:
    given = given_options(args)
    if given.get("push") and not given.get("repo"):
        raise UsageError("--push needs a place to publish to. Name one with --repo owner/name.")
    if "locations" in given and ("shards" in given or not given["locations"]):
        raise UsageError("--locations takes a file, in place of --shards. Give one or the other.")
    if given.get("source_kind", "").lower() == "wet":
        given.setdefault("extractor", "wet")
    plan = Plan(Options(**given), pipeline)
    if pipeline == "refetch":
        fetch_workers(plan.options)

    from ccrawl_assets.cli.shard_run import ShardRun

    return ShardRun(plan).run()
