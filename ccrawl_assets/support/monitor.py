"""The link between a run's threads and whoever is watching: notices out, a stop signal in."""

import logging
import threading

from ccrawl_assets.support.errors import Stopped


class Monitor:
    """Safe to call from any thread. Subclasses decide where things are shown."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._said: set[str] = set()

    def notice(self, message: str) -> None:
        logging.getLogger("ccrawl_assets").warning(message)

    def inform(self, message: str) -> None:
        """For news that is no cause for concern."""
        self.notice(message)

    def notice_once(self, topic: str, message: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            self.notice(message)

    def expect(self, shards: int) -> None:
        """So many more are to be read."""

    def shard_ended(self, shard_key: str) -> None:
        pass

    def advance(self, shard_key: str, pages: int, share_read: float) -> None:
        """`pages` more pages of a shard are done, which brings it to `share_read` of its bytes."""

    def sleep(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise Stopped

    def check_stop(self) -> None:
        if self.stop.is_set():
            raise Stopped
