"""Exports each new crawl, a few batches at a time. Its only memory is the history of runs and shards."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import dagster as dg

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.datasets.base import Dataset, Shard
from ccrawl_assets.datasets.catalog import NotReady
from ccrawl_assets.datasets.crawl_ids import is_news
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.config import run_config, without_source
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import chain
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.errors import Failure, UsageError
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry
from ccrawl_assets.runtime.destination import Destination
from ccrawl_assets.runtime.plan import Plan
from ccrawl_assets.runtime.selection import open_datasets, register
from ccrawl_assets.runtime.triage import Triage
from ccrawl_assets.spans import parse_spans

EXPORT_TAG, BATCH_TAG = "ccrawl/scheduled", "ccrawl/batch"
RUNS_PER_BATCH = 3
CRAWLS_FOLLOWED = 6  # how far back in the list an export that the schedule began is still finished


def crawl_schedule(options: Options, source: Source, hub: Hub) -> dg.ScheduleDefinition:
    most_queued = int(os.environ.get("CCRAWL_ASSETS_MAX_BATCHES") or 4)

    @dg.schedule(job_name=EXPORT.name, cron_schedule=os.environ.get("CCRAWL_ASSETS_CRON") or "* * * * *")
    def new_crawls(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Registers and exports the newest crawl, with the extractors, shards and repo of the deployment."""
        unfinished = dg.RunsFilter(
            job_name=EXPORT.name, statuses=[status for status in dg.DagsterRunStatus if status not in ENDED]
        )
        room = most_queued - sum(EXPORT_TAG in run.tags for run in context.instance.get_runs(unfinished))
        if room <= 0:
            return dg.SkipReason(f"{most_queued} batches are queued or running.")
        plan = Plan(source.completing(without_source(options)), EXPORT, hub.account())
        if plan.options.archives or is_news(plan.crawl):
            return dg.SkipReason(f"This schedule follows CC-MAIN crawls, and the deployment is for {plan.crawl}.")
        try:
            requests = list(islice(_requests(History(context.instance), plan), room))
        except UsageError:
            raise
        except Failure as error:
            return dg.SkipReason(f"Waiting. {error}")
        return requests or dg.SkipReason("No batch is due.")

    return new_crawls


ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)


def _requests(history: History, plan: Plan) -> Iterator[dg.RunRequest]:
    retry = Retry(2, Monitor())  # the next tick is the retry
    datasets, triage = (
        open_datasets(plan, history, retry),
        Triage(plan, Destination(plan, retry), history, retry.monitor),
    )
    crawls = [datasets.open(crawl) for crawl in datasets.catalog.crawls()[:CRAWLS_FOLLOWED]]
    begun = [crawl for crawl in crawls if history.instance.get_runs(_runs_of(plan, crawl), limit=1)]
    # From the oldest that it began, so a crawl that appeared while the daemon was down is not missed.
    for crawl in reversed(crawls[: crawls.index(begun[-1]) + 1] if begun else crawls[:1]):
        try:
            yield from _crawl_requests(history, plan, triage, crawl)
        except NotReady:
            continue


def _export_name(plan: Plan, crawl: Dataset) -> str:
    identity = [plan.options.shards or "0", plan.options.limit, *map(plan.aim, plan.works([crawl.shard("000000")]))]
    return f"{crawl.crawl}.{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"


def _runs_of(plan: Plan, crawl: Dataset) -> dg.RunsFilter:
    return dg.RunsFilter(tags={EXPORT_TAG: _export_name(plan, crawl)})


def _selection(plan: Plan, crawl: Dataset) -> list[Shard]:
    """Crawls differ in size, so a range that runs past the end is cut rather than refused."""
    names = min(map(crawl.names, plan.kinds), key=len)
    spans = parse_spans(plan.options.shards or crawl.default_shards) or [range(len(names))]
    numbers = sorted({number for span in spans for number in range(span.start, min(span.stop, len(names)))})
    return [crawl.shard(names[number]) for number in numbers[: plan.options.limit or None]]


def _crawl_requests(history: History, plan: Plan, triage: Triage, crawl: Dataset) -> Iterator[dg.RunRequest]:
    name, size, earlier = _export_name(plan, crawl), partitions.SHARDS_PER_RUN, defaultdict(list)
    for run in history.instance.get_runs(_runs_of(plan, crawl)):
        earlier[int(run.tags[BATCH_TAG])].append(run)
    shards = _selection(plan, crawl)
    assets = {key for extractor in plan.extractors for key in chain(EXPORT, extractor, plan.publishes)}
    is_registered = False
    # New batches first, so that failures are retried later rather than at once.
    for start in sorted(range(0, len(shards), size), key=lambda start: len(earlier[start])):
        runs = earlier[start]
        if len(runs) >= RUNS_PER_BATCH or any(run.status != dg.DagsterRunStatus.FAILURE for run in runs):
            continue
        to_do = triage.sort(plan.works(shards[start : start + size])).to_do
        if keys := sorted({work.shard.key for work in to_do}):
            if not is_registered:
                register(plan, crawl, history)
                is_registered = True
            yield dg.RunRequest(
                run_key=f"{name}.{start}.{len(runs)}",
                run_config=run_config(plan.options, keys),
                asset_selection=sorted(assets),
                tags={EXPORT_TAG: name, BATCH_TAG: str(start), "dagster/max_retries": "0"},
            )
