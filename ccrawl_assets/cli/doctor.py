"""`doctor`: the smallest use of each outside service."""

import argparse
from contextlib import closing

from ccrawl_assets.cli.progress import Display
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.sources.registry import Datasets
from ccrawl_assets.storage.hub import xet
from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import counted


def run(args: argparse.Namespace) -> int:
    plan, retry = Plan(Options(args.crawl, source=args.source, repo=args.repo), EXPORT), Retry(2, Display())
    datasets = Datasets(plan.options, retry, plan.out, str)
    crawl = datasets.newest(plan.crawl, "warc")
    names = crawl.names("warc")
    print(f"ok: {datasets.catalog.source.base} lists {counted(len(names), 'shard')} of {crawl.crawl}")
    with closing(crawl.open(names[0], "warc").captures()) as captures:
        if next(captures, None) is None:
            raise Failure("The first shard holds no page. Check --source.")
    print("ok: read a page of the first shard")
    if repo := plan.work(crawl.shard(names[0]), plan.extractors[0]).repo:
        client = Client(repo, plan.account, plan.options.timeout, retry.monitor)
        print(retry.call(repo, lambda: _examined(client, args.create)))
    return 0


def _examined(client: Client, visibility: str | None) -> str:
    if client.is_private() is None and visibility:
        client.create(private=visibility == "private")
    is_private = client.is_private()
    if is_private is None:
        if client.token_role() == "read":
            raise Failure(f"The token may only read. Set HF_TOKEN to a token that may create {client.repo}.")
        return (
            f"not proved: {client.repo} does not exist yet. An export of Common Crawl creates it as public, "
            "unless you pass --private. To prove write access now, pass --create public or --create private."
        )
    client.prove_write_access()
    uploads = ", and gets a token for Xet uploads" if xet.is_on() else "; Xet is turned off"
    return f"ok: {client.repo} is {'private' if is_private else 'public'}; the token may write to it{uploads}"
