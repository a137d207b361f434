"""Tidies up after runs that could not: it fails the dead ones, and mends what they left on the screens."""

import time
from datetime import UTC, datetime

import dagster as dg

from ccrawl_assets.defs.checks import CorpusChecks
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.partition_states import settle_afterwards
from ccrawl_assets.defs.runs import fail_dead_runs
from ccrawl_assets.support.units import counted

RUNS_LOOKED_AT = 200
CLOCK_SLACK_SECONDS = 60


def dead_runs_sensor() -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
    def dead_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Fails runs whose process was killed or whose machine fell silent, and keeps partitions and checks true."""
        instance, now = context.instance, time.time()
        dead = fail_dead_runs(instance)
        since = datetime.fromtimestamp(float(context.cursor or 0), UTC)
        for run in instance.get_runs(
            dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], updated_after=since), limit=RUNS_LOOKED_AT
        ):
            settle_afterwards(instance, run)
        history = History(instance)
        history.repaint()
        CorpusChecks(history).refresh_if_stale()
        context.update_cursor(str(now - CLOCK_SLACK_SECONDS))
        return dg.SkipReason(f"Failed {counted(dead, 'dead run')}." if dead else "No run has died.")

    return dead_runs
