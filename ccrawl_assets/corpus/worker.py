"""A conversion process. It answers page by page, so that its death points to the page that caused it."""

import contextlib
import ctypes
import gc
import resource
import signal
import sys
import time
from multiprocessing.connection import Connection

from ccrawl_assets.corpus.rows import Conversion
from ccrawl_assets.extract import registry

PR_SET_PDEATHSIG = 1


def serve(connection: Connection, cpu_seconds: float) -> None:
    connection.send("ready")
    while True:
        jobs = connection.recv()
        for name in {recipe.extractor for _, recipes in jobs for recipe in recipes}:
            registry.extractor(name)  # imports are not the first page's time
        for capture, recipes in jobs:
            conversion = Conversion(capture)
            for recipe in recipes:
                started = time.thread_time()
                # SIGPROF counts CPU time only, and ends the process even inside native code.
                signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
                result = conversion.result(recipe)
                signal.setitimer(signal.ITIMER_PROF, 0)
                connection.send((result, time.thread_time() - started))


def main() -> None:
    descriptor, cpu_seconds, memory_bytes = int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    with contextlib.suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A page makes thousands of short-lived containers and next to no cycles.
    gc.freeze()
    gc.set_threshold(50_000)
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Connection(descriptor), cpu_seconds)


if __name__ == "__main__":
    main()
