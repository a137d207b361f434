"""Exports each new crawl, a few batches at a time. Only a shard's own content makes it give up on the shard."""

import os

import dagster as dg

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.config import without_source
from ccrawl_assets.defs.due import EXPORT_TAG, Due, owed_crawls
from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.sources.catalog import Catalog
from ccrawl_assets.sources.crawl_ids import is_news
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import RETRY_ADVICE, Retry

ENDED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED)


class _Notices(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def notice(self, message: str) -> None:
        if "; attempt " not in message:  # the tick says what the last attempt met
            self.said.append(f"Note: {message}.")


def crawl_schedule(defaults: Options, source: Source, hub: Hub) -> dg.ScheduleDefinition:
    most_queued = int(os.environ.get("CCRAWL_ASSETS_MAX_BATCHES") or 4)

    @dg.schedule(job_name=EXPORT.name, cron_schedule=os.environ.get("CCRAWL_ASSETS_CRON") or "* * * * *")
    def new_crawls(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Exports the newest crawl and each later one, with the extractors, shards and repo of the deployment."""
        options, history = source.completing(without_source(defaults)), History(context.instance)
        if options.archives or is_news(options.crawl.upper()):
            own = options.name or options.archives or options.crawl
            return dg.SkipReason(f"This schedule follows CC-MAIN crawls, and the deployment is for {own}.")
        unfinished = dg.RunsFilter(job_name=EXPORT.name, statuses=[s for s in dg.DagsterRunStatus if s not in ENDED])
        room = most_queued - sum(EXPORT_TAG in run.tags for run in context.instance.get_runs(unfinished))
        notices, crawls, requests = _Notices(), list[str](), list[dg.RunRequest]()
        retry = Retry(2, notices)  # the next tick is the retry
        try:
            crawls = owed_crawls(history, Catalog(options.source, options.timeout, retry).crawls())
            due = Due(history, Plan(options, EXPORT, hub.account()), retry, room)
            requests, news = [request for crawl in crawls for request in due.requests(crawl)], due.news
        except Failure as error:
            news = [f"{' and '.join(crawls) or 'The list of crawls'} must wait: {error} The next tick tries again."]
        said = for_the_ui(" ".join([*notices.said, *news]).replace(RETRY_ADVICE, "") or "The list has no crawl yet.")
        context.log.info(said)
        return requests or dg.SkipReason(said)

    return new_crawls
