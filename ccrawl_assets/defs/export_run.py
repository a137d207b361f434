"""The flow inside a Dagster run: its messages, its failures, and what the UI shows afterwards."""

from collections.abc import Callable

import dagster as dg

from ccrawl_assets.defs.checks import keep_thresholds
from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.defs.findings import Findings
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.instance import is_temporary
from ccrawl_assets.defs.partition_states import settle
from ccrawl_assets.defs.runs import PROGRESS_TAG, heartbeat
from ccrawl_assets.export import flow as flow
from ccrawl_assets.export.outcomes import Committed, Failed, Observer, Outcome, Sorted, Written
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import Failure, Stopped


class ExportRun(Observer):
    def __init__(self, context: dg.OpExecutionContext, defaults: Options) -> None:
        super().__init__()
        self.options = defaults  # the run's own, once its configuration has proved valid
        self._context, self._has_progressed = context, False
        self.history, self.findings = History(context.instance, context.log_event), Findings()

    def notice(self, message: str) -> None:
        self._context.log.warning(for_the_ui(message))

    def inform(self, message: str) -> None:
        self._context.log.info(for_the_ui(message))

    def begin(self, works: Sorted) -> None:
        done, set_aside, to_do = map(len, works)
        self._context.log.info(f"{to_do:,} to do, {done:,} done already, {set_aside:,} set aside.")

    def observe(self, outcome: Outcome) -> None:
        self.findings.add(outcome)
        if isinstance(outcome, Failed):
            self._context.log.error(for_the_ui(f"{outcome.work.label}: {outcome.reason}"))
        is_finished = isinstance(outcome, Committed) or (isinstance(outcome, Written) and not outcome.work.repo)
        self._has_progressed |= is_finished or (isinstance(outcome, Failed) and outcome.is_content)

    def export(self, plan: Plan, keys: list[str] | None, fails_on_set_aside: bool) -> Sorted:
        works = flow.run(plan, self.history, self, keys)
        for work in works.set_aside:
            fault = self.history.faults(plan.pipeline, work.engine.name, [work.shard.key]).get(work.shard.key)
            reason = f"It is set aside after failing three runs; set `retry_failed` to try it. {fault and fault.reason}"
            self.notice(f"{work.label}: {reason}")
            if fails_on_set_aside:
                self.findings.add(Failed(work, reason))
        return works

    def attempt(self, configured: Callable[[], Options], action: Callable[[], None]) -> dg.Failure | None:
        """Returns what the step must raise, once it has reported its checks."""
        instance, run = self._context.instance, self._context.run
        if is_temporary(instance):
            self.notice("History is in a temporary folder and will be lost. Set DAGSTER_HOME to keep it.")
        try:
            with heartbeat(instance, run.run_id):
                self.options = configured()
                keep_thresholds(self.history, self.options)
                action()
        except (Failure, Stopped) as error:
            return dg.Failure(for_the_ui(str(error)) or "Stopped.", allow_retries=False)
        finally:
            instance.add_run_tags(run.run_id, {PROGRESS_TAG: str(self._has_progressed).lower()})
            settle(instance, run, self.findings.failed_partitions())
        return self.findings.failure() if self.findings.failures else None
