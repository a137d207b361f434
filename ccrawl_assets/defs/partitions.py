"""One dynamic partition for each shard, and one for each file that is refined."""

import dagster as dg

NAME = "shards"
SHARDS = dg.DynamicPartitionsDefinition(name=NAME)
SHARDS_PER_RUN = 100
REFINE_INPUTS = "refine_inputs"
FILES = dg.DynamicPartitionsDefinition(name=REFINE_INPUTS)
FILES_PER_RUN = 100


def keys_of(instance: dg.DagsterInstance, crawl: str) -> list[str]:
    return [key for key in instance.get_dynamic_partitions(NAME) if key.startswith(f"{crawl}/")]
