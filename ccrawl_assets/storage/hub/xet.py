"""Xet, the store that the real Hub takes large files through. Its client has no time-out for its last request."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from ccrawl_assets.support.errors import Transient
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.units import format_duration

SLOWEST_BYTES_PER_SECOND = 500_000
NOTICE_EVERY_SECONDS = 120
POLL_SECONDS = 0.2


def is_on() -> bool:
    from huggingface_hub.utils._runtime import is_xet_available

    return is_xet_available()


def cache_folder() -> Path:
    """It grows by about a thousandth of what is uploaded."""
    from huggingface_hub.constants import HF_XET_CACHE

    return Path(HF_XET_CACHE)


class Watchdog:
    """Xet tells nothing of its progress, so an upload gets a time that follows its size."""

    def __init__(self, timeout: float, monitor: Monitor) -> None:
        self._timeout, self._monitor = timeout, monitor
        self._patience = 1  # doubled by each time-out, so that a line which is only slow gets through

    def run(self, upload: Callable[[], object], size: int, subject: str) -> None:
        ended: Future[object] = Future()

        def attempt() -> None:
            try:
                ended.set_result(upload())
            except BaseException as error:
                ended.set_exception(error)

        allowed = self._patience * (self._timeout + size / SLOWEST_BYTES_PER_SECOND)
        started = told = time.monotonic()
        threading.Thread(target=attempt, daemon=True).start()
        try:
            while not wait([ended], POLL_SECONDS).done:
                self._monitor.check_stop()
                if (now := time.monotonic()) - started > allowed:
                    self._patience *= 2
                    raise Transient(f"the Xet upload did not finish in {format_duration(allowed)}")
                if now - told > NOTICE_EVERY_SECONDS:
                    told, left = now, format_duration(started + allowed - now)
                    self._monitor.notice(f"{subject}: still uploading; it starts again if it needs over {left} more")
        finally:
            if not ended.done():
                from huggingface_hub.utils._xet import abort_xet_session

                abort_xet_session()
                wait([ended], self._timeout / 10)
        ended.result()
