"""One HTTP request, bounded in time and bytes. It follows no redirect and carries no cookie or credential."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from ccrawl_assets import __version__
from ccrawl_assets.refetch.addresses import Resolver
from ccrawl_assets.refetch.failures import FetchError, classified
from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, TERMS_HEADERS
from ccrawl_assets.warc.payload import decompressed

PRODUCT = "ccrawl-assets"
CONNECT_SECONDS = 5
KEEP_ALIVE_SECONDS = 3
MAX_HEADER_BYTES = 32 << 10


@dataclass
class WebReply:
    status: int = 0
    headers: dict[str, str] | None = None  # names in lower case
    address: str = ""
    body: bytes = b""
    first_byte_seconds: float = 0.0
    seconds: float = 0.0

    def header(self, name: str) -> str:
        return (self.headers or {}).get(name, "")


class _Response(aiohttp.ClientResponse):
    """Notes the peer before a short body gives the connection back."""

    peer = ""

    async def start(self, connection: Connection) -> Any:
        self.peer = ((connection.transport and connection.transport.get_extra_info("peername")) or [""])[0]
        return await super().start(connection)


class Transport:
    def __init__(self, resolver: Resolver, contact: str) -> None:
        agent = f"{PRODUCT}/{__version__}" + (f" (+{contact})" if contact else "")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                resolver=resolver,
                use_dns_cache=False,
                socket_factory=resolver.open_socket,
                keepalive_timeout=KEEP_ALIVE_SECONDS,
            ),
            headers={
                "User-Agent": agent,
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.5",
                "Accept-Encoding": "gzip, br, zstd",
            },
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
            response_class=_Response,
            auto_decompress=False,
            max_field_size=MAX_HEADER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, url: URL, reply: WebReply, seconds: float, keep_alive: bool, cut_at: int | None = None) -> None:
        """Fills `reply` as far as it gets. A body longer than `cut_at` is cut there instead of refused."""
        started, headers = time.monotonic(), {} if keep_alive else {"Connection": "close"}
        try:
            async with (
                asyncio.timeout(seconds),
                self._session.get(url, allow_redirects=False, headers=headers) as response,
            ):
                reply.status, reply.headers = response.status, _headers(response)
                reply.address, reply.first_byte_seconds = getattr(response, "peer", ""), time.monotonic() - started
                # The status is the result, so a page that is gone cannot fail again over its body.
                if 200 <= response.status < 300:
                    body = await _read(response, cut_at)
                    encoding, is_whole = reply.header("content-encoding"), cut_at is None or len(body) < cut_at
                    reply.body = decompressed(body, encoding, may_cut=cut_at is not None, must_end=is_whole)[:cut_at]
        except PageRefused as refusal:
            if refusal.reason == "too_large":
                raise FetchError("too_large", f"over {MAX_PAGE_BYTES >> 20} MiB") from None
            raise FetchError("other", "the body is cut short, or does not match its Content-Encoding") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise classified(error) from None
        finally:
            reply.seconds = time.monotonic() - started


async def _read(response: aiohttp.ClientResponse, cut_at: int | None) -> bytes:
    if cut_at is None and (response.content_length or 0) > MAX_PAGE_BYTES:
        raise PageRefused("too_large")
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if cut_at is not None and len(body) >= cut_at:
            break
        if len(body) > MAX_PAGE_BYTES:
            raise PageRefused("too_large")
    return bytes(body)


def _headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        if name != "set-cookie":
            separator = "\n" if name in TERMS_HEADERS else ", "
            headers[name] = headers[name] + separator + value if name in headers and name != "location" else value
    return headers
