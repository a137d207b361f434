"""`compare`."""

import argparse
import json
import sys
from dataclasses import asdict

from ccrawl_assets.analysis.comparison import Comparison, compare, figure_rows
from ccrawl_assets.analysis.report import write_report
from ccrawl_assets.cli.tables import print_table, printable
from ccrawl_assets.storage.files import open_folder


def run(args: argparse.Namespace) -> int:
    comparison = compare(folder := open_folder(args.folder), args.refetch and open_folder(args.refetch))
    if args.html:
        write_report(comparison, folder, args.html)
        print(f"Wrote {args.html}", file=sys.stderr)
    if args.json:
        print(json.dumps(asdict(comparison), indent=1))
    else:
        print_comparison(comparison)
    return 0


def print_comparison(comparison: Comparison) -> None:
    rows, engines = figure_rows(comparison), comparison.extractors
    print(*map(printable, comparison.scope), "", sep="\n")
    print_table(list(rows[0]), (list(row.values()) for row in rows))
    if len(engines) > 1:
        for title, matrix in (("Documents in both", comparison.overlap), ("Identical text", comparison.identical)):
            print()
            print_table([title, *engines], ([name, *matrix[name].values()] for name in engines))
    print()
    counts = ([name, *map(_commonest, (e.languages, e.skipped, e.filtered))] for name, e in engines.items())
    print_table(("Engine", "Languages", "Skipped", "Filtered"), counts, labels=4)
    for name, fates in comparison.live_web.items():
        print()
        print_table(
            (f"Since the crawl ({name})", "Pages"), ((fate.replace("_", " "), count) for fate, count in fates.items())
        )


def _commonest(counts: dict[str, int]) -> str:
    return ", ".join(f"{name or 'unknown'} {count:,}" for name, count in list(counts.items())[:4]) or "-"
