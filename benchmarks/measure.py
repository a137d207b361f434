"""Runs a command and measures its whole process tree."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ccrawl_assets.demo.crawl import DEMO_CRAWL, shard_path

COMMAND = [sys.executable, "-m", "ccrawl_assets"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    peak_shared_mib: float  # with each shared page counted once; Linux only


def measure(
    command: list, home: Path, watch: Callable[[float], None] = lambda mib: None, shares: bool = False, **variables: str
) -> Cost:
    """`watch` hears the resident memory ten times a second."""
    quiet = dict.fromkeys(("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY", "DAGSTER_DISABLE_TELEMETRY"), "1")
    environment = os.environ | quiet | {"DAGSTER_HOME": str(home)} | variables
    started, peak, once = time.monotonic(), 0.0, 0.0
    process = psutil.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            members = (process, *process.children(recursive=True))
            mib = sum(member.memory_info().rss for member in members) / 2**20
            if shares:  # which is slow
                once = max(once, sum(member.memory_full_info().pss for member in members) / 2**20)
            peak = max(peak, mib)
            watch(mib)
        time.sleep(0.1)
    if ended[1]:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return Cost(time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime, peak, once)


def peer(python: str, name: str, source: Path, out: Path) -> list:
    return [python, Path(__file__).with_name("peers.py"), name, source / shard_path(DEMO_CRAWL, 0), out]


def export(source: object, out: Path, *flags: object, pipeline: str = "export") -> list:
    return [
        *COMMAND,
        "markdown",
        pipeline,
        "--source",
        source,
        "--out",
        out,
        "--shards",
        "all",
        "--min-free-gb",
        0,
        *flags,
    ]
