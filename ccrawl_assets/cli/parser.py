"""Commands and flags. Imports nothing heavy, so that help and usage errors are instant."""

import argparse
import difflib
from dataclasses import Field, fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ccrawl_assets import __version__
from ccrawl_assets.cli.fields_parser import add_fields_commands
from ccrawl_assets.locate.query import Query
from ccrawl_assets.options import BOOLEANS, DECLARED, options_for, parse_value
from ccrawl_assets.support.declare import Use, flag_of, kind_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import typed_path

EXAMPLES = {
    "": """demo
           markdown export --shards 0 --out ./md
           markdown export --shards all --repo your-org/your-dataset
           refine hf://datasets/your-org/your-dataset --out ./refined --repo your-org/your-training-set
           status""",
    "export": """markdown export --shards 0 --push=false --out ./md
                 markdown export --crawl 2026-30 --shards 0-9 --repo your-org/your-dataset
                 markdown export --shards 0 --extractor sift,h2m,raw --lang vie --out ./md
                 markdown export --archives ./warcs --name intranet --stage my_filters:Educational --out ./md""",
    "locate": """locate --crawl 2026-30 --lang vie --out vietnamese.parquet
                 locate --domain python.org --where "url_path LIKE '/3/%'" --out docs.parquet
                 markdown export --locations docs.parquet --out ./md""",
    "refetch": """markdown refetch --shards 0 --contact you@example.com --out ./refetch
                  markdown refetch --shards 0 --fetch-only --snapshot december --out ./html""",
    "fields": """fields learn --schema schema.json --examples examples.jsonl --out scraper.json
                 fields apply scraper.json pages/*.html""",
    "refine": """refine ./md --out ./refined
                 refine ./md --out ./refined --lang eng --where "table_count > 0" --decontaminate ./benchmarks
                 refine hf://datasets/your-org/crawl --out ./refined --tokenizer gpt2 --repo your-org/training-set""",
    "train": """classifier train --good ./manuals --other ./md --out manuals.bin
                refine ./md --out ./best --classifier manual=manuals.bin --top manual=10%""",
    "dedup": "dedup ./md --keep-list keep.parquet",
    "convert": """markdown convert crawl.warc.gz --out ./md
                  markdown convert page.html --url https://example.com/page.html""",
    "ui": "ui --repo 'your-org/{extractor}' --shards all",
}
LOCATE_OPTIONS = ("source", "parallel", "retries", "timeout")
SECTIONS = {
    "crawl": "what to read",
    "inputs": "input and output",
    "repo": "publishing",
    "parallel": "resources and retries",
    "stage": "rows",
    "where": "filters",
    "dedup": "duplicates",
    "strip_site_lines": "sites",
    "classifier": "scores",
    "tokenizer": "tokens and order",
    "locations": "index locations",
    "fetch_workers": "fetching",
    "min_yield": "checks",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def refuse(self, unknown: list[str]) -> NoReturn:
        close = difflib.get_close_matches(unknown[0].partition("=")[0], self._option_string_actions, 1, cutoff=0.8)
        self.error(f"unrecognized arguments: {' '.join(unknown)}" + (f" (did you mean {close[0]}?)" if close else ""))


def _examples(name: str) -> str | None:
    lines = EXAMPLES.get(name, "").splitlines()
    return "examples:\n" + "\n".join(f"  ccrawl-assets {line.strip()}" for line in lines) if lines else None


def _command(commands: Any, name: str, handler: str, summary: str) -> Parser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=summary[0].upper() + summary[1:] + ".",
        epilog=_examples(name) if not handler.startswith("fields:") else None,
    )
    parser.set_defaults(handler=handler, parser=parser)
    return parser


def _add_options(parser: Parser, use: Use, without: str = "inputs") -> None:
    group, wanted = parser.add_argument_group(), options_for(use)
    for option in DECLARED.values():
        if option.name in SECTIONS:
            group = parser.add_argument_group(SECTIONS[option.name])
        if option in wanted and option.name != without:
            _add_option(group, option)


