"""The runs that the schedule has launched for one export, and the pauses that their failures call for."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

import dagster as dg

from ccrawl_assets.defs.runs import PROGRESS_TAG

BATCH_TAG = "ccrawl/batch"
MAX_DOUBLINGS = 6


class Runs:
    """A batch is known by the number of its first shard."""

    def __init__(self, newest_first: Sequence[dg.RunRecord]) -> None:
        self.all = newest_first
        self._by_batch: dict[int, list[dg.RunRecord]] = defaultdict(list)
        for record in newest_first:
            self._by_batch[int(record.dagster_run.tags[BATCH_TAG])].append(record)

    def attempts(self, batch: int) -> int:
        return len(self._by_batch[batch])

    def succeeded(self) -> set[int]:
        return {batch for batch, records in self._by_batch.items() if records and records[0].dagster_run.is_success}

    def last_failed(self) -> dg.RunRecord:
        return next(filter(_has_failed, self.all))

    def waits(self, batches: Iterable[int]) -> dict[int, float]:
        """Seconds for each batch that is not queued or running. While no run gets anywhere, new batches wait too."""
        pause = _wait_after(list(takewhile(_got_nowhere, (r for r in self.all if r.dagster_run.is_finished))))
        return {
            batch: max(pause, _wait_after(list(takewhile(_has_failed, self._by_batch[batch]))))
            for batch in batches
            if all(record.dagster_run.is_finished for record in self._by_batch[batch])
        }


def _has_failed(record: dg.RunRecord) -> bool:
    return record.dagster_run.is_failure_or_canceled


def _got_nowhere(record: dg.RunRecord) -> bool:
    return _has_failed(record) and record.dagster_run.tags.get(PROGRESS_TAG) != "true"


def _wait_after(failures: Sequence[dg.RunRecord]) -> float:
    """The seconds that are left of a pause which doubles with each failure in a row."""
    if not failures:
        return 0
    pause = float(os.environ.get("CCRAWL_ASSETS_BACKOFF") or 60) * 2 ** min(len(failures) - 1, MAX_DOUBLINGS)
    ended = max(record.end_time or record.update_timestamp.timestamp() for record in failures)
    return max(0, ended + pause - time.time())
