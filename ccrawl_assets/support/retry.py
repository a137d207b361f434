"""Backoff for downloads and commits."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TypeVar

from ccrawl_assets.support.errors import Failure, Transient
from ccrawl_assets.support.monitor import Monitor

T = TypeVar("T")
RETRY_ADVICE = " Try later, or raise --retries."
MAX_BACKOFF_SECONDS = 60
MAX_NAMED_WAIT_SECONDS = 3700  # the Hub's commit quota can ask for an hour


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for."""
    if not header:
        return None
    if header.isascii() and header.strip().isdigit():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True)
class Retry:
    attempts: int
    monitor: Monitor

    def call(self, subject: str, action: Callable[[], T]) -> T:
        failures = 0
        while True:
            try:
                return action()
            except Transient as error:
                failures += 1
                self.wait(subject, error, failures)

    def wait(self, subject: str, error: Transient, failures: int) -> None:
        """Sleeps before the next attempt, or raises when there is none left."""
        if failures >= self.attempts:
            times = f", {failures} times in a row" * (failures > 1)
            raise Failure(f"{subject}: {error}{times}.{RETRY_ADVICE}") from error
        # Common Crawl asks for at most one request a second.
        backoff = min(2.0 ** min(failures - 1, 10), MAX_BACKOFF_SECONDS) * random.uniform(1, 1.25)
        seconds = min(max(error.wait or 0, backoff), MAX_NAMED_WAIT_SECONDS)
        self.monitor.notice(f"{subject}: {error}; attempt {failures + 1} of {self.attempts} in {seconds:.0f} s")
        self.monitor.sleep(seconds)
