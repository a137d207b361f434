"""`doctor`: the smallest use of each outside service."""

import argparse
from contextlib import closing

from ccrawl_assets.cli.progress import Display
from ccrawl_assets.crawl.shards import Shard
from ccrawl_assets.errors import Failure
from ccrawl_assets.hub.client import Client
from ccrawl_assets.options import Options
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.feeds import ArchiveFeed
from ccrawl_assets.pipeline.plan import Plan


def run(args: argparse.Namespace) -> int:
    context = Context(Plan(Options(source=args.source, repo=args.repo, retries=2), "export"), Display())
    catalog, crawl = context.catalog, context.catalog.resolve("latest", "warc")
    print(f"ok: {catalog.source.base} lists {len(catalog.paths(crawl, 'warc')):,} shards of {crawl}")
    with closing(ArchiveFeed(Shard(crawl, 0), "warc", catalog, context.retry).captures()) as captures:
        if next(captures, None) is None:
            raise Failure("The first shard holds no page. Check --source.")
    print("ok: read a page of the first shard")
    if repo := context.plan.repo(crawl, context.plan.extractors[0]):
        context.retry.call(repo, lambda: Client(repo, context.plan.options.timeout).prepare(private=True))
        print(f"ok: the token may write to {repo}, which is private if it is new; publish one shard to try an upload")
    return 0
