"""Goes on from each crawl that the schedule has exported to its training set. A schedule can launch only one job."""

from contextlib import closing
from typing import Any

import dagster as dg

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.batch_runs import BATCH_TAG, Runs
from ccrawl_assets.defs.config import without_source
from ccrawl_assets.defs.due import FINISHED
from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import REFINE, commit_key, parquet_key
from ccrawl_assets.defs.resources import Source
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets
from ccrawl_assets.options import Options
from ccrawl_assets.sources.crawl_ids import is_main
from ccrawl_assets.storage.output import Output
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import format_duration

REFINE_TAG = "ccrawl/refining"


def refine_sensor(defaults: Options, source: Source, refine: Any) -> dg.SensorDefinition:
    @dg.sensor(job_name=REFINE, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def finished_crawls(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refines each crawl that the schedule has exported, against the earlier ones, if refine has a repo."""
        if not (refine.repo and refine.push):
            return dg.SkipReason("Refine has no repo. Set CCRAWL_ASSETS_REFINE_REPO to refine each new crawl.")
        if any(not run.is_finished for run in context.instance.get_runs(dg.RunsFilter(job_name=REFINE), limit=10)):
            return dg.SkipReason("A refine is queued or running.")
        history = History(context.instance)
        try:
            editions = _editions(history, Plan(source.completing(without_source(defaults)), EXPORT), refine)
        except Failure as error:
            return dg.SkipReason(for_the_ui(f"Refining must wait: {error}"))
        for name, config in editions.items():  # oldest first, since each needs those before it
            runs = Runs(context.instance.get_run_records(dg.RunsFilter(tags={REFINE_TAG: name})))
            if runs.succeeded():
                continue
            if seconds := runs.waits([0]).get(0):
                failed = runs.last_failed().dagster_run.run_id[:8]
                return dg.SkipReason(f"Refining pauses for {format_duration(seconds)} more, since run {failed} failed.")
            tags = {REFINE_TAG: name, BATCH_TAG: "0", "dagster/max_retries": "0"}
            return dg.RunRequest(f"{name}.{runs.attempts(0)}", {"resources": {REFINE: {"config": config}}}, tags)
        return dg.SkipReason("Every finished crawl is refined." if editions else "The schedule has finished no crawl.")

    return finished_crawls


def _editions(history: History, plan: Plan, refine: Any) -> dict[str, dict[str, Any]]:
    """The configuration of each refine, by its name. One repo for all crawls holds one edition, made from them all."""
    asset = (commit_key if plan.publishes else parquet_key)(EXPORT, plan.extractors[0])
    keys = sorted(history.written(asset))
    crawls = sorted({key.partition("/")[0] for key in keys if is_main(key)})
    exports = {crawl: export for crawl in crawls if (export := history.recall(FINISHED, crawl))}
    inputs = {crawl: _inputs(history, plan, [key for key in keys if key.startswith(f"{crawl}/")]) for crawl in exports}
    if "{crawl}" not in refine.repo:
        every = [place for places in inputs.values() for place in places]
        return {f"{max(exports)}.{digest_of(exports, refine.repo)[:8]}": {"inputs": every}} if exports else {}
    editions, earlier = {}, list(refine.against)
    out = Output(refine.out, "refined", refine.retries, refine.timeout).shown()
    for crawl, export in exports.items():
        repo = refine.repo.replace("{crawl}", crawl)
        config = {"inputs": inputs[crawl], "against": earlier, "repo": repo, "out": f"{out}/{crawl}"}
        editions[f"{crawl}.{digest_of(export, repo)[:8]}"] = config
        earlier = [*earlier, f"hf://datasets/{repo}"]
    return editions


def _inputs(history: History, plan: Plan, keys: list[str]) -> list[str]:
    """Where one crawl's files of the first extractor are."""
    crawl, extractor = keys[0].partition("/")[0], plan.extractors[0]
    if not plan.publishes:
        return [plan.output.shown(f"{crawl}.{extractor}.*.parquet")]
    with closing(open_datasets(plan, history, Retry(1, Monitor()))) as datasets:
        # `{part}` changes only with the thousands of a shard's number.
        samples = {key[:-3]: key for key in keys}.values()
        repos = {plan.work(datasets.shard(key), extractor).repo for key in samples}
    return [f"hf://datasets/{repo}/data/crawl={crawl}" for repo in sorted(repos)]
