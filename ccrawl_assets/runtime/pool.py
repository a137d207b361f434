"""The worker processes that all shards in flight share.

The standard pools break as a whole when one worker dies, and cannot end a single task.
"""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple

from ccrawl_assets.errors import Fatal, Stopped

PAGE_CPU_SECONDS = 60.0
WORKER_MEMORY_BYTES = 3 << 30
DEATHS_PER_ITEM = 3  # something else may have killed the worker, so one death proves nothing
STANDARD_ERROR = 2
ENVIRONMENT = {
    # Keeps glibc from handing each page's memory back to the kernel and faulting it in again.
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    # There is a worker for each core already.
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

# Called once in each worker. What it returns takes a batch and a function that renews the time limit,
# and gives one reply for each item.
SetUp = Callable[[], Callable[[Any, Callable[[float], None]], list[Any]]]


class Lost(NamedTuple):
    """The reply for an item that ended its worker."""

    reason: str
    cpu_seconds: float


class CannotStart(Fatal):
    """A worker fails or dies while it sets up."""


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, round(int(quota) / int(period))))
    except (OSError, ValueError):
        return cores


class _Worker:
    def __init__(self, cpu_seconds: float) -> None:
        self._connection, theirs = Pipe()
        arguments = [str(theirs.fileno()), str(cpu_seconds), str(WORKER_MEMORY_BYTES)]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-W", "ignore", "-m", "ccrawl_assets.runtime.worker", *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=STANDARD_ERROR,  # a plug-in may print, and standard output is for results
                env=ENVIRONMENT | dict(os.environ),
                process_group=0,  # Ctrl-C is the parent's to handle
            )
        self.is_ready = False

    def ask(self, message: object) -> Any:
        self._connection.send(message)
        return self._connection.recv()

    def end(self) -> int:
        self.process.kill()
        self._connection.close()
        return self.process.wait()


class Pool:
    """Workers start when first needed. Callers bound the queue by bounding their unanswered batches."""

    def __init__(self, size: int, set_up: SetUp, cpu_seconds: float = PAGE_CPU_SECONDS) -> None:
        self.size, self._set_up, self._cpu_seconds = size or usable_cores(), set_up, cpu_seconds
        self._batches: queue.SimpleQueue[tuple[Sequence[Any], Future[list[Any]]] | None] = queue.SimpleQueue()
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False
        for slot in range(self.size):
            threading.Thread(target=self._feed, args=(slot,), daemon=True).start()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.process.kill()
                worker.process.wait()
            for _ in range(self.size):
                self._batches.put(None)

    def submit(self, items: Sequence[Any]) -> "Future[list[Any]]":
        """One reply for each item, in order."""
        future: Future[list[Any]] = Future()
        with self._lock:
            if self._closed:
                raise Stopped
            self._batches.put((items, future))
        return future

    def _feed(self, slot: int) -> None:
        while batch := self._batches.get():
            items, future = batch
            try:
                future.set_result(self._replies(slot, items) if items else [])
            except Exception as error:
                future.set_exception(error)
        self._retire(slot)

    def _replies(self, slot: int, items: Sequence[Any]) -> list[Any]:
        """A batch that keeps ending its worker is tried item by item, to find the one at fault."""
        for _ in range(DEATHS_PER_ITEM if len(items) == 1 else 2):
            try:
                return list(self._ready_worker(slot).ask(items))
            except (EOFError, OSError):
                timed_out = self._retire(slot) == -signal.SIGPROF
                if timed_out:
                    break
        if len(items) == 1:
            return [Lost("timeout", self._cpu_seconds) if timed_out else Lost("crashed", 0.0)]
        return [reply for item in items for reply in self._replies(slot, [item])]

    def _ready_worker(self, slot: int) -> _Worker:
        for _ in range(DEATHS_PER_ITEM):
            with self._lock:
                if self._closed:
                    raise Stopped
                worker = self._workers[slot] = self._workers.get(slot) or _Worker(self._cpu_seconds)
            try:
                problem = "" if worker.is_ready else worker.ask(self._set_up)
            except (EOFError, OSError):
                problem = "Worker processes cannot start; any error of theirs is above."
            if not problem:
                worker.is_ready = True
                return worker
            self._retire(slot)
        raise CannotStart(problem)

    def _retire(self, slot: int) -> int:
        with self._lock:
            worker = self._workers.pop(slot, None)
        return worker.end() if worker else 0
