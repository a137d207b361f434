"""`dedup`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from ccrawl_assets.cli.tables import print_table
from ccrawl_assets.refine.keep_list import find_duplicates
from ccrawl_assets.refine.workspace import Watcher
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.units import counted, format_bytes


def run(args: argparse.Namespace) -> int:
    if args.keep_list and args.keep_list.is_dir():
        raise UsageError(f"--keep-list {args.keep_list} is a folder. Name a file, such as keep.parquet.")
    if (
        args.keep_list
        and args.keep_list.suffix == ".parquet"
        and args.keep_list.resolve().parent == Path(args.folder).resolve()
    ):
        print(f"dedup: warning: {args.folder}/*.parquet will match the keep list too", file=sys.stderr)
    found = find_duplicates(args.folder, args.keep_list, Watcher())
    if args.json:
        print(json.dumps(asdict(found), indent=1))
        return 0
    counts = {
        f"in {counted(found.files, 'file')}": found.rows,
        "exact duplicates": found.exact_duplicates,
        "near duplicates": found.near_duplicates,
        "to keep": found.kept,
    }
    print_table(
        ("", "Rows", "Share"), ((name, count, f"{count / max(found.rows, 1):.1%}") for name, count in counts.items())
    )
    print(
        f"\nKeeping one row of each cluster leaves {format_bytes(found.kept_bytes)} "
        f"of {format_bytes(found.markdown_bytes)}."
    )
    if found.largest:
        print()
        print_table(("Largest clusters", "Rows"), ((cluster["url"], cluster["rows"]) for cluster in found.largest))
    return 0
