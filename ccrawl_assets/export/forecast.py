"""What a run is about to add to its repos, said before it starts."""

from collections import defaultdict

from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.work import Work
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.units import counted, format_bytes

ADVISED_FILES = 100_000
OTHER_FILES = 3  # the card, the totals and .gitattributes
PARQUET_SHARE = {"warc": 0.08, "wet": 0.8}  # of the packed source, roughly
SAMPLED_SHARDS = 20


def forecast(works: list[Work], destination: Destination, monitor: Monitor) -> None:
    by_repo = defaultdict(list)
    for work in works:
        by_repo[work.repo].append(work)
    for name, repo in destination.repos.items():
        new = [work for work in by_repo[name] if not destination.lists(work)]
        held = repo.totals.versions.total()
        size = len(new) * _mean_bytes(new, destination) if new else 0
        monitor.inform(
            f"{repo.visibility}; this run adds {counted(len(new), 'file')}, about {format_bytes(size)}, to its {held:,}"
        )
        if repo.is_private and new:
            monitor.notice(
                f"{name} fills private storage, which the Hub bills past 100 GB on a free account and 1 TB on PRO"
            )
        if new and held + len(new) + OTHER_FILES > ADVISED_FILES:
            monitor.notice(
                f"warning: {name} will hold {held + len(new) + OTHER_FILES:,} files, and the Hub advises under "
                f"{ADVISED_FILES:,}. With {{part}} in --repo a crawl is spread over several repos, and with "
                "{crawl} each crawl has its own"
            )


def _mean_bytes(works: list[Work], destination: Destination) -> float:
    """From the files of the same kind that the repo has, or else from the size of the source."""
    first, totals = works[0], destination.repos[works[0].repo].totals
    if first.shard.dataset.is_numbered and (files := totals.files_of(first.slot.crawl)):
        return totals.crawls[first.slot.crawl].parquet_bytes / files
    sample, kind = works[:: -(-len(works) // SAMPLED_SHARDS)], first.engine.source_kind
    return sum(w.shard.dataset.source_bytes(w.shard.name, kind) for w in sample) * PARQUET_SHARE[kind] / len(sample)
