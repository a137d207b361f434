"""Finds runs whose process is gone. Left as started, each would hold a place in the run queue for ever."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg
import psutil

from ccrawl_assets.defs.keys import REFINE, is_shard_asset
from ccrawl_assets.defs.partition_states import settle_afterwards

PROCESS_TAG = "ccrawl/process"
HEARTBEAT_TAG = "ccrawl/heartbeat"
PROGRESS_TAG = "ccrawl/progress"  # whether it finished any shard, or found one to be at fault
BEATS_PER_TIMEOUT = 10
ALIVE = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]


def heartbeat_timeout() -> float:
    return float(os.environ.get("CCRAWL_ASSETS_HEARTBEAT_TIMEOUT") or 600)


def _machine() -> str:
    # Containers can share a host name without sharing process ids.
    with suppress(OSError):
        return f"{socket.gethostname()}-{os.stat('/proc/self/ns/pid').st_ino}"
    return socket.gethostname()


def process_tags() -> dict[str, str]:
    return {PROCESS_TAG: f"{_machine()}:{os.getpid()}"}


@contextmanager
def heartbeat(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(heartbeat_timeout() / BEATS_PER_TIMEOUT):
            with suppress(Exception):  # the database may be back by the next beat
                instance.add_run_tags(run_id, {HEARTBEAT_TAG: str(int(time.time()))})

    # A retry from failure would leave out each asset that has any shard done.
    instance.add_run_tags(run_id, process_tags() | {"dagster/retry_strategy": "ALL_STEPS"})
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def fail_dead_runs(instance: dg.DagsterInstance) -> int:
    records = instance.get_run_records(dg.RunsFilter(statuses=ALIVE))
    dead = [record.dagster_run for record in records if _is_dead(record)]
    for run in dead:
        settle_afterwards(instance, run)
        instance.report_run_failed(run, "The run's process is gone. Its unfinished shards can be run again.")
    return len(dead)


def _is_dead(record: dg.RunRecord) -> bool:
    run = record.dagster_run
    machine, _, pid = run.tags.get(PROCESS_TAG, "").rpartition(":")
    # A retry starts with its parent's tags.
    if machine == _machine() and not run.parent_run_id:
        try:
            process = psutil.Process(int(pid))
            born_later = process.create_time() > (record.start_time or time.time()) + 5
            return born_later or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True
    is_ours = bool(machine) or any(is_shard_asset(key) or key.path[0] == REFINE for key in run.asset_selection or ())
    last_sign = max(float(run.tags.get(HEARTBEAT_TAG, 0)), record.start_time or time.time())
    return is_ours and time.time() - last_sign > heartbeat_timeout()
