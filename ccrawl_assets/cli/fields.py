"""The `fields` commands."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ccrawl_assets.cli.tables import print_table, printable
from ccrawl_assets.datasets.local import LocalFile, is_html
from ccrawl_assets.errors import Failure, UsageError
from ccrawl_assets.fields import scoring
from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.grouping import Grouper, sketch
from ccrawl_assets.fields.inputs import HtmlPage, page_in, pages_of, read_json, read_json_lines, site_of
from ccrawl_assets.fields.learn import scrapers
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.page_store import usable
from ccrawl_assets.fields.program import as_program
from ccrawl_assets.fields.rwde import archives
from ccrawl_assets.fields.rwde import build as builder
from ccrawl_assets.fields.rwde import verify as verifier
from ccrawl_assets.fields.scraper import (
    check_example,
    check_schema,
    evidence_rows,
    read_scraper,
    weaknesses,
    write_scraper,
)
from ccrawl_assets.fields.table import write_values
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.retry import Retry

MODEL_ATTEMPTS = 4


class Notices(Monitor):
    def notice(self, message: str) -> None:
        print(f"fields: {printable(message)}", file=sys.stderr)


def _warn(warnings: list[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        Notices().notice(f"warning: {warning}")


def _require_files(paths: list[Path]) -> list[Path]:
    if missing := next((path for path in paths if not path.is_file()), None):
        raise UsageError(f"{missing} is no file.")
    return paths


def _pages(paths: list[Path]) -> Iterator[HtmlPage]:
    for path in _require_files(paths):
        yield from [page_in(path)] if is_html(path) else pages_of(LocalFile(path).open().captures())


def _labeller(args: argparse.Namespace) -> Labeller | None:
    if bool(args.model) != bool(args.model_url):
        raise UsageError("--model and --model-url go together.")
    return Labeller(args.model_url, args.model, Retry(MODEL_ATTEMPTS, Notices())) if args.model else None


def _print_statistics(statistics: dict[str, Counter[str]]) -> None:
    rows = statistics | {"Total": sum(statistics.values(), Counter())}
    print_table(
        ("Split", *verifier.STATISTICS),
        ((split, *(int(counts[name]) for name in verifier.STATISTICS)) for split, counts in rows.items()),
    )
    if results := rows["Total"]["Locator results"]:
        print(
            f"\nThe reference locators reproduce {rows['Total']['Reproduced']:,} "
            f"of {results:,} entries of the ground truth."
        )


def verify(args: argparse.Namespace) -> int:
    try:
        archives.check_sums(args.release)
        if (args.release / "manifest.json").exists() or (args.release / archives.SUMS).exists():
            read_json(args.release / "manifest.json")
        with archives.unpacked(args.release) as root:
            _print_statistics(verifier.verify(root, args.locators))
    except UsageError as error:
        if not args.release.is_dir():
            raise
        raise Failure(str(error)) from error  # the command was right, and the release is wrong
    return 0


def group(args: argparse.Namespace) -> int:
    grouper, pages = Grouper(), []
    for page in usable(_pages(args.paths), Notices()):
        grouper.add(page.site, sketch(page.root()))
        pages.append((page.name, page.site))
    for (name, site), group_id in zip(pages, grouper.group_ids(), strict=True):
        print(json.dumps({"url": name, "site": site, "group": group_id}))
    return 0


def _examples(path: Path, schema: dict[str, Any]) -> tuple[list[HtmlPage], dict[int, dict[str, Any]]]:
    pages = []
    examples: dict[int, dict[str, Any]] = {}
    for index, (place, entry) in enumerate(read_json_lines(path)):
        name, values = check_example(entry, schema, place)
        beside = path.parent / name
        if not (beside.is_file() or Path(name).is_file()):
            raise UsageError(f"{place}: there is no page {name}, beside that file or in the current folder.")
        pages.append(page_in(beside if beside.is_file() else Path(name)))
        examples |= {} if values is None else {index: values}
    return pages, examples


def learn(args: argparse.Namespace) -> int:
    schema, labeller = check_schema(read_json(args.schema), str(args.schema)), _labeller(args)
    pages, examples = _examples(args.examples, schema)
    if not pages or not (examples or args.query):
        raise UsageError(f"{args.examples} has no line with values. Add some, or list pages there and give --query.")
    learned = scrapers.learn(pages, examples, schema, args.query, labeller)
    write_scraper(learned.scraper, args.out)
    for index, record in learned.ids_records.items():
        write_scraper(record, args.out.with_name(f"{args.out.stem}_labels") / f"{index:04d}_ids.json")
    rows = [
        [f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row.values()]
        for row in evidence_rows(learned.scraper)
    ]
    print_table(("Field", "Found by", "Clue", "Confidence", "Samples"), rows, labels=5)
    _warn(learned.warnings(pages))
    print(
        f"Wrote {args.out}: {len(learned.scraper['locators'])} of {len(schema['properties'])} "
        f"fields, labels {learned.scraper['labels']}."
    )
    return 0


def apply(args: argparse.Namespace) -> int:
    scraping = Scraping(read_scraper(args.scraper))
    if not args.out and all(map(is_html, _require_files(args.paths))):
        for page in _pages(args.paths):
            line = json.dumps({"page": page.name, "values": scraping.values(page.root())}, ensure_ascii=False)
            sys.stdout.buffer.write(f"{line}\n".encode(errors="surrogateescape"))  # JSON is UTF-8 in any locale
    else:
        _write_table(args, scraping)
    _warn([*weaknesses(scraping.scraper), *scraping.drift()])
    return 0


def _write_table(args: argparse.Namespace, scraping: Scraping) -> None:
    out, site = args.out or Path(f"{args.scraper.stem}.parquet"), site_of(args.site)
    if out.suffix.lower() in (".json", ".jsonl", ".csv", ".tsv"):
        raise UsageError("--out names a Parquet file or a folder. Without it, HTML files give JSON lines.")
    out = out if out.suffix == ".parquet" else out / f"{args.scraper.stem}.parquet"
    write_values((page for page in usable(_pages(args.paths), Notices()) if site in ("", page.site)), scraping, out)
    if site and not scraping.pages:
        _warn([f"no page is from {site}. `fields group` lists the sites."])
    filled = ", ".join(f"{printable(name)} {profile.fill_rate:.0%}" for name, profile in scraping.profiles.items())
    print(f"Wrote {scraping.pages:,} rows to {out}. Filled: {filled}")


def export(args: argparse.Namespace) -> int:
    sys.stdout.buffer.write(as_program(read_scraper(args.scraper)).encode())
    return 0


def evaluate(args: argparse.Namespace) -> int:
    if args.seeds < 1:
        raise UsageError("--seeds must be at least 1.")
    with archives.unpacked(args.release) as root:
        result = scoring.evaluate(root, args.seeds, args.from_query or bool(args.model), _labeller(args))
    if args.json:
        print(json.dumps(asdict(result), indent=1))
        return 0
    rows = [
        (f"{s.site}/{s.group}/{s.query_id}", s.field, f"{s.confidence:.2f}", s.precision, s.recall, s.f1)
        for s in result.fields
    ]
    rows.append(("Macro average", "", "", result.precision, result.recall, result.f1))
    print_table(
        ("Site", "Field", "Confidence", "Precision", "Recall", "F1"),
        ((*row[:3], *(f"{x:.3f}" for x in row[3:])) for row in rows),
        labels=2,
    )
    print(f"\nPerfect pages: {result.perfect_pages:.1%} of {result.pages:,}\n")
    bands = ((f"{band.least:.1f} or more", band.fields, f"{band.precision:.3f}") for band in result.by_confidence)
    print_table(("Confidence", "Fields", "Precision"), bands)
    return 0


def build(args: argparse.Namespace) -> int:
    if not 0 <= args.rft_share <= 1:
        raise UsageError("--rft-share must be from 0 to 1.")
    requests = builder.read_requests(args.queries)
    _print_statistics(
        builder.build(
            _pages(_require_files(args.paths)), requests, args.out, args.rft_share, _labeller(args), Notices()
        )
    )
    return 0
