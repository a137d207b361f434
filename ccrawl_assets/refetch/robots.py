"""An origin's robots.txt, applied so that a huge one holds up no other host's fetches."""

import asyncio
import re

from protego import Protego

from ccrawl_assets.refetch.transport import PRODUCT

QUICK_BYTES = 16 << 10
OUR_GROUP = re.compile(rf"^[ \t]*user[ -]?agent[ \t]*:?[ \t]*{PRODUCT}(?![\w-]).*", re.I | re.M)


class Robots:
    def __init__(self, text: str) -> None:
        # Protego would take a group for any start of our name, such as `ccrawl`, to be ours.
        text, groups = OUR_GROUP.subn(f"User-agent: {PRODUCT}", "\n".join(text.splitlines()))
        self._rules, self._agent, self._turn = Protego.parse(text), PRODUCT if groups else "*", asyncio.Lock()
        self.delay: float = self._rules.crawl_delay(self._agent) or 0

    @classmethod
    async def read(cls, body: bytes) -> "Robots":
        text = body.decode("utf-8-sig", "replace")
        return cls(text) if len(body) <= QUICK_BYTES else await asyncio.to_thread(cls, text)

    async def allow(self, url: str) -> bool:
        # One URL for each turn of the event loop, where thousands may be waiting.
        async with self._turn:
            await asyncio.sleep(0)
            return self._rules.can_fetch(url, self._agent)
