"""The worker processes that all shards in flight share.

The standard pools break as a whole when one worker dies, and cannot end a single task.
"""

import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ccrawl_assets.engine.channel import Channel
from ccrawl_assets.support.errors import Fatal, Stopped, UsageError
from ccrawl_assets.support.monitor import Monitor

PAGE_CPU_SECONDS = 60.0
WORKER_MEMORY_BYTES = 3 << 30
DEATHS_PER_TASK = 3  # something else may have killed the worker, so one death proves nothing
STALLS_IN_A_ROW = 4  # a plug-in that waits on so many pages is waiting for something else, such as its server
STANDARD_ERROR = 2
ENVIRONMENT = {
    # Keeps glibc from handing each page's memory back to the kernel and faulting it in again.
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # so that a row group is encoded in the memory that pages have left
    # There is a worker for each core already.
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}

# Called once in each worker, with a function that renews the time limit. The methods of its result are the tasks.
SetUp = Callable[[Callable[[float], None]], object]
T = TypeVar("T")
_END: Any = object()
Task = tuple[str, tuple[object, ...]]


class Lost(NamedTuple):
    """The reply for a task that ended its worker."""

    reason: str
    cpu_seconds: float
    waited_seconds: float = 0
    url: str = ""  # once the page is found

    def about(self) -> str:
        url = self.url
        if self.waited_seconds:
            return f"a plug-in gave no answer for {url[:200]} in {self.waited_seconds:g} s (--stage-timeout)"
        return (
            f"{url[:200]} took over {self.cpu_seconds:g} s of CPU"
            if self.cpu_seconds
            else f"{url[:200]} ended its worker"
        )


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
    def __init__(self, cpu_seconds: float, wall_seconds: float) -> None:
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        arguments = [str(theirs.fileno()), str(cpu_seconds), str(wall_seconds), str(WORKER_MEMORY_BYTES)]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-W", "ignore", "-m", "ccrawl_assets.engine.worker", *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=STANDARD_ERROR,  # a plug-in may print, and standard output is for results
                env=ENVIRONMENT | dict(os.environ),
                process_group=0,  # Ctrl-C is the parent's to handle
            )
        self.is_ready = False

    def ask(self, message: object) -> Any:
        self._channel.send(message)
        return self._channel.receive()

    def end(self) -> int:
        self.process.kill()
        self._channel.close()
        return self.process.wait()


