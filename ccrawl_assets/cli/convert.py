"""`markdown convert`: local files, without Dagster."""

import argparse
import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.cli.progress import Display
from ccrawl_assets.cli.tally import Tally
from ccrawl_assets.corpus.pool import Pool
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.crawl.capture import MAX_PAGE_BYTES, Capture
from ccrawl_assets.errors import BadContent, Failure, UsageError
from ccrawl_assets.extract.registry import ENGINES
from ccrawl_assets.options import Options
from ccrawl_assets.pipeline.files import FileMaker
from ccrawl_assets.pipeline.folder import OutFolder, finished_file
from ccrawl_assets.pipeline.local import LocalFile, is_html
from ccrawl_assets.pipeline.plan import Plan


def run(args: argparse.Namespace) -> int:
    given, paths = given_options(args), list(dict.fromkeys(args.paths))
    plan = Plan(Options(**given, min_yield=0), "export")
    for path in paths:
        if not path.is_file():
            raise UsageError(f"{path} is {'a folder. Name the files in it' if path.is_dir() else 'no file'}.")
    if any(map(is_html, paths)):
        if len(paths) > 1 or len(plan.extractors) > 1 or plan.kinds != ["warc"]:
            raise UsageError(
                "An HTML file goes to standard output, so give one file and one extractor that reads HTML."
            )
        if "out" in given:
            print("markdown: an HTML file goes to standard output; --out is for archives", file=sys.stderr)
        return _print_page(paths[0], args.url, plan)
    if repeated := [name for name, count in Counter(path.name for path in paths).items() if count > 1]:
        raise UsageError(f"Two inputs are named {repeated[0]}, and so would their results be. Give each its own --out.")
    return _write_files(paths, plan, "extractor" in given)


def _print_page(path: Path, url: str, plan: Plan) -> int:
    if path.stat().st_size > MAX_PAGE_BYTES:
        raise Failure(f"{path} is larger than the limit of {MAX_PAGE_BYTES >> 20} MiB for a page.")
    job = Capture(url, path.read_bytes()), tuple(plan.recipes.values())
    with Pool(1) as pool:  # for its limits on time and memory
        result = NoRow("blocked_host") if plan.blocklist.blocks(url) else pool.submit([job]).result()[0][0]
    if isinstance(result, NoRow):
        cause = f"its language is {result.language or 'unknown'}" if result.reason == "language" else result.reason
        raise Failure(f"{path} gives no Markdown: {cause}.")
    sys.stdout.buffer.write(result["markdown"] + b"\n")
    return 0


def _recipes(file: LocalFile, plan: Plan, is_chosen: bool) -> dict[str, Recipe]:
    """By the name of the result."""
    recipes = list(plan.recipes.values())
    if file.kind == "wet" and not is_chosen:
        recipes = list(Plan(replace(plan.options, extractor="wet"), "export").recipes.values())
    recipes = [recipe for recipe in recipes if file.kind in ("", ENGINES[recipe.extractor].source_kind)]
    if not recipes:
        advice = (
            "holds only text. Use --extractor wet" if file.kind == "wet" else "holds HTML. Choose another extractor"
        )
        raise UsageError(f"{file.path} {advice}.")
    return {
        f"{file.path.name}.{recipe.extractor}.parquet": replace(recipe, pipeline=file.pipeline) for recipe in recipes
    }


def _write_files(paths: list[Path], plan: Plan, is_chosen: bool) -> int:
    display, tally = Display(), Tally(plan.recipes[plan.extractors[0]], False, len(plan.extractors))
    files = [LocalFile(path) for path in paths]
    jobs = [(file, _recipes(file, plan, is_chosen)) for file in files]
    for _, recipes in [] if plan.options.overwrite else jobs:
        for name, recipe in recipes.items():
            finished_file(plan.out / name, recipe)
    folder = OutFolder(plan.out)
    folder.sweep(delete_published=False)
    display.notice(f"writing to {plan.out}")
    display.begin(len(files))
    try:
        with Pool(plan.options.workers) as pool:
            for file, recipes in jobs:
                _write(file, recipes, FileMaker(folder, pool, plan.blocklist, 0), display, tally)
    finally:
        display.end()
    for line in tally.details():
        print(line, file=sys.stderr)
    print(tally.last_line())
    return 1 if tally.failed else 0


def _write(file: LocalFile, recipes: dict[str, Recipe], maker: FileMaker, display: Display, tally: Tally) -> None:
    tally.total += len(recipes)
    try:
        with ExitStack() as claims:
            for name in sorted(recipes):
                claims.enter_context(maker.folder.claim(name, display))
            results = maker.make(
                file.captures(),
                file.crawl,
                recipes,
                lambda pages: display.advance(file.path.name, pages, file.share_read()),
            )
    except BadContent as error:
        tally.failed += len(recipes)
        display.notice(f"Cannot use {file.path}: {error}.")
        results = []
    display.shard_ended(file.path.name)
    for made in results:
        if made.checked.problems:
            tally.failed += 1
            display.notice(f"{made.path} failed its checks: {made.checked.problems}")
        else:
            tally.add_finished(made.checked.summary)
            display.notice(
                f"{made.path.name}: {made.checked.summary.rows} rows from {made.checked.summary.pages} pages"
            )
