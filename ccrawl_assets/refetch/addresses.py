"""Which addresses a URL from a crawl may lead to, and the resolver that enforces it."""

import asyncio
import ipaddress
import socket
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

from ccrawl_assets.refetch.failures import FetchError

GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Special-purpose blocks that some Python versions call global.
SPECIAL = [ipaddress.ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")]
LOOKUP_THREADS = 128
LOOKUP_SECONDS = 10
WITNESS_NAMES = 3


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        embedded = (
            ipaddress.IPv4Address(address.packed[-4:]) if address in NAT64 else address.ipv4_mapped or address.sixtofour
        )
        if embedded is not None:
            return is_public(str(embedded))
        if address not in GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in SPECIAL)


class Resolver(AbstractResolver):
    """Looks a name up once, and gives the connector only the addresses that passed."""

    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._threads = ThreadPoolExecutor(LOOKUP_THREADS)
        self._free_threads = asyncio.Semaphore(LOOKUP_THREADS)
        self.known: dict[str, list[str]] = {}
        self.failures = 0  # since a name last resolved
        self._resolved_last: deque[str] = deque(maxlen=WITNESS_NAMES)

    async def works(self) -> bool:
        """Asks again for names that resolved before, since hosts with known addresses answer without it."""
        for name in list(self._resolved_last):
            with suppress(FetchError):
                return bool(await self._addresses(name))
        return not self._resolved_last

    async def look_up(self, name: str) -> list[str]:
        if name not in self.known:
            addresses = await self._addresses(name)
            allowed = [address for address in addresses if self._allow_private or is_public(address)]
            if not allowed:
                raise FetchError("blocked", f"{addresses[0]} is not a public address")
            self.known[name] = allowed
        return self.known[name]

    async def _addresses(self, name: str) -> list[str]:
        try:
            return [str(ipaddress.ip_address(name))]
        except ValueError:
            pass
        # The clock starts once a thread is free, so that a queue of slow names fails no good one.
        await self._free_threads.acquire()
        lookup = asyncio.get_running_loop().run_in_executor(self._threads, _system_lookup, name)
        lookup.add_done_callback(lambda _: self._free_threads.release())
        result = lookup.result() if (await asyncio.wait([lookup], timeout=LOOKUP_SECONDS))[0] else "no answer"
        if isinstance(result, str):
            self.failures += 1
            raise FetchError("dns", f"{name}: {result}")
        self.failures = 0
        self._resolved_last.append(name)
        return result

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            {"hostname": host, "host": address, "port": port, "family": _family(address), "proto": 0, "flags": flags}
            for address in await self.look_up(host)
        ]

    def open_socket(self, target: tuple[Any, ...]) -> socket.socket:
        """The last word, at connect time, whatever way the client came by the address."""
        family, kind, protocol, _, (address, *_) = target
        if not (self._allow_private or is_public(address)):
            raise FetchError("blocked", f"{address} is not a public address")
        return socket.socket(family, kind, protocol)

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _family(address: str) -> int:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _system_lookup(name: str) -> list[str] | str:
    """The addresses, or why there are none."""
    try:
        return list(
            dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
        )
    except (OSError, ValueError) as error:
        return getattr(error, "strerror", None) or str(error)
