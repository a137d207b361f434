"""`fields learn`. It loads nothing that archives or tables need, since it should answer at once."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ccrawl_assets.cli.tables import print_table, printable
from ccrawl_assets.fields.inputs import HtmlPage, page_in, read_json, read_json_lines
from ccrawl_assets.fields.learn import scrapers
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.scraper import (
    check_example,
    check_schema,
    evidence_rows,
    write_scraper,
)
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry

MODEL_ATTEMPTS = 4


class Notices(Monitor):
    def notice(self, message: str) -> None:
        print(f"fields: {printable(message)}", file=sys.stderr)


def warn(warnings: list[str]) -> None:
    sys.stdout.flush()
    for warning in warnings:
        Notices().notice(f"warning: {warning}")


def labeller_of(args: argparse.Namespace) -> Labeller | None:
    if bool(args.model) != bool(args.model_url):
        raise UsageError("--model and --model-url go together.")
    return Labeller(args.model_url, args.model, Retry(MODEL_ATTEMPTS, Notices())) if args.model else None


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
    schema, labeller = check_schema(read_json(args.schema), str(args.schema)), labeller_of(args)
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
    warn(learned.warnings(pages))
    print(
        f"Wrote {args.out}: {len(learned.scraper['locators'])} of {len(schema['properties'])} "
        f"fields, labels {learned.scraper['labels']}."
    )
    return 0
