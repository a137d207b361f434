"""What an output folder, a bucket or a repo holds, for `status` without a history."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.storage.files import File, open_folder
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.storage.hub.repo import RECORD_PATH
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import format_spans


@dataclass(frozen=True)
class Held:
    crawl: str
    pipeline: str
    extractor: str
    done: int
    failed: int  # their checks
    shards: str  # the numbers of those done, as --shards takes them


def held_in_out(typed: str) -> Iterator[Held]:
    """A file's name is its crawl, its extractor and its shard, so one footer speaks for all that start alike."""
    folder = open_folder(typed)
    waiting, rejected = sorted(file.name for file in folder.glob("*.parquet")), list[File](folder.glob("rejected/*"))
    while waiting:
        if not (summary := Summary.read(folder / (first := waiting.pop()))):
            continue
        recipe = summary.recipe
        crawl, extractor, _ = first.partition(f".{recipe.extractor}.")

        def is_alike(name: str, start: str = crawl + extractor, is_live: bool = ".refetch." in first) -> bool:
            return name.startswith(start) and (".refetch." in name) == is_live

        own, waiting = {first, *filter(is_alike, waiting)}, [name for name in waiting if not is_alike(name)]
        numbers = (part for name in own for part in name.split(".") if len(part) == 6 and part.isdecimal())
        failed = sum(is_alike(file.name) and file.name.removesuffix(".rejected") not in own for file in rejected)
        yield Held(
            crawl, recipe.pipeline.name, recipe.extractor, len(own), failed, format_spans(sorted({*map(int, numbers)}))
        )


def held_in_repo(name: str) -> Iterator[Held]:
    client = Client(name, Account(), 60, Monitor(), writes=False)
    try:
        totals = Totals.from_json(
            json.loads(Retry(3, Monitor()).call(name, lambda: client.read(RECORD_PATH, client.head())) or b"")
        )
    except (KeyError, TypeError, ValueError):
        raise UsageError(f"{name} holds no export: it has no totals of shards in {RECORD_PATH}.") from None
    for (crawl, series), ids in totals.slots.items():
        numbers = format_spans(sorted(id for id in ids if isinstance(id, int)))
        yield Held(
            f"{crawl}/{series}".rstrip("/"), totals.recipe.pipeline.name, totals.recipe.extractor, len(ids), 0, numbers
        )
