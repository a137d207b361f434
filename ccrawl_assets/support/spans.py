"""Sets of shard numbers as users type them and totals store them: `0-9,42`."""

import re
from collections.abc import Iterable
from itertools import groupby

from ccrawl_assets.support.errors import UsageError

SPAN = re.compile(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?", re.A)


def parse_spans(typed: str) -> list[range] | None:
    """The ranges of a selection such as `0-9, 42`; None for `all`."""
    if typed.strip().lower() == "all":
        return None
    spans = []
    for part in filter(None, map(str.strip, typed.split(","))):
        found = SPAN.fullmatch(part)
        if not found:
            raise UsageError(f"Cannot read {part!r} in --shards. Write N, N-M, a comma list of those, or all.")
        first, last = int(found[1]), int(found[2] or found[1])
        if last < first:
            raise UsageError(f"The shard range {part!r} runs backwards. Write {last}-{first}.")
        spans.append(range(first, last + 1))
    if not spans:
        raise UsageError("--shards is empty. Write N, N-M, a comma list of those, or all.")
    return spans


def format_spans(numbers: Iterable[int]) -> str:
    """The reverse of `parse_spans`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda p: p[1] - p[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def parse_task(typed: str) -> slice:
    """The share of a list that `--task I/N` takes; all of it for no task."""
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", typed or "0/1", re.A)
    if not found or int(found[1]) >= int(found[2]):
        raise UsageError(f"--task is {typed!r}, but must be I/N with I from 0 to N-1, such as 0/8.")
    return slice(int(found[1]), None, int(found[2]))
