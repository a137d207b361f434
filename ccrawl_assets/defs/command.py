"""The ledger of a command. Its events belong to no run, so a killed command leaves nothing to clean up."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ccrawl_assets.datasets.crawl_ids import CONVERTED
from ccrawl_assets.defs.findings import Findings
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.instance import history
from ccrawl_assets.defs.runs import fail_dead_runs, process_tags, show_as_failed
from ccrawl_assets.runtime.outcomes import Outcome, SourceRead
from ccrawl_assets.runtime.plan import Plan

SHARDS_PER_REPORT = 500
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class CommandHistory(History):
    """Also gives the UI what a run would: the results of checks, and failed partitions."""

    def __init__(self, instance: dg.DagsterInstance, plan: Plan) -> None:
        super().__init__(instance)
        self._plan, self._findings = plan, Findings()
        self._keys: set[str] = set()

    def record(self, outcome: Outcome) -> None:
        super().record(outcome)
        if not isinstance(outcome, SourceRead) and outcome.work.shard.dataset.crawl != CONVERTED:
            if outcome.work.shard.key not in self._keys and len(self._keys) >= SHARDS_PER_REPORT:
                self._report_checks()
            self._findings.add(outcome)
            self._keys.add(outcome.work.shard.key)

    def finish(self) -> None:
        self._report_checks()
        if self._findings.failures:
            self._report_failures()

    def _report_checks(self) -> None:
        plan, keys = self._plan, sorted(self._keys)
        if keys:
            for result in self._findings.check_results(self, plan.pipeline, plan.extractors, keys, plan.options):
                self.instance.report_runless_asset_event(result)
        self._findings.checked.clear()
        self._keys.clear()

    def _report_failures(self) -> None:
        """Only a failed run turns a partition red."""

        @dg.op
        def list_failures(context: dg.OpExecutionContext) -> None:
            show_as_failed(context, self._findings.failed_partitions())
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
        ledger = CommandHistory(instance, plan)
        try:
            yield ledger
        finally:
            ledger.finish()
