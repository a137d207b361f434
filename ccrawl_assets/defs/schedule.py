"""Exports each new crawl, a few batches at a time. Its only memory is the history of runs and shards."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import dagster as dg

from ccrawl_assets.crawl.catalog import NotReady
from ccrawl_assets.crawl.shards import Shard, parse_spans
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.config import run_config
from ccrawl_assets.defs.keys import chain
from ccrawl_assets.defs.ledger import Ledger
from ccrawl_assets.defs.triage import triage
from ccrawl_assets.errors import Failure, UsageError
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.options import Options
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.plan import Plan
from ccrawl_assets.retry import Retry

EXPORT_TAG, BATCH_TAG = "ccrawl/scheduled", "ccrawl/batch"
RUNS_PER_BATCH = 3
CRAWLS_FOLLOWED = 6  # how far back in the list an export that the schedule began is still finished


def crawl_schedule(options: Options) -> dg.ScheduleDefinition:
    most_queued = int(os.environ.get("CCRAWL_ASSETS_MAX_BATCHES") or 4)

    @dg.schedule(job_name="export", cron_schedule=os.environ.get("CCRAWL_ASSETS_CRON") or "* * * * *")
    def new_crawls(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Registers and exports the newest crawl, with the extractors, shards and repo of the deployment."""
        unfinished = dg.RunsFilter(
            job_name="export", statuses=[status for status in dg.DagsterRunStatus if status not in ENDED]
        )
        room = most_queued - sum(EXPORT_TAG in run.tags for run in context.instance.get_runs(unfinished))
        if room <= 0:
            return dg.SkipReason(f"{most_queued} batches are queued or running.")
        try:
            requests = list(islice(_requests(context.instance, Context(Plan(options, "export"), Monitor())), room))
        except UsageError:
            raise
        except Failure as error:
            return dg.SkipReason(f"Waiting. {error}")
        return requests or dg.SkipReason("No batch is due.")

    return new_crawls


ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)


def _requests(instance: dg.DagsterInstance, context: Context) -> Iterator[dg.RunRequest]:
    context.retry = Retry(2, context.monitor)  # the next tick is the retry
    crawls = context.catalog.crawls()[:CRAWLS_FOLLOWED]
    begun = [crawl for crawl in crawls if instance.get_runs(_runs_of(context.plan, crawl), limit=1)]
    # From the oldest that it began, so a crawl that appeared while the daemon was down is not missed.
    for crawl in reversed(crawls[: crawls.index(begun[-1]) + 1] if begun else crawls[:1]):
        try:
            yield from _crawl_requests(instance, context, crawl)
        except NotReady:
            continue


def _export_name(plan: Plan, crawl: str) -> str:
    works = plan.works([Shard(crawl, 0)])
    identity = [plan.options.shards, plan.options.limit, *(work.commit_version for work in works)]
    return f"{crawl}.{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"


def _runs_of(plan: Plan, crawl: str) -> dg.RunsFilter:
    return dg.RunsFilter(tags={EXPORT_TAG: _export_name(plan, crawl)})


def _selection(context: Context, crawl: str) -> list[Shard]:
    """Crawls differ in size, so a range that runs past the end is cut rather than refused."""
    options = context.plan.options
    count = min(len(context.catalog.paths(crawl, kind)) for kind in context.plan.kinds)
    spans = parse_spans(options.shards) or [range(count)]
    numbers = sorted({number for span in spans for number in range(span.start, min(span.stop, count))})
    return [Shard(crawl, number) for number in numbers[: options.limit or None]]


def _crawl_requests(instance: dg.DagsterInstance, context: Context, crawl: str) -> Iterator[dg.RunRequest]:
    plan, name, size = context.plan, _export_name(context.plan, crawl), partitions.SHARDS_PER_RUN
    earlier = defaultdict(list)
    for run in instance.get_runs(_runs_of(plan, crawl)):
        earlier[int(run.tags[BATCH_TAG])].append(run)
    shards = _selection(context, crawl)
    assets = {key for extractor in plan.extractors for key in chain("export", extractor, plan.publishes)}
    is_registered = False
    # New batches first, so that failures are retried later rather than at once.
    for start in sorted(range(0, len(shards), size), key=lambda start: len(earlier[start])):
        runs = earlier[start]
        if len(runs) >= RUNS_PER_BATCH or any(run.status != dg.DagsterRunStatus.FAILURE for run in runs):
            continue
        to_do = triage(Ledger(instance), context, plan.works(shards[start : start + size])).to_do
        if keys := sorted({work.shard.key for work in to_do}):
            if not is_registered:
                partitions.register_crawl(instance, context.catalog, crawl, plan.kinds[0])
                is_registered = True
            yield dg.RunRequest(
                run_key=f"{name}.{start}.{len(runs)}",
                run_config=run_config(plan.options, keys),
                asset_selection=sorted(assets),
                tags={EXPORT_TAG: name, BATCH_TAG: str(start), "dagster/max_retries": "0"},
            )
