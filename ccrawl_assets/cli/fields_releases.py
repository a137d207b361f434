"""The `fields` commands for releases in the RWDE format."""

import argparse
import json
from collections import Counter
from dataclasses import asdict

from ccrawl_assets.cli.fields import pages_in, require_files
from ccrawl_assets.cli.fields_learn import Notices, labeller_of
from ccrawl_assets.cli.tables import print_table
from ccrawl_assets.fields import scoring
from ccrawl_assets.fields.inputs import read_json
from ccrawl_assets.fields.rwde import archives
from ccrawl_assets.fields.rwde import build as builder
from ccrawl_assets.fields.rwde import verify as verifier
from ccrawl_assets.support.errors import Failure, UsageError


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


def evaluate(args: argparse.Namespace) -> int:
    if args.seeds < 1:
        raise UsageError("--seeds must be at least 1.")
    with archives.unpacked(args.release) as root:
        result = scoring.evaluate(root, args.seeds, args.from_query or bool(args.model), labeller_of(args))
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
            pages_in(require_files(args.paths)), requests, args.out, args.rft_share, labeller_of(args), Notices()
        )
    )
    return 0