def _add_option(group: Any, option: "Field[Any]") -> None:
    flag, text = flag_of(option), option.metadata["help"].replace("%", "%%")  # argparse formats it
    if kind_of(option) is bool:
        text += f" (on; turn off with {flag}=false)" if option.default else ""
        group.add_argument(flag, action="store_true", default=argparse.SUPPRESS, help=text)
    else:
        group.add_argument(
            *(["-c", flag] if option.name == "crawl" else [flag]),
            action="append" if option.metadata["repeatable"] else "store",
            default=argparse.SUPPRESS,
            metavar={int: "N", float: "X"}.get(kind_of(option)),
            help=text + (f" (default: {option.default})" if option.default else ""),
        )


def _add_run_options(parser: Parser, use: Use) -> None:
    _add_options(parser, use)
    parser.add_argument("--skip-errors", action="store_true", help="accepted for ccrawl's sake; it is always so")
    parser.add_argument("--ledger", help=argparse.SUPPRESS)


def build_parser() -> Parser:
    parser = Parser(
        prog="ccrawl-assets", description="Turn Common Crawl into Markdown Parquet datasets.", epilog=_examples("")
    )
    parser.add_argument("--version", action="version", version=f"ccrawl-assets {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    demo = _command(commands, "demo", "demo", "run the whole pipeline on a small bundled crawl, without network")
    demo.add_argument("--out", default="demo-output", help="folder for the results (default: demo-output)")

    locate = _command(
        commands, "locate", "locate", "find pages in a crawl's index, so that an export fetches only those"
    )
    locate.add_argument(
        "--out", required=True, metavar="FILE.parquet", help="the list to write: a path or s3:// address"
    )
    for title, options in (
        ("what to find (each can be repeated)", fields(Query)),
        ("reading the index", [DECLARED[name] for name in LOCATE_OPTIONS]),
    ):
        group = locate.add_argument_group(title)
        for option in options:
            _add_option(group, option)

    markdown = _command(commands, "markdown", "", "make Markdown Parquet: export, refetch, convert")
    kinds = markdown.add_subparsers(metavar="COMMAND", required=True)
    _add_run_options(
        _command(kinds, "export", "markdown:export", "convert archived shards, and publish them"), Use.EXPORT
    )
    _add_run_options(
        _command(kinds, "refetch", "markdown:refetch", "fetch the shards' URLs live, and publish them"), Use.REFETCH
    )
    convert = _command(kinds, "convert", "convert", "convert local archives to Parquet, or one HTML file to Markdown")
    convert.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="WARC, WET, ARC, WACZ, fetch-only Parquet or HTML"
    )
    convert.add_argument("--url", default="", help="the HTML file's address, against which its links are resolved")
    _add_options(convert, Use.CONVERT)

    refine = _command(commands, "refine", "refine", "filter and deduplicate exported Markdown into a training set")
    refine.add_argument("inputs", nargs="*", metavar="INPUT", help=DECLARED["inputs"].metadata["help"])
    refine.add_argument("--json", action="store_true", help="print JSON")
    refine.add_argument("--show-rules", action="store_true", help="print the quality rules, to copy and change")
    refine.add_argument(
        "--for-tasks", action="store_true", help="do only the steps over all files that --task waits for"
    )
    _add_options(refine, Use.REFINE)

    classifier = _command(commands, "classifier", "", "make a model for refine's --classifier: train")
    kinds = classifier.add_subparsers(metavar="COMMAND", required=True)
    train = _command(kinds, "train", "classifier", "train a fastText model that tells good pages from others")
    for flag, text in (("--good", "examples of what you want"), ("--other", "a sample of other pages")):
        text += "; any input of refine, and can be repeated"
        train.add_argument(flag, action="extend", nargs="+", required=True, metavar="INPUT", help=text)
    train.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to write the model")
    train.add_argument("--text-column", default="", help="for files that have it (default: markdown, or else text)")
    train.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the same seed gives the same file (default: 0)"
    )
    train.add_argument("--json", action="store_true", help="print JSON")

    doctor = _command(commands, "doctor", "doctor", "check your access to the crawl and to the Hub")
    doctor.add_argument("--source", default="https", help="as for export (default: https)")
    doctor.add_argument("-c", "--crawl", default="latest", help="as for export; an id needs no list of crawls")
    doctor.add_argument("--repo", default="", help="also prove write access to this dataset")
    doctor.add_argument("--create", choices=("public", "private"), help="create that dataset if it does not exist")

    status = _command(commands, "status", "status", "show what is done, failed and pending")
    place = status.add_mutually_exclusive_group()
    place.add_argument("--out", help="report what this folder or s3:// prefix holds, and not the history")
    place.add_argument("--repo", help="report what this dataset on the Hub holds")
    status.add_argument("--json", action="store_true", help="print JSON")

    ui = _command(commands, "ui", "ui", "start Dagster's web server and daemon; the options become the defaults there")
    ui.add_argument("--port", type=int, default=3000, metavar="N", help="port on 127.0.0.1 (default: 3000)")
    _add_options(ui, Use.EXPORT | Use.REFETCH, without="task")

    compare = _command(commands, "compare", "compare", "set the extractors in a folder side by side")
    compare.add_argument("folder", metavar="DIR", help="a folder or an s3:// prefix")
    compare.add_argument("--json", action="store_true", help="print JSON")
    compare.add_argument("--html", type=Path, metavar="FILE", help="also write a report with charts and example pages")
    compare.add_argument("--refetch", metavar="DIR", help="a refetch of the same shards, to see what has changed")

    dedup = _command(commands, "dedup", "dedup", "find exact and near duplicates")
    dedup.add_argument("folder", metavar="DIR", help="a folder, an s3:// prefix or hf://datasets/ORG/NAME")
    dedup.add_argument("--json", action="store_true", help="print JSON")
    dedup.add_argument(
        "--keep-list", type=Path, metavar="FILE", help="write the rows to keep: .parquet, .jsonl, .tsv, else CSV"
    )
    structured = _command(commands, "fields", "", "extract structured fields, and read and write the RWDE format")
    add_fields_commands(partial(_command, structured.add_subparsers(metavar="COMMAND", required=True)))
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    """Switches take `=false` as in ccrawl, which argparse allows only if they may also swallow the next word."""
    switches = {flag_of(option): option for option in DECLARED.values() if kind_of(option) is bool}
    values: dict[str, bool] = {}
    plain: list[str] = []
    for argument in arguments:
        flag, equals, text = argument.partition("=")
        if flag in switches:
            values[switches[flag].name] = parse_value(switches[flag], text, flag) if equals else True
        if plain and plain[-1] in switches and argument.lower() in ("true", "false"):
            values[switches[plain[-1]].name] = BOOLEANS[argument.lower()]
        else:
            plain.append(flag if flag in switches or flag == "--skip-errors" else argument)
    args, unknown = build_parser().parse_known_args(plain or ["--help"])
    if args.handler == "refine":  # argparse takes no more of them after a flag
        args.inputs += [word for word in unknown if not word.startswith("-")]
        unknown = [word for word in unknown if word.startswith("-")]
    if unknown:
        args.parser.refuse(unknown)
    typed = (option for option in DECLARED.values() if kind_of(option) in (int, float) and hasattr(args, option.name))
    vars(args).update(
        values, **{option.name: parse_value(option, getattr(args, option.name), flag_of(option)) for option in typed}
    )
    for path in (value for value in vars(args).values() if isinstance(value, Path)):
        typed_path(path)  # refuses an address
    if getattr(args, "ledger", None) is not None:
        raise UsageError(
            "There is no ledger file: Dagster's history is the ledger. Set DAGSTER_HOME to choose its place."
        )
    return args


def given_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(args).items() if name in DECLARED}