class Pool:
    """A worker starts only when all others are busy. Callers bound the queue by bounding their unanswered tasks."""

    def __init__(
        self,
        size: int,
        set_up: SetUp,
        cpu_seconds: float = PAGE_CPU_SECONDS,
        wall_seconds: float = 0,
        monitor: Monitor | None = None,
    ) -> None:
        """Only users' code can wait, so without it there are no `wall_seconds` and a busy machine drops no page."""
        self._wall_seconds, self._monitor = wall_seconds, monitor or Monitor()
        self.size, self._set_up, self._cpu_seconds = size or usable_cores(), set_up, cpu_seconds
        self._queue: queue.SimpleQueue[tuple[Task, Future[Any], Callable[[float], object]] | None] = queue.SimpleQueue()
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._closed = False
        self._slots = self._unanswered = 0

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.process.kill()
                worker.process.wait()
            for _ in range(self._slots):
                self._queue.put(None)

    def submit(self, name: str, *arguments: object, meter: Callable[[float], object] = float) -> Future[Any]:
        """The result is the task's, or Lost. `meter` is told the CPU time that it took."""
        future: Future[Any] = Future()
        with self._lock:
            if self._closed:
                raise Stopped
            self._queue.put(((name, arguments), future, meter))
            self._unanswered += 1
            if self._slots < min(self._unanswered, self.size):
                threading.Thread(target=self._feed, args=(self._slots,), daemon=True).start()
                self._slots += 1
        return future

    def singly(self, name: str, pages: Sequence[tuple[str, Any]], *arguments: object) -> list[Any]:
        """The replies for pages that have ended a worker together. Each is a URL and the task's first argument."""
        futures, replies = [self.submit(name, page, *arguments) for _, page in pages], list[Any]()
        try:
            for (url, _), future in zip(pages, futures, strict=True):
                reply = future.result()
                replies.append(reply._replace(url=url) if isinstance(reply, Lost) else reply)
                stalls = [reply for reply in replies[-STALLS_IN_A_ROW:] if getattr(reply, "waited_seconds", 0)]
                if len(stalls) == STALLS_IN_A_ROW:
                    raise Fatal(f"{stalls[-1].about()}, and none for the pages before it. Mend it, and run again.")
        finally:
            for future in futures:
                future.cancel()
        return replies

    def in_order(self, items: Iterable[T], submit: Callable[[T], Any]) -> Iterator[tuple[T, Any]]:
        """Each item with its reply, or with None where `submit` sends nothing. Only a few are under way at a time."""
        waiting: deque[tuple[T, Any]] = deque()
        for item in chain(items, [_END]):
            waiting += [(item, submit(item))] if item is not _END else []
            while waiting and (
                item is _END or not waiting[0][1] or waiting[0][1].done() or self._is_far_ahead(len(waiting))
            ):
                oldest, future = waiting.popleft()
                yield oldest, future and future.result()

    def _is_far_ahead(self, unanswered: int) -> bool:
        return unanswered > 2 * self.size + 1 or (unanswered > 2 and self._queue.qsize() > self.size)

    def _feed(self, slot: int) -> None:
        while entry := self._queue.get():
            if entry[1].set_running_or_notify_cancel():
                self._settle(slot, *entry)
            else:
                self._count_answer()
            del entry  # it may hold megabytes, and the next may be long in coming
        self._retire(slot)

    def _settle(self, slot: int, task: Task, future: Future[Any], meter: Callable[[float], object]) -> None:
        try:
            reply, cpu_seconds = self._reply(slot, task)
        except Exception as error:
            self._retire(slot)  # it may have been sent half a message
            reply, cpu_seconds = error, 0.0
        meter(cpu_seconds)
        self._count_answer()
        if isinstance(reply, Exception):
            future.set_exception(reply)
        else:
            future.set_result(reply)

    def _count_answer(self) -> None:
        with self._lock:
            self._unanswered -= 1

    def _reply(self, slot: int, task: Task) -> tuple[Any, float]:
        for _ in range(DEATHS_PER_TASK):
            try:
                reply, cpu_seconds = self._ready_worker(slot).ask(task)
                return reply, cpu_seconds
            except (EOFError, OSError):
                if (status := self._retire(slot)) == -signal.SIGPROF:
                    return Lost("timeout", self._cpu_seconds), 0.0
                if status == -signal.SIGALRM:
                    self._monitor.notice_once("stall", "a plug-in is past --stage-timeout; finding the page")
                    return Lost("timeout", 0.0, self._wall_seconds), 0.0
        return Lost("crashed", 0.0), 0.0

    def _ready_worker(self, slot: int) -> _Worker:
        for _ in range(DEATHS_PER_TASK):
            with self._lock:
                if self._closed:
                    raise Stopped
                worker = self._workers[slot] = self._workers.get(slot) or _Worker(self._cpu_seconds, self._wall_seconds)
            try:
                problem = "" if worker.is_ready else worker.ask(self._set_up)
            except (EOFError, OSError):
                problem = "Worker processes cannot start; any error of theirs is above."
            if not problem:
                worker.is_ready = True
                return worker
            if self._retire(slot) == -signal.SIGALRM:
                raise UsageError(
                    "A plug-in did not finish loading in ten times --stage-timeout. Mend it, or raise that."
                )
        raise CannotStart(problem)

    def _retire(self, slot: int) -> int:
        with self._lock:
            worker = self._workers.pop(slot, None)
        return worker.end() if worker else 0
