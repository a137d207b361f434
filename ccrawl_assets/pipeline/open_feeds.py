"""Chooses the feed for each shard of a batch."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import ArchiveFeed, Feed
from ccrawl_assets.pipeline.part_feed import PartFeed


@contextmanager
def open_feeds(context: Context) -> Iterator[Callable[[Shard, str], Feed]]:
    catalog, plan = context.catalog, context.plan

    def archived(shard: Shard, kind: str) -> Feed:
        return PartFeed(shard, context) if shard.listing else ArchiveFeed(shard, kind, catalog, context.retry)

    if plan.pipeline == "export":
        yield archived
        return

    from ccrawl_assets.pipeline.live_feed import LiveFeed  # aiohttp is slow to import
    from ccrawl_assets.refetch.engine import Engine

    with closing(Engine(plan.options, context.monitor, plan.blocklist.blocks)) as engine:
        yield lambda shard, kind: LiveFeed(archived(shard, kind), engine, context, shard.key)
