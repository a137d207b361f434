"""Chooses the feed for each shard of a batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import ArchiveFeed, Feed


@contextmanager
def open_feeds(context: Context) -> Iterator[Callable[[Shard, str], Feed]]:
    catalog = context.catalog

    def archived(shard: Shard, kind: str) -> Feed:
        return ArchiveFeed(shard, kind, catalog, context.retry)

    yield archived
