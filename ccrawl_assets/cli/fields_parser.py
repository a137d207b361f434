"""The flags of the `fields` commands."""

import argparse
from collections.abc import Callable
from pathlib import Path

Adder = Callable[[str, str, str], argparse.ArgumentParser]


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model-url",
        metavar="URL",
        help="an OpenAI-compatible API, such as http://127.0.0.1:8080/v1; its key is OPENAI_API_KEY",
    )
    parser.add_argument(
        "--model", metavar="NAME", help="the model there that labels seed pages when there are no examples"
    )


def add_fields_commands(command: Adder) -> None:
    verify = command(
        "verify", "fields_releases:verify", "check an RWDE release, packed or unpacked, and print its statistics"
    )
    verify.add_argument("release", type=Path, metavar="RELEASE")
    verify.add_argument("--locators", action="store_true", help="also apply the reference locators to every page")

    group = command("group", "fields:group", "group pages by site and structure, as JSON lines")
    group.add_argument("paths", nargs="+", type=Path, metavar="WARC", help="archives or HTML files")

    learn = command("learn", "fields_learn:learn", "learn a scraper from example pages, or from a query")
    learn.add_argument("--schema", type=Path, required=True, metavar="FILE", help="JSON Schema of the fields")
    learn.add_argument(
        "--examples", type=Path, required=True, metavar="FILE", help='JSON lines: {"page": path, "values": {...}}'
    )
    learn.add_argument("--out", type=Path, required=True, metavar="SCRAPER")
    learn.add_argument("--query", default="", metavar="TEXT", help="what to extract, when no line has values")
    _add_model(learn)

    apply = command("apply", "fields:apply", "apply a scraper: JSON lines for HTML files, Parquet for archives")
    apply.add_argument("scraper", type=Path, metavar="SCRAPER")
    apply.add_argument("paths", nargs="+", type=Path, metavar="PAGE")
    apply.add_argument(
        "--out", type=Path, metavar="FILE", help="the Parquet file, or its folder (default: the scraper's name)"
    )
    apply.add_argument("--site", default="", metavar="HOST", help="only this site's pages of the archives")

    export = command("export", "fields:export", "print a scraper as a Python program that needs only lxml")
    export.add_argument("scraper", type=Path, metavar="SCRAPER")

    evaluate = command(
        "evaluate", "fields_releases:evaluate", "learn from a release's seed pages and score on the rest"
    )
    evaluate.add_argument("release", type=Path, metavar="RELEASE")
    evaluate.add_argument("--seeds", type=int, default=3, metavar="N", help="labelled pages of each group (default: 3)")
    evaluate.add_argument("--from-query", action="store_true", help="learn without the seeds' values")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    _add_model(evaluate)

    build = command("build", "fields_releases:build", "write a release in RWDE's layout from archives and queries")
    build.add_argument("paths", nargs="+", type=Path, metavar="WARC")
    build.add_argument(
        "--queries",
        type=Path,
        required=True,
        metavar="FILE",
        help="JSON lines with query, schema, and site or examples",
    )
    build.add_argument("--out", type=Path, required=True, metavar="DIR")
    build.add_argument(
        "--rft-share", type=float, default=0.2, metavar="X", help="share of the sites that go to RFT (default: 0.2)"
    )
    _add_model(build)
