"""What a batch of outcomes leaves for the UI to show: results of checks, and partitions to mark as failed."""

from collections import defaultdict
from collections.abc import Iterator

import dagster as dg

from ccrawl_assets.corpus.checks import CheckedFile
from ccrawl_assets.corpus.pipelines import Pipeline
from ccrawl_assets.defs import checks
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import file_key, final_key, source_key
from ccrawl_assets.options import Options
from ccrawl_assets.runtime.outcomes import Committed, Failed, Outcome, SourceRead, Written
from ccrawl_assets.runtime.work import Work


class Findings:
    def __init__(self) -> None:
        self.materialized: set[tuple[dg.AssetKey, str]] = set()
        self.checked: dict[dg.AssetKey, dict[str, CheckedFile]] = defaultdict(dict)
        self.failures: dict[Work, str] = {}

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, SourceRead):
            self.materialized.add((source_key(outcome.kind), outcome.key))
            return
        work = outcome.work
        if isinstance(outcome, Written | Failed) and outcome.checked:
            self.checked[file_key(work)][work.shard.key] = outcome.checked
        if isinstance(outcome, Failed):
            self.failures[work] = outcome.reason
        elif isinstance(outcome, Written | Committed):
            self.materialized.add(((file_key if isinstance(outcome, Written) else final_key)(work), work.shard.key))

    def check_results(
        self, history: History, pipeline: Pipeline, extractors: list[str], keys: list[str], options: Options
    ) -> Iterator[dg.AssetCheckEvaluation]:
        for asset, files in self.checked.items():
            yield from checks.file_results(asset, files)
        if not pipeline.is_live:
            yield from checks.cross_results(history, extractors, keys, options)

    def failed_partitions(self) -> list[tuple[dg.AssetKey, str]]:
        planned = ((asset, work.shard.key) for work in self.failures for asset in {file_key(work), final_key(work)})
        return [partition for partition in planned if partition not in self.materialized]

    def failure(self) -> dg.Failure:
        reasons = {work.label: reason for work, reason in self.failures.items()}
        listed = " ".join(f"{label}: {reason}" for label, reason in reasons.items())
        return dg.Failure(f"{len(reasons)} failed. {listed}"[:2000], metadata={"reasons": reasons})
