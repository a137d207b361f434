"""`markdown convert`: local archives through the flow, or one page or document to standard output."""

import argparse
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.cli.shard_run import ShardRun
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.engine.plugins import listed
from ccrawl_assets.export.batches import answered, batches
from ccrawl_assets.export.convert import one_by_one, pool_for
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.sources.local import LocalFile, page_type
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, Capture


def run(args: argparse.Namespace) -> int:
    given, paths = given_options(args), list(dict.fromkeys(args.paths))
    plan = Plan(Options.of(**given, min_yield=0, min_free_gb=0, retry_failed=True), EXPORT)
    for path in paths:
        if path.is_dir():
            raise UsageError(f"{path} is a folder. Name the files in it, or use `markdown export --archives`.")
        if not path.is_file():
            raise UsageError(f"{path} is no file.")
    if any(map(page_type, paths)):
        if len(paths) > 1 or len(plan.extractors) > 1 or plan.kinds != ["warc"]:
            raise UsageError(
                "A page or a document goes to standard output, so give one file and one extractor that reads HTML."
            )
        if "out" in given:
            print("markdown: a page or a document goes to standard output; --out is for archives", file=sys.stderr)
        return _print_page(paths[0], args.url, plan)
    if repeated := [name for name, count in Counter(path.name for path in paths).items() if count > 1]:
        raise UsageError(f"Two inputs are named {repeated[0]}, and so would their results be. Give each its own --out.")
    calls = _calls([LocalFile(path) for path in paths], plan, "extractor" in given)

    return ShardRun(plan).run(calls)


def _calls(files: list[LocalFile], plan: Plan, is_chosen: bool) -> list[tuple[Plan, list[str] | None]]:
    """Files differ in the extractors that can read them, and fetched pages keep the columns of a refetch."""
    keys = defaultdict(list)
    for file in files:
        reads_wet = file.engines_for(plan.chain.engines.values())[0].source_kind == "wet" if is_chosen else None
        names = [name for name in listed(plan.options.extractor) if (name.lower() == "wet") == reads_wet]
        keys[file.pipeline, ",".join(names) or file.default_extractor].append(file.key)
    options = replace(plan.options, out=plan.output.shown())
    return [(Plan(replace(options, extractor=names), pipeline), group) for (pipeline, names), group in keys.items()]


def _print_page(path: Path, url: str, plan: Plan) -> int:
    if path.stat().st_size > MAX_PAGE_BYTES:
        raise Failure(f"{path} is larger than the limit of {MAX_PAGE_BYTES >> 20} MiB for a page.")
    chain, stamps = plan.chain, [engine.stamp("") for engine in plan.chain.engines.values()]
    (batch,) = batches([Capture(url, path.read_bytes(), media_type=page_type(path))], "", chain.screen())
    with pool_for(chain, replace(plan.options, workers=1), Monitor()) as pool:  # for its limits on time and memory
        [(_, [answer])] = answered(batch, stamps, partial(one_by_one, pool))
    if isinstance(result := answer.result, NoRow):
        cause = f"its language is {result.language or 'unknown'}" if result.language is not None else result.reason
        raise Failure(f"{path} gives no Markdown: {result.detail or cause}.")
    sys.stdout.buffer.write(result["markdown"] + b"\n")
    return 0
