"""Starts the pool's workers as forks of one process that has done their imports, which take longer than most tests.

Commands that tests start as processes, and so all slow tests of the UI, get their workers in the real way.
"""

import multiprocessing.connection
import multiprocessing.reduction
import os
import runpy
import sys
import threading
import warnings

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        __name__,
        "ccrawl_assets.export.tasks",
        "ccrawl_assets.extractors.raw",
        "ccrawl_assets.extractors.sift",
        "ccrawl_assets.refine.judging",
        "ccrawl_assets.refine.rewriting",
        "langcodes.language_distance",
        "pandas",  # pyarrow imports it wherever it is installed
        "pytest",  # multiprocessing imports the main module again
    ]
)
_PATH = list(sys.path)  # before any test adds to it
_exit_codes = threading.Lock()  # each can be read only once, and starting a process reads them all


class ForkedWorker:
    """What the pool uses of subprocess.Popen."""

    def __init__(self, command, pass_fds, stdout, env, **_):
        module, _, *arguments = command[command.index("-m") + 1 :]
        inherited = (_Descriptor(pass_fds[0]), _Descriptor(stdout))
        self._process = CONTEXT.Process(target=_become, args=(module, arguments, env, _PATH, *inherited), daemon=True)
        with _exit_codes:
            self._process.start()

    def kill(self):
        with _exit_codes:
            self._process.kill()

    def wait(self):
        multiprocessing.connection.wait([self._process.sentinel])
        with _exit_codes:
            self._process.join()
            return self._process.exitcode


class _Descriptor:
    def __init__(self, number):
        self._number = number

    def __reduce__(self):
        return _detached, (multiprocessing.reduction.DupFd(self._number),)


def _detached(duplicate):
    return duplicate.detach()


def _become(module, arguments, environment, path, channel, output):
    os.setpgid(0, 0)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = [*filter(None, environment.get("PYTHONPATH", "").split(os.pathsep)), *path]
    sys.argv[1:] = [str(channel), *arguments]
    for number, stream in enumerate((sys.stdout, sys.stderr), 1):
        os.dup2(output, number)
        stream.reconfigure(write_through=True)
    warnings.simplefilter("ignore")
    runpy.run_module(module, run_name="__main__")
