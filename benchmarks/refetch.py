"""--fetch-only against loopback hosts that answer after 100 ms, a third of them dead, beside a bare aiohttp loop."""

import asyncio
import multiprocessing
import resource
import socket
import tempfile
import time
from pathlib import Path

import aiohttp

from benchmarks.measure import export, measure
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.samples import CRAWL, page, prose
from ccrawl_assets_tests.servers.base import free_port

HOSTS, PAGES_PER_HOST, LATENCY = 3000, 7, 0.1
BODY = f"<p>{prose(1, 5000)}".encode()
REPLIES = {
    True: b"HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n",
    False: b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY),
}
ADDRESSES = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(HOSTS)]


class Answerer(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = transport

    def data_received(self, request: bytes) -> None:
        asyncio.get_running_loop().call_later(LATENCY, self.transport.write, REPLIES[b"robots" in request])


async def serve(port: int) -> None:
    live = [address for number, address in enumerate(ADDRESSES) if number % 3]
    servers = [
        await asyncio.get_running_loop().create_server(Answerer, sock=socket.create_server((address, port)))
        for address in live
    ]
    await servers[0].serve_forever()


async def bare_loop(urls: list[str], concurrency: int) -> None:
    waiting = iter(urls)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1)) as session:

        async def work() -> None:
            for url in waiting:
                try:
                    async with session.get(url) as response:
                        await response.read()
                except aiohttp.ClientError:
                    pass

        await asyncio.gather(*(work() for _ in range(concurrency)))


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    port = free_port()
    server = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve(port)), daemon=True)
    server.start()
    urls = [f"http://{address}:{port}/{number}" for number in range(PAGES_PER_HOST) for address in ADDRESSES]
    with tempfile.TemporaryDirectory() as scratch:
        write_crawl(Path(scratch, "crawl"), CRAWL, [[page(url, "a") for url in urls]])
        for concurrency in (1000, 100):
            flags = "--fetch-only", "--allow-private", "--parallel", 1, "--fetch-workers", concurrency
            cost = measure(
                export(Path(scratch, "crawl"), Path(scratch, str(concurrency)), *flags, pipeline="refetch"),
                Path(scratch, "home"),
            )
            print(
                f"refetch at {concurrency}: {len(urls) / cost.seconds:.0f} URLs/s, "
                f"{1000 * cost.cpu_seconds / len(urls):.2f} "
                f"ms of CPU each, {cost.peak_mib:.0f} MiB"
            )
    started, cpu_started = time.monotonic(), time.process_time()
    asyncio.run(bare_loop(urls, 1000))
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
    print(
        f"bare aiohttp at 1000: {len(urls) / seconds:.0f} URLs/s, {1000 * cpu_seconds / len(urls):.2f} ms of CPU each"
    )


if __name__ == "__main__":
    main()
