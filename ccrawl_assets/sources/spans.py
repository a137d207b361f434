"""Fetches ranges of archives. A worker does it with little patience, and hands back what has failed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ccrawl_assets.storage.download import Download
from ccrawl_assets.storage.stores import Store, open_source
from ccrawl_assets.storage.throttle import ATTEMPTS_WITHOUT_WAITING
from ccrawl_assets.support.errors import BadContent, Failure, Transient
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry

WORKER_ATTEMPTS = ATTEMPTS_WITHOUT_WAITING  # so that only the launching process waits out a block
LONGEST_WAIT_SECONDS = 5


class Span(NamedTuple):
    filename: str
    start: int
    stop: int


class Fetched(NamedTuple):
    """A span that is in neither was not asked for, since another had failed."""

    contents: dict[Span, bytes]
    errors: dict[Span, Exception]
    notices: list[str]


def fetch(source: Store, span: Span, retry: Retry) -> bytes:
    """Short where the file is."""
    chunks: list[bytes] = []
    with suppress(BadContent):
        chunks += Download(source, span.filename, retry, span.start, span.stop).chunks()
    return b"".join(chunks)


class _Impatient(Retry):
    def wait(self, subject: str, error: Transient, failures: int) -> None:
        if failures >= self.attempts or (error.wait or 0) > LONGEST_WAIT_SECONDS:
            raise error
        super().wait(subject, error, failures)


class _Notices(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def notice(self, message: str) -> None:
        self.said.append(message)


_source = cache(open_source)  # and so its connections


def fetch_some(base: str, spans: list[Span], timeout: float, attempts: int, threads: int) -> Fetched:
    source, notices = _source(base, timeout), _Notices()
    retry, contents, errors = _Impatient(attempts, notices), dict[Span, bytes](), dict[Span, Exception]()

    def attempt(span: Span) -> None:
        try:
            if not errors:
                contents[span] = fetch(source, span, retry)
        except Failure as error:
            errors[span] = error

    with ThreadPoolExecutor(threads if source.is_remote else 1) as pool:
        list(pool.map(attempt, spans))
    return Fetched(contents, errors, notices.said)
