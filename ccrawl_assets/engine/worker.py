"""A worker process. It is sent what to set up, and then tasks."""

import contextlib
import ctypes
import gc
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ccrawl_assets.engine.channel import Channel
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.start_up import start_arrow

PR_SET_PDEATHSIG = 1
LOADING_ALLOWANCE, LEAST_LOADING_SECONDS = 10, 20  # a plug-in may download its model first


def serve(channel: Channel, cpu_seconds: float, wall_seconds: float, memory_bytes: int) -> None:
    def allow(items: float) -> None:
        # SIGPROF counts CPU time only, and ends the process even inside native code.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds * items)
        if wall_seconds:
            signal.setitimer(signal.ITIMER_REAL, wall_seconds * items)

    signal.setitimer(
        signal.ITIMER_REAL, max(wall_seconds * LOADING_ALLOWANCE, LEAST_LOADING_SECONDS * bool(wall_seconds))
    )
    gc.set_threshold(50_000)  # imports and pages make many containers, and next to no cycles
    try:
        if not wall_seconds:  # a plug-in may use pandas
            start_arrow()
        tasks = channel.receive()(allow)
    except Failure as error:
        channel.send(str(error))
        return
    allow(0)
    _limit_memory(memory_bytes)
    gc.freeze()
    channel.send("")
    while True:
        started = time.process_time()
        channel.send((_run(tasks, channel.receive(), allow), time.process_time() - started))


def _run(tasks: object, task: tuple[str, tuple[object, ...]], allow: Callable[[float], None]) -> object:
    allow(1)
    try:
        return getattr(tasks, task[0])(*task[1])
    except MemoryError:
        raise SystemExit(1) from None  # the caller has ways to do with less
    except Exception as error:
        return error
    finally:
        allow(0)


def _limit_memory(more_bytes: int) -> None:
    """On top of what setting up took, which may include a user's model."""
    limit = more_bytes
    with contextlib.suppress(OSError):
        limit += int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    with contextlib.suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def main() -> None:
    descriptor, cpu_seconds, wall_seconds, memory_bytes = (
        int(sys.argv[1]),
        *map(float, sys.argv[2:4]),
        int(sys.argv[4]),
    )
    os.set_inheritable(descriptor, False)  # a program that a plug-in starts would hold it open past the worker's end
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Channel(socket.socket(fileno=descriptor)), cpu_seconds, wall_seconds, memory_bytes)


if __name__ == "__main__":
    main()
