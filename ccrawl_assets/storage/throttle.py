"""Waits out a crawl host's 403, which it gives a machine that has asked too often."""

import threading
from collections.abc import Callable

from ccrawl_assets.support.errors import Failure, Fatal
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import format_duration

WAITS_SECONDS = (60, 300, 900, 2700)
ATTEMPTS_WITHOUT_WAITING = 2  # with so few, someone is watching or will soon ask again
POLL_SECONDS = 0.2


class Blocked(Fatal):
    """The host answers 403."""


class Gate:
    """Shared by all downloads from one host. While one of them tests whether the block is over, none may start."""

    def __init__(self) -> None:
        self._testing = threading.Lock()
        self._lasting: Blocked | None = None

    def pass_through(self, retry: Retry) -> None:
        while self._testing.locked():
            retry.monitor.stop.wait(POLL_SECONDS)
            retry.monitor.check_stop()
        if self._lasting:
            raise self._lasting

    def wait_out(self, error: Blocked, test: Callable[[], None], retry: Retry) -> None:
        """Returns once the request may be made again."""
        waits = WAITS_SECONDS[: max(0, retry.attempts - ATTEMPTS_WITHOUT_WAITING)]
        if not waits:
            raise error
        if self._lasting or not self._testing.acquire(blocking=False):
            return
        try:
            for number, seconds in enumerate(waits, 1):
                retry.monitor.notice(
                    f"the source answers 403, as it does when asked too often; no download starts for "
                    f"{format_duration(seconds)}, and then one connection tries again ({number} of {len(waits)})"
                )
                retry.monitor.sleep(seconds)
                try:
                    test()
                except Blocked:
                    continue
                except Failure:
                    pass  # no longer a block, and the download deals with it
                return
            self._lasting = error
        finally:
            self._testing.release()
