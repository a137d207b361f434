"""Capture dates, however a dataset writes them, as numbers that can be compared."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

MISSING, UNREADABLE = -(2**62), -(2**62) - 1
UNIX_TIME = re.compile(r"(?!(?:199|20\d)\d[01]\d[0-3]\d)(\d{9,10})(?:\d{3}){0,3}(?:\.\d*)?")  # and no 202405011200
CRAWL_WEEK = re.compile(r"CC-MAIN-(2\d{3})-(\d\d)")
MAX_CHARS = 100


@lru_cache(maxsize=4096)
def seconds_of(text: str, crawl: str = "") -> tuple[int, int]:
    """Read with the month first and with the day first. The two differ for a date such as 9/1/2019."""
    if not (text := text.strip()):
        week = CRAWL_WEEK.fullmatch(crawl)
        return (_seconds(datetime(int(week[1]), 1, 1) + timedelta(weeks=int(week[2]) - 1)) if week else MISSING,) * 2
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
