"""A web server as a store, for reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx

from ccrawl_assets.storage.stores import USER_AGENT, Reply, Store, position_of, range_header, status_error, unsigned
from ccrawl_assets.storage.throttle import Blocked, Gate
from ccrawl_assets.support.errors import Failure, Fatal, Transient, UsageError


@cache
def _web_client(timeout: float) -> httpx.Client:
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=50)
    return httpx.Client(headers=headers, timeout=timeout, limits=limits, follow_redirects=True)


class WebStore(Store):
    def __init__(self, base: str, timeout: float, is_crawl_host: bool) -> None:
        try:
            url = httpx.URL(base.rstrip("/"))
        except httpx.InvalidURL as error:
            raise UsageError(f"The source is no valid URL: {error}") from error
        if url.userinfo or not url.host:
            raise UsageError("A source URL needs a host, and cannot hold a password: the history would keep it.")
        self.base, self._timeout, self.gate = str(url), timeout, Gate() if is_crawl_host else None

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        address, span = f"{self.base}/{path}", range_header(start, stop)
        try:
            with _web_client(self._timeout).stream("GET", address, headers={"Range": span} if span else {}) as response:
                yield self._reply(unsigned(address), response, start)
        except httpx.InvalidURL as error:
            raise Failure(f"{unsigned(address)!r} is no valid URL: {error}") from error
        except httpx.HTTPError as error:
            raise Transient(f"{type(error).__name__} {error}".strip()) from error

    def _reply(self, address: str, response: httpx.Response, start: int) -> Reply:
        headers = response.headers
        if response.status_code == 416:
            return Reply(iter(()), start, None, "")
        if response.status_code in (401, 403):
            answer = f"{address} answered {response.status_code}."
            if not self.gate:
                raise Failure(f"{answer} Give an address that needs no login, or sign it again.")
            if response.status_code == 401:
                raise Fatal(f"{answer} Give a --source that needs no login.")
            raise Blocked(
                f"{answer} This machine may be blocked for asking too often: wait an hour, then use a lower --parallel."
            )
        if response.status_code not in (200, 206):
            raise status_error(response.status_code, address, headers.get("Retry-After"))
        content_range = headers.get("Content-Range", "none") if response.status_code == 206 else None
        position = position_of(content_range, headers.get("Content-Length"))
        return Reply(response.iter_raw(), *position, headers.get("ETag", ""), headers.get("Content-Type", ""))
