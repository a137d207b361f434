"""`doctor`: the smallest use of each outside service."""

import argparse
from contextlib import closing

from ccrawl_assets.cli.progress import Display
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.datasets.registry import Datasets
from ccrawl_assets.errors import Failure
from ccrawl_assets.hub.client import Client
from ccrawl_assets.options import Options
from ccrawl_assets.retry import Retry
from ccrawl_assets.runtime.plan import Plan


def run(args: argparse.Namespace) -> int:
    plan, retry = Plan(Options(source=args.source, repo=args.repo), EXPORT), Retry(2, Display())
    datasets = Datasets(plan.options, retry, plan.out, str)
    crawl = datasets.newest(plan.crawl, "warc")
    names = crawl.names("warc")
    print(f"ok: {datasets.catalog.source.base} lists {len(names):,} shards of {crawl.crawl}")
    with closing(crawl.open(names[0], "warc").captures()) as captures:
        if next(captures, None) is None:
            raise Failure("The first shard holds no page. Check --source.")
    print("ok: read a page of the first shard")
    if repo := plan.work(crawl.shard(names[0]), plan.extractors[0]).repo:
        retry.call(repo, lambda: Client(repo, plan.account, plan.options.timeout).prepare(private=True))
        print(f"ok: the token may write to {repo}, which is private if it is new; publish one shard to try an upload")
    return 0
