"""Which extractors and shards can be set side by side, and a few sentences that say so."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from itertools import combinations, groupby
from typing import NamedTuple

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.support.spans import format_spans
from ccrawl_assets.support.units import some_of

MAX_LISTED_RANGES = 12


class Done(NamedTuple):
    """One shard through one extractor."""

    summary: Summary
    cpu_seconds: float | None
    time: float


def in_common(shards: Mapping[str, set[str]]) -> tuple[list[str], set[str]]:
    """As many extractors as share a shard, and those shards. Nothing where no two do."""
    pairs = ([*pair] for pair in combinations(shards, 2))
    names = max(pairs, key=lambda pair: len(shards[pair[0]] & shards[pair[1]]), default=list(shards))
    common = set.intersection(*(shards[name] for name in names)) if names else set()
    for name in sorted(shards.keys() - {*names}, key=lambda name: (-len(shards[name] & common), name)):
        if common & shards[name]:
            names, common = [*names, name], common & shards[name]
    return [name for name in shards if name in names and common], common


def with_the_same_filters(done: Mapping[str, Mapping[str, Done]], shards: set[str]) -> set[str]:
    """Or all of them, where the filters differ on each."""
    return {key for key in shards if len({own[key].summary.recipe.filters for own in done.values()}) == 1} or shards


def sentences(compared: Mapping[str, Mapping[str, Done]], held: Mapping[str, int]) -> list[str]:
    """`held` is how many shards each extractor has done, those that are left out too."""
    shards, times = (
        sorted({key for own in compared.values() for key in own}),
        [d.time for own in compared.values() for d in own.values()],
    )
    first, last, today = (
        f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}" for at in (min(times), max(times), datetime.now(UTC).timestamp())
    )
    said = [
        f"Compared on {_listed(shards)}.",
        f"Exported on {first}{f' to {last}' * (last != first)}; this report is of {today}.",
    ]
    by_options = defaultdict(list)
    for name, own in compared.items():
        for options in dict.fromkeys(_options(one.summary) for one in own.values()):
            by_options[options].append(name)
    said += [
        f"Options{(' of ' + ' and '.join(names)) * (len(by_options) > 1)}: {options}."
        for options, names in by_options.items()
    ]
    if any(len(own) < len(shards) for own in compared.values()):
        said.append("These have not all done the same shards, so their totals cannot be compared.")
    if more := [f"{name} has done {held[name]:,}" for name, own in compared.items() if held[name] > len(own)]:
        said.append(f"Only that is counted; {', '.join(more)}.")
    if apart := [name for name in held if name not in compared]:
        said.append(f"Left out for having none of these shards: {', '.join(apart)}.")
    return said


def _options(summary: Summary) -> str:
    settings = summary.recipe.settings
    return ", ".join(f"{name} {json.dumps(value)}" for name, value in sorted(settings.items())) or "the defaults"


def _listed(keys: Iterable[str]) -> str:
    """As `CC-MAIN-2026-30 shards 0-19, 25`."""
    parts = []
    for crawl, own in groupby(keys, lambda key: key.partition("/")[0]):
        names = [key.partition("/")[2] for key in own]
        numbers = format_spans(int(name) for name in names if name.isdecimal()).split(",")
        ranges = [*filter(None, numbers), *(name for name in names if name and not name.isdecimal())]
        noun = ("shards " if len(names) > 1 else "shard ") * bool(ranges)
        parts.append(f"{crawl} {noun}{some_of(ranges, MAX_LISTED_RANGES)}".strip())
    return some_of(parts, MAX_LISTED_RANGES, "; ")
