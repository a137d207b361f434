"""Keeps lists of locations from repeating rows: each other's, and those of whole shards in the same place."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.ledger import Ledger
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.triage import Triage
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.base import Dataset
from ccrawl_assets.sources.crawl_ids import is_main
from ccrawl_assets.sources.location_parts import PLACE, store_parts, unheld
from ccrawl_assets.sources.registry import Datasets
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor

REMAINDER = "remainder"  # the topic under which the ledger remembers what was new in a list
PLACE_COLUMNS = ["warc_filename", "warc_offset"]


class Overlap:
    def __init__(
        self, plan: Plan, datasets: Datasets, destination: Destination, triage: Triage, ledger: Ledger, monitor: Monitor
    ) -> None:
        self._plan, self._datasets, self._destination = plan, datasets, destination
        self._triage, self._ledger, self._monitor = triage, ledger, monitor
        self._of_another_recipe = ""  # a file that was found in the way

    def new_in(self, listing: str, crawl: str, extractor: str) -> Dataset | None:
        """The list without the records that other work has put in the same place; None if no record is left.

        What is left is a list of its own. It stays the same from run to run, so its parts resume.
        """
        like = self._plan.work(self._datasets.open(crawl, listing).shard(f"{listing}-000000"), extractor)
        self._destination.open_repos([like])
        identity = repr([like.shard.key, like.version, like.place])
        name = hashlib.sha256(identity.encode()).hexdigest()[:16]
        own = self._ledger.recall(REMAINDER, name) or listing
        remainder, held = self._remainder(listing, like, but=own)
        if remainder != own and any(part.startswith(own) for part in self._destination.parts_held(like)):
            remainder, held = self._remainder(listing, like, but="")
        if held and self._of_another_recipe:
            raise _repeated(
                like, f"{self._of_another_recipe} has other options: give the same, or choose another --out"
            )
        if held and self._plan.options.task:
            raise UsageError(f"{like.place} has some of these locations already, so export this list without --task.")
        if held:
            self._monitor.notice(
                f"{held:,} of the locations in {crawl} are in {like.place} from earlier work, and are left out"
            )
        if remainder and remainder != own:
            self._ledger.remember(REMAINDER, name, remainder)
        return self._datasets.open(crawl, remainder) if remainder else None

    def refuse_repeats(self, works: list[Work], are_trimmed: bool) -> None:
        """For work that `new_in` has not trimmed: whole shards, and the parts of a list that was registered earlier."""
        groups = defaultdict(list)
        for work in works if not self._plan.pipeline.is_live else ():
            groups[work.shard.dataset, work.engine.name, work.repo].append(work)
        for like, *others in groups.values():
            if not like.slot.series:
                listed = {name for table in self._places(like, but="") for name in table.column(0).unique().to_pylist()}
                if listed and any(work.origin.name in listed for work in (like, *others)):
                    raise _repeated(like, "Choose another --out or repo for whole shards")
            elif not are_trimmed:
                listing = self._datasets.listing(like.shard.name.partition("-")[0], like.slot.crawl)
                parts = (listing.part(int(work.slot.shard)) for work in (like, *others))
                with unheld(parts, *self._held(like, but=listing.digest)) as (_, held):
                    if held:
                        raise _repeated(like, "Give the list to `markdown export --locations`, which adds what is new")

    def _remainder(self, listing: str, like: Work, but: str) -> tuple[str, int]:
        """Its digest, and how many records it lacks."""
        whole = self._datasets.listing(listing, like.slot.crawl)
        with unheld(map(whole.part, range(len(whole))), *self._held(like, but)) as (locations, held):
            remainder, crawls = store_parts(locations, self._plan.options.part_size) if held else (listing, [""])
        return remainder if crawls else "", held

    def _held(self, like: Work, but: str) -> tuple[Iterator[pa.Table], list[str]]:
        """The records of other lists, and the archives that are there whole."""
        crawl, archives = self._datasets.open(like.slot.crawl), []
        if is_main(crawl.crawl):
            first = self._plan.work(crawl.shard("000000"), like.engine.name)
            if numbers := self._destination.numbers_held(first):
                self._triage.require_same_numbering([first], redoing=False)
            names = (f"{number:06d}" for number in numbers)
            archives = [crawl.source_name(name, "warc") for name in names if self._is_there(crawl, name, like)]
        return self._places(like, but), archives

    def _is_there(self, dataset: Dataset, name: str, like: Work) -> bool:
        work = self._plan.work(dataset.shard(name), like.engine.name)
        if (recipe := self._destination.recipe_held(work)) and recipe != work.recipe:
            self._of_another_recipe = work.file_name
        return recipe is not None

    def _places(self, like: Work, but: str) -> Iterator[pa.Table]:
        """Where the rows came from and, if the list is still here, the lines that gave none. A mended line is new."""
        for name in self._destination.parts_held(like):
            listing, _, number = name.partition("-")
            if listing != but and self._is_there(dataset := self._datasets.open(like.slot.crawl, listing), name, like):
                rows = self._destination.columns(self._plan.work(dataset.shard(name), like.engine.name), PLACE_COLUMNS)
                yield rows.append_column("length", pa.nulls(len(rows), pa.int64()))
                if len(listed := self._datasets.listing(listing, like.slot.crawl)):
                    yield listed.part(int(number)).select(PLACE)


def _repeated(work: Work, advice: str) -> UsageError:
    return UsageError(
        f"{work.place} already has some of these pages of {work.slot.crawl} from other work, "
        f"and would have them twice. {advice}."
    )
