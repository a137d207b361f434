"""`fields group`, `fields apply` and `fields export`."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from ccrawl_assets.cli.fields_learn import Notices, warn
from ccrawl_assets.cli.tables import printable
from ccrawl_assets.fields.drift import Scraping
from ccrawl_assets.fields.grouping import Grouper, sketch
from ccrawl_assets.fields.inputs import HtmlPage, page_in, pages_of, site_of
from ccrawl_assets.fields.page_store import usable
from ccrawl_assets.fields.program import as_program
from ccrawl_assets.fields.scraper import (
    read_scraper,
    weaknesses,
)
from ccrawl_assets.fields.table import write_values
from ccrawl_assets.sources.local import LocalFile, is_html
from ccrawl_assets.support.errors import UsageError


def require_files(paths: list[Path]) -> list[Path]:
    if missing := next((path for path in paths if not path.is_file()), None):
        raise UsageError(f"{missing} is no file.")
    return paths


def pages_in(paths: list[Path]) -> Iterator[HtmlPage]:
    for path in require_files(paths):
        yield from [page_in(path)] if is_html(path) else pages_of(LocalFile(path).open().captures())


def group(args: argparse.Namespace) -> int:
    grouper, pages = Grouper(), []
    for page in usable(pages_in(args.paths), Notices()):
        grouper.add(page.site, sketch(page.root()))
        pages.append((page.name, page.site))
    for (name, site), group_id in zip(pages, grouper.group_ids(), strict=True):
        print(json.dumps({"url": name, "site": site, "group": group_id}))
    return 0


def apply(args: argparse.Namespace) -> int:
    scraping = Scraping(read_scraper(args.scraper))
    if not args.out and all(map(is_html, require_files(args.paths))):
        for page in pages_in(args.paths):
            line = json.dumps({"page": page.name, "values": scraping.values(page.root())}, ensure_ascii=False)
            sys.stdout.buffer.write(f"{line}\n".encode(errors="surrogateescape"))  # JSON is UTF-8 in any locale
    else:
        _write_table(args, scraping)
    warn([*weaknesses(scraping.scraper), *scraping.drift()])
    return 0


def _write_table(args: argparse.Namespace, scraping: Scraping) -> None:
    out, site = args.out or Path(f"{args.scraper.stem}.parquet"), site_of(args.site)
    if out.suffix.lower() in (".json", ".jsonl", ".csv", ".tsv"):
        raise UsageError("--out names a Parquet file or a folder. Without it, HTML files give JSON lines.")
    out = out if out.suffix == ".parquet" else out / f"{args.scraper.stem}.parquet"
    write_values((page for page in usable(pages_in(args.paths), Notices()) if site in ("", page.site)), scraping, out)
    if site and not scraping.pages:
        warn([f"no page is from {site}. `fields group` lists the sites."])
    filled = ", ".join(f"{printable(name)} {profile.fill_rate:.0%}" for name, profile in scraping.profiles.items())
    print(f"Wrote {scraping.pages:,} rows to {out}. Filled: {filled}")


def export(args: argparse.Namespace) -> int:
    sys.stdout.buffer.write(as_program(read_scraper(args.scraper)).encode())
    return 0
