"""Capture dates, however a dataset writes them, as numbers that can be compared."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

MISSING, UNREADABLE = -(2**62), -(2**62) - 1
UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(?:\.\d*)?")
MAX_CHARS = 100


@lru_cache(maxsize=4096)
def seconds_of(text: str) -> tuple[int, int]:
    """Read with the month first and with the day first. The two differ for a date such as 9/1/2019."""
    if not (text := text.strip()):
        return MISSING, MISSING
    if found := UNIX_TIME.fullmatch(text):
        return int(found[1]), int(found[1])
    try:
        return (_seconds(datetime.fromisoformat(text)),) * 2
    except ValueError:
        pass
    try:
        starts_with_year, has_dots = re.match(r"\d{4}", text), re.match(r"\d+\.\d+\.", text)
        orders = (False, False) if starts_with_year else (True, True) if has_dots else (False, True)
        first, second = (parser.parse(text[:MAX_CHARS], default=datetime.min, dayfirst=order) for order in orders)
        if first.year > datetime.min.year:
            return _seconds(first), _seconds(second)
    except (ValueError, OverflowError):
        pass
    return UNREADABLE, UNREADABLE


def _seconds(moment: datetime) -> int:
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
