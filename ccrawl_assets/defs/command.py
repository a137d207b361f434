"""The ledger of a command. Its events belong to no run, so a killed command leaves nothing to clean up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ccrawl_assets.defs.checks import CorpusChecks, keep_thresholds
from ccrawl_assets.defs.findings import Findings
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.instance import history
from ccrawl_assets.defs.partition_states import settle
from ccrawl_assets.defs.runs import fail_dead_runs, process_tags
from ccrawl_assets.export.outcomes import Outcome, SourceRead
from ccrawl_assets.export.plan import Plan

SECONDS_BETWEEN_REPORTS = 600
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class CommandHistory(History):
    """Also gives the UI what a run would: the results of checks, and failed partitions."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan) -> None:
        super().__init__(instance)
        self._plan, self._findings = plan, Findings()
        self._reported_at = time.monotonic()

    def record(self, outcome: Outcome) -> None:
        super().record(outcome)
        if not isinstance(outcome, SourceRead):
            self._findings.add(outcome)
            if time.monotonic() - self._reported_at > SECONDS_BETWEEN_REPORTS:
                self._report_checks()

    def finish(self) -> None:
        self._report_checks()
        if self._findings.failures:
            self._report_failures()

    def _report_checks(self) -> None:
        CorpusChecks(self).refresh(self._plan.pipeline)
        self._reported_at = time.monotonic()

    def _report_failures(self) -> None:
        """Only a failed run turns a partition red."""

        @dg.op
        def list_failures(context: dg.OpExecutionContext) -> None:
            settle(context.instance, context.run, self._findings.failed_partitions())
            raise self._findings.failure()

        @dg.job(description="The shards that failed in a command.")
        def command_failures() -> None:
            list_failures()

        tags = process_tags() | {"dagster/max_retries": "0"}
        command_failures.execute_in_process(QUIET, self.instance, tags=tags, raise_on_error=False)


@contextmanager
def command_ledger(plan: Plan) -> Iterator[History]:
    with history() as instance:
        fail_dead_runs(instance)
        keep_thresholds(ledger := CommandHistory(instance, plan), plan.options)
        try:
            yield ledger
        finally:
            ledger.finish()
