"""A worker process. It is sent what to set up, and then tasks."""

import contextlib
import ctypes
import gc
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ccrawl_assets.errors import Failure
from ccrawl_assets.runtime.channel import Channel

PR_SET_PDEATHSIG = 1


def serve(channel: Channel, cpu_seconds: float, memory_bytes: int) -> None:
    def allow(items: float) -> None:
        # SIGPROF counts CPU time only, and ends the process even inside native code.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds * items)

    try:
        tasks = channel.receive()(allow)
    except Failure as error:
        channel.send(str(error))
        return
    _limit_memory(memory_bytes)
    # The work makes many short-lived containers and next to no cycles.
    gc.freeze()
    gc.set_threshold(50_000)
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
    descriptor, cpu_seconds, memory_bytes = int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Channel(socket.socket(fileno=descriptor)), cpu_seconds, memory_bytes)


if __name__ == "__main__":
    main()
