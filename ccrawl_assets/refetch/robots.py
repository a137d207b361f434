"""An origin's robots.txt, applied so that a huge one holds up no other host's fetches."""

import asyncio

from protego import Protego

from ccrawl_assets.refetch.transport import PRODUCT

QUICK_BYTES = 16 << 10


class Robots:
    def __init__(self, rules: Protego) -> None:
        self.delay: float = rules.crawl_delay(PRODUCT) or 0
        self._rules, self._turn = rules, asyncio.Lock()

    @classmethod
    async def read(cls, body: bytes) -> "Robots":
        text = body.decode("utf-8-sig", "replace")
        return cls(Protego.parse(text) if len(body) <= QUICK_BYTES else await asyncio.to_thread(Protego.parse, text))

    async def allow(self, url: str) -> bool:
        # One URL for each turn of the event loop, where thousands may be waiting.
        async with self._turn:
            await asyncio.sleep(0)
            return self._rules.can_fetch(url, PRODUCT)
