"""Which shards a run is for: those that the options choose, or those of given partition keys."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.forecast import forecast
from ccrawl_assets.export.ledger import Ledger
from ccrawl_assets.export.outcomes import Sorted
from ccrawl_assets.export.overlap import Overlap
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.renames import follow_renames
from ccrawl_assets.export.triage import Triage
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.base import Dataset, Shard
from ccrawl_assets.sources.crawl_ids import LATEST
from ccrawl_assets.sources.location_lists import parts_of
from ccrawl_assets.sources.places import settled
from ccrawl_assets.sources.registry import Datasets
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_task

ARCHIVES = "archives"  # the topic under which the ledger remembers where a name's archives are


def open_datasets(plan: Plan, ledger: Ledger, retry: Retry) -> Datasets:
    def place_of(name: str) -> str:
        if place := settled(plan.options.archives) if name == plan.crawl else ledger.recall(ARCHIVES, name):
            return place
        raise UsageError(f"No archives are known as {name!r}. Export them once, or give them to register_crawl.")

    is_unwanted: Callable[[str], bool] | None = plan.chain.is_unwanted if plan.pipeline.is_live else None
    return Datasets(plan.options, retry, plan.out / ".work", place_of, ledger.kept, is_unwanted)


def read_list(plan: Plan, retry: Retry) -> tuple[str, list[str]]:
    """The digest of `--locations`, and its crawls."""
    options, crawl = plan.options, "" if plan.crawl == LATEST else plan.crawl
    return parts_of(options.locations, crawl, options.part_size, retry, options.timeout)


def works_of(plan: Plan, dataset: Dataset, shards: str = "", limit: int = 0) -> list[Work]:
    """Each shard's works together, for the extractors that can read it."""
    chosen = {kind: dataset.select(kind, shards, limit) for kind in plan.kinds}
    readable = {kind: set(shards) for kind, shards in chosen.items()}
    every = dict.fromkeys(shard for shards in chosen.values() for shard in shards)
    return [work for work in plan.works(every) if work.shard in readable[work.engine.source_kind]]


def register(plan: Plan, shards: Iterable[Shard], ledger: Ledger) -> int:
    """In their order, which the UI's ranges follow."""
    if plan.options.archives:
        ledger.remember(ARCHIVES, plan.crawl, settled(plan.options.archives))
    keys = {shard.key: shard.dataset for shard in shards}
    for dataset in () if plan.options.task else set(keys.values()):
        dataset.share(ledger.keep)
    return ledger.register(keys)


class Selection:
    def __init__(
        self, plan: Plan, datasets: Datasets, destination: Destination, triage: Triage, ledger: Ledger, monitor: Monitor
    ) -> None:
        self._plan, self._datasets, self._destination = plan, datasets, destination
        self._triage, self._ledger, self._monitor = triage, ledger, monitor
        self._overlap = Overlap(plan, datasets, destination, triage, ledger, monitor)

    def sorted(self, keys: Sequence[str] | None) -> Sorted:
        """Opens the repos too. Where the options choose the shards, those are registered."""
        plan = self._plan
        for warning in (warning for step in plan.chain.on_captures for warning in step.warnings()):
            self._monitor.notice_once(warning, warning)
        works = self._share(self._chosen()) if keys is None else plan.works(map(self._datasets.shard, keys))
        self._destination.open_repos(works)
        follow_renames((work.shard for work in works), plan, self._destination, self._monitor)
        self._triage.require_same_numbering(works, redoing=plan.options.overwrite)
        result = self._triage.sort(works)
        self._overlap.refuse_repeats(result.to_do, are_trimmed=keys is None)
        forecast(result.to_do, self._destination, self._monitor)
        for repo in self._destination.repos.values():
            repo.store_recount()
        if keys is None and (result.to_do or plan.options.archives):
            register(plan, (work.shard for work in works), self._ledger)
        return result

    def _share(self, works: list[Work]) -> list[Work]:
        """Of all that were chosen, done or not, so that it is the same whenever a task starts."""
        own = set(list(dict.fromkeys(work.shard for work in works))[parse_task(self._plan.options.task)])
        return [work for work in works if work.shard in own]

    def _chosen(self) -> list[Work]:
        plan, options = self._plan, self._plan.options
        if options.locations:
            return self._parts()
        if options.archives:
            dataset = self._datasets.open(plan.crawl)
            if unread := dataset.unread(plan.kinds):
                which = (
                    "archives of HTML, which wet cannot" if plan.kinds == ["wet"] else "WET files, which only wet can"
                )
                self._monitor.notice(f"left out {unread} {which} read")
        else:
            self._datasets.catalog  # noqa: B018 - a bad source is a usage error, and those come before any request
            for name in () if "{crawl}" in options.repo or "{part}" in options.repo else plan.extractors:
                self._destination.open_repo(plan.repo("", name), name, is_public=not plan.pipeline.is_live)
            dataset = self._latest() if plan.crawl == LATEST else self._datasets.open(plan.crawl)
        return works_of(plan, dataset, options.shards, options.limit)

    def _parts(self) -> list[Work]:
        plan, options = self._plan, self._plan.options
        listing, crawls = read_list(plan, Retry(options.retries, self._monitor))
        works = []
        for extractor in plan.extractors:
            remainders = filter(None, (self._overlap.new_in(listing, crawl, extractor) for crawl in crawls))
            parts = [part for remainder in remainders for part in remainder.select("warc", "all")]
            works += [plan.work(part, extractor) for part in parts[: options.limit or None]]
        return works

    def _latest(self) -> Dataset:
        """The newest crawl, unless the same command has left an older one unfinished."""
        plan, options = self._plan, self._plan.options
        works = plan.works([self._datasets.open(LATEST).shard("000000")])
        identity = [
            options.source,
            options.shards or "0",
            options.limit,
            *((plan.aim(w), w.out.shown(w.file_name)) for w in works),
        ]
        command = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        if (earlier := self._ledger.recall(LATEST, command)) and not options.overwrite:
            works = works_of(plan, dataset := self._datasets.open(earlier), options.shards, options.limit)
            self._destination.open_repos(works)
            to_do = self._triage.sort(works).to_do
            # Files that were finished and then moved away do not make the command unfinished.
            if len(self._triage.recorded(to_do)) < len(to_do):
                self._monitor.notice(f"resuming {earlier}, which this command left unfinished; --crawl chooses another")
                return dataset
        dataset = self._datasets.newest(LATEST, plan.kinds[0])
        self._ledger.remember(LATEST, command, dataset.crawl)
        return dataset
