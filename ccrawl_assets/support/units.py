"""Sizes, durations, counts and lists as people read and type them."""

import re
from collections.abc import Sequence
from decimal import Decimal

from ccrawl_assets.support.errors import UsageError

PERCENT = re.compile(r"\s*(\d{0,3}[.,]\d{1,6}|\d{1,3})\s*%\s*")
SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmg])(i?))?b?\s*", re.I | re.A)


def format_bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024 or unit == "TiB":
            break
        count /= 1024
    return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"


def format_duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes}m{seconds}s" if hours else f"{minutes}m{seconds}s" if minutes else f"{seconds}s"


def parse_bytes(typed: str, flag: str) -> int:
    found = SIZE.fullmatch(typed)
    if not found:
        raise UsageError(f"{flag} takes a size such as 65536, 500kB or 1MiB, not {typed!r}.")
    power = "kmg".index(found[2].lower()) + 1 if found[2] else 0
    return int(float(found[1]) * (1024 if found[3] else 1000) ** power)


def parse_percent(typed: str, flag: str, example: str) -> Decimal:
    found = PERCENT.fullmatch(typed)
    if not found or not 0 < (percent := Decimal(found[1].replace(",", "."))) <= 100:
        raise UsageError(f"{flag} takes a share of up to 100%, as in {example}, not {typed!r}.")
    return percent.normalize()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str], most: int = 5, between: str = ", ") -> str:
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
