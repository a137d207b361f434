"""Knows an archive under a new name by its content, so that its rows are not made twice."""

from collections.abc import Iterable

from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.sources.base import Shard
from ccrawl_assets.support.monitor import Monitor

MAX_COMPARED = 2000  # footers; of more, only those are read whose archive is no longer listed


def follow_renames(shards: Iterable[Shard], plan: Plan, destination: Destination, monitor: Monitor) -> None:
    """A file of rows may have been made from an archive that, by its present name, has none."""
    for dataset, like in {shard.dataset: shard for shard in shards if shard.dataset.may_be_renamed}.items():
        for extractor in plan.extractors:
            works = [plan.work(dataset.shard(name), extractor) for name in dataset.every_name()]
            destination.open_repos([first := plan.work(like, extractor)])
            held = destination.ids_held(first)
            new = [work.shard.name for work in works if work.slot.id not in held]
            compared = held - {work.slot.id for work in works if len(held) > MAX_COMPARED} if new else set()
            if renamed := dataset.take_former_names(new, destination.origins(first, compared)):
                new_name, former = next(iter(renamed.items()))
                others = f", and so are {len(renamed) - 1:,} more" * (len(renamed) > 1)
                monitor.inform(f"{new_name} is {former} renamed{others}; its rows stay under the former name")
