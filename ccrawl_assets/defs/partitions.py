"""One dynamic partition for each shard."""

from collections.abc import Iterable

import dagster as dg

from ccrawl_assets.crawl.catalog import Catalog
from ccrawl_assets.crawl.shards import Shard

NAME = "shards"
SHARDS = dg.DynamicPartitionsDefinition(name=NAME)
KEYS_PER_CALL = 10_000
SHARDS_PER_RUN = 100


def register(instance: dg.DagsterInstance, shards: Iterable[Shard]) -> int:
    """Adds the keys that are new, and says how many."""
    known = set(instance.get_dynamic_partitions(NAME))
    keys = [shard.key for shard in shards if shard.key not in known]
    for start in range(0, len(keys), KEYS_PER_CALL):
        instance.add_dynamic_partitions(NAME, keys[start : start + KEYS_PER_CALL])
    return len(keys)


def register_crawl(instance: dg.DagsterInstance, catalog: Catalog, crawl: str, kind: str) -> int:
    """Whole and in order, because the UI's ranges follow the order of insertion."""
    return register(instance, catalog.select(crawl, kind, "all", 0))


def keys_of(instance: dg.DagsterInstance, crawl: str) -> list[str]:
    return [key for key in instance.get_dynamic_partitions(NAME) if key.startswith(f"{crawl}/")]
