"""The conversion processes that all shards in flight share.

The standard pools break as a whole when one worker dies and cannot end a single task.
"""

import os
import queue
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from multiprocessing import Pipe
from pathlib import Path

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow, Result
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.errors import Fatal, Stopped

PAGE_CPU_SECONDS = 60.0
WORKER_MEMORY_BYTES = 3 << 30
DEATHS_PER_PAGE = 3  # something else may have killed the worker, so one death proves nothing
# Keeps glibc from handing each page's memory back to the kernel and faulting it in again.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(128 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}

Job = tuple[Capture, tuple[Recipe, ...]]
Answer = tuple[Result, float]  # with the CPU seconds it took


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, round(int(quota) / int(period))))
    except (OSError, ValueError):
        return cores


class _Worker:
    def __init__(self, cpu_seconds: float) -> None:
        self.connection, theirs = Pipe()
        arguments = [str(theirs.fileno()), str(cpu_seconds), str(WORKER_MEMORY_BYTES)]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-m", "ccrawl_assets.corpus.worker", *arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=ALLOCATOR | dict(os.environ),
                process_group=0,  # Ctrl-C is the parent's to handle
            )
        self.is_ready = False

    def end(self) -> int:
        self.process.kill()
        self.connection.close()
        return self.process.wait()


class Pool:
    """Workers start when first needed. Callers bound the queue by bounding their unanswered batches."""

    def __init__(self, size: int, cpu_seconds: float = PAGE_CPU_SECONDS) -> None:
        self.size, self._cpu_seconds = size or usable_cores(), cpu_seconds
        self._batches: queue.SimpleQueue[tuple[list[Job], Future[list[Answer]]] | None] = queue.SimpleQueue()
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

    def submit(self, jobs: list[Job]) -> "Future[list[Answer]]":
        """One answer for each recipe of each job, in order."""
        future: Future[list[Answer]] = Future()
        with self._lock:
            if self._closed:
                raise Stopped
            self._batches.put((jobs, future))
        return future

    def _feed(self, slot: int) -> None:
        while batch := self._batches.get():
            jobs, future = batch
            try:
                future.set_result(self._convert(slot, jobs))
            except Exception as error:
                future.set_exception(error)
        self._retire(slot)

    def _worker(self, slot: int) -> _Worker:
        with self._lock:
            if self._closed:
                raise Stopped
            if slot not in self._workers:
                self._workers[slot] = _Worker(self._cpu_seconds)
            return self._workers[slot]

    def _retire(self, slot: int) -> int:
        with self._lock:
            worker = self._workers.pop(slot, None)
        return worker.end() if worker else 0

    def _convert(self, slot: int, jobs: list[Job]) -> list[Answer]:
        tasks = [(capture, (recipe,)) for capture, recipes in jobs for recipe in recipes]
        answers: list[Answer] = []
        deaths = 0
        while len(answers) < len(tasks):
            worker = self._worker(slot)
            try:
                worker.is_ready = worker.is_ready or bool(worker.connection.recv())
                worker.connection.send(tasks[len(answers) :] if answers else jobs)
                while len(answers) < len(tasks):
                    answers.append(worker.connection.recv())
                    deaths = 0
            except (EOFError, OSError):
                status, deaths = self._retire(slot), deaths + 1
                if deaths >= DEATHS_PER_PAGE and (not worker.is_ready or status > 0):
                    raise Fatal("Conversion processes cannot start; their error is above. Install again.") from None
                if status == -signal.SIGPROF or deaths >= DEATHS_PER_PAGE:
                    timed_out = status == -signal.SIGPROF
                    answers.append((NoRow("timeout"), self._cpu_seconds) if timed_out else (NoRow("crashed"), 0.0))
                    deaths = 0
        return answers
