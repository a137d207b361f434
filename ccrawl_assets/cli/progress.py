"""Progress on standard error: a bar on a terminal, plain lines in a log."""

import sys
import threading
import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ccrawl_assets.cli.tables import printable
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.units import format_duration

LOG_EVERY_SECONDS = 60


class Display(Monitor):
    command, unit, things = "markdown", "shards", "pages"

    def __init__(self) -> None:
        super().__init__()
        columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False
        )
        self._task = self._bar.add_task("starting", total=None)
        self._lock = threading.Lock()
        self._in_flight: dict[str, float] = {}  # share read, by shard
        self._shards = self._shards_read = self._pages = 0
        self._started = self._last_logged = time.monotonic()

    def expect(self, shards: int) -> None:
        self._started = self._started if self._shards else time.monotonic()
        self._shards += shards
        if shards and sys.stderr.isatty():
            self._bar.start()

    def restart(self) -> None:
        """For another step, with a rate of its own."""
        self.close()
        self._shards = self._shards_read = self._pages = 0
        self._in_flight.clear()

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def notice(self, message: str) -> None:
        line = f"{self.command}: {printable(message)}"
        with self._lock:
            if self._bar.live.is_started:
                self._bar.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)
            else:
                print(line, file=sys.stderr, flush=True)

    def shard_ended(self, shard_key: str) -> None:
        with self._lock:
            if self._in_flight.pop(shard_key, None) is None:
                self._shards -= 1  # it took no work, so it says nothing about the rate
            else:
                self._shards_read += 1

    def advance(self, shard_key: str, pages: int, share_read: float) -> None:
        now = time.monotonic()
        with self._lock:
            self._pages += pages
            self._in_flight[shard_key] = share_read
            done, elapsed = self._shards_read + sum(self._in_flight.values()), now - self._started
            is_due = not self._bar.live.is_started and now - self._last_logged >= LOG_EVERY_SECONDS
            self._last_logged = now if is_due else self._last_logged
        left = format_duration(elapsed * max(0, self._shards - done) / done) if done else "?"
        rate = f"{self._pages / elapsed:,.0f} {self.things}/s"
        state = f"{self._shards_read}/{self._shards} {self.unit}, {rate}, {left} left"
        self._bar.update(self._task, completed=done, total=self._shards, description=state)
        if is_due:
            self.notice(state)
