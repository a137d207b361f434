"""`status`."""

import argparse
import json
from collections import defaultdict
from dataclasses import asdict, astuple

from ccrawl_assets.cli.tables import print_table, printable
from ccrawl_assets.defs.instance import history
from ccrawl_assets.defs.status import Status, crawl_statuses
from ccrawl_assets.support.home import dagster_home
from ccrawl_assets.support.units import counted, format_duration

HEADER = ("Crawl", "Extractor", "Done", "Committed", "Failed", "Pending", "Shards/hour", "Time left")
MAX_LISTED = 20


def run(args: argparse.Namespace) -> int:
    if args.out or args.repo:
        return _report_place(args)
    with history() as instance:
        statuses = crawl_statuses(instance)
    if args.json:
        print(json.dumps([asdict(status) for status in statuses], indent=1))
    elif not statuses:
        print(f"The history in {dagster_home()} has no shards yet. Try `ccrawl-assets demo`.")
    else:
        print_table(HEADER, map(_row, statuses), labels=2)
        for status in (one for one in statuses if one.repo):
            shards = counted(status.total, "shard")
            print(printable(f"{status.repo} has {status.committed:,} of the {shards} of {status.crawl}."))
        _print_failures(statuses)
    return 0


def _report_place(args: argparse.Namespace) -> int:
    from ccrawl_assets.export.progress import held_in_out, held_in_repo  # these load pyarrow and the Hub's client

    held = sorted(held_in_out(args.out) if args.out else held_in_repo(args.repo), key=astuple)
    if args.json:
        print(json.dumps(list(map(asdict, held)), indent=1))
    elif held:
        print_table(("Crawl", "Mode", "Extractor", "Done", "Failed", "Shards"), map(astuple, held), labels=3)
    else:
        print(f"{args.out or args.repo} has no exported shards. A refined set has its counts in its report.")
    return 0


def _name(status: Status) -> str:
    return status.extractor + (" (refetch)" if status.pipeline == "refetch" else "")


def _row(status: Status) -> tuple[object, ...]:
    rate = f"{status.shards_per_hour:,.1f}" if status.shards_per_hour else "-"
    left = format_duration(status.seconds_left) if status.seconds_left else "-"
    return status.crawl, _name(status), status.done, status.committed, status.failed, status.pending, rate, left


def _print_failures(statuses: list[Status]) -> None:
    failures = defaultdict(list)
    for status in statuses:
        for failure in status.failures:
            failures[failure].append(_name(status))
    for failure, names in list(failures.items())[:MAX_LISTED]:
        state = "set aside" if failure.set_aside else "failed"
        print(f"\n{failure.shard} {', '.join(names)} {state}: {printable(failure.reason)}")
    if len(failures) > MAX_LISTED:
        print(f"\n--json lists {len(failures) - MAX_LISTED} more.")
