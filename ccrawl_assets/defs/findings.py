"""What has failed in a run or a command."""

import dagster as dg

from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.defs.keys import failed_keys
from ccrawl_assets.defs.partition_states import Partition
from ccrawl_assets.export.outcomes import Failed, Outcome
from ccrawl_assets.export.work import Work
from ccrawl_assets.support.units import some_of

MAX_REASONS = 5


class Findings:
    def __init__(self) -> None:
        self.failures: dict[Work, Failed] = {}

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Failed):
            self.failures[outcome.work] = outcome

    def failed_partitions(self) -> list[Partition]:
        return [(asset, work.shard.key) for work, failed in self.failures.items() for asset in failed_keys(failed)]

    def failure(self) -> dg.Failure:
        reasons = {work.label: for_the_ui(failed.reason) for work, failed in self.failures.items()}
        by_reason: dict[str, list[str]] = {}
        for label, reason in sorted(reasons.items()):
            by_reason.setdefault(reason, []).append(label)
        lines = [f"{some_of(labels)}: {reason}" for reason, labels in by_reason.items()][:MAX_REASONS]
        return dg.Failure("\n".join([f"{len(reasons):,} failed.", *lines]), metadata={"reasons": reasons})
