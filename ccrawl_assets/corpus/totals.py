"""What a repo holds, kept in the repo and changed in the same commit as its files.

The card is written from this, so updating it does not need a look at the files.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.support.spans import format_spans, parse_spans


@dataclass
class Totals:
    recipe: Recipe
    crawls: dict[str, Summary] = field(default_factory=dict)
    slots: dict[tuple[str, str], set[Any]] = field(default_factory=dict)  # their ids, by crawl and series
    versions: Counter[str] = field(default_factory=Counter)  # files by extractor stamp

    def __contains__(self, slot: Slot) -> bool:
        return slot.id in self.slots.get((slot.crawl, slot.series), ())

    def files_of(self, crawl: str) -> int:
        return sum(len(ids) for (of_crawl, _), ids in self.slots.items() if of_crawl == crawl)

    def add(self, slot: Slot, summary: Summary) -> None:
        self.crawls.setdefault(slot.crawl, Summary(self.recipe, "")).add(summary)
        self.slots.setdefault((slot.crawl, slot.series), set()).add(slot.id)
        self.versions[summary.extractor] += 1

    def remove(self, slot: Slot, summary: Summary) -> None:
        self.crawls[slot.crawl].subtract(summary)
        self.slots[slot.crawl, slot.series].discard(slot.id)
        self.versions -= {summary.extractor: 1}

    def to_json(self) -> dict[str, Any]:
        places = {"/".join(place): sorted(ids) for place, ids in self.slots.items() if ids}
        return {
            "versions": self.versions,
            "crawls": {crawl: summary.to_json() for crawl, summary in self.crawls.items()},
            "shards": {place: format_spans(ids) for place, ids in places.items() if isinstance(ids[0], int)},
            "archives": {place: " ".join(ids) for place, ids in places.items() if isinstance(ids[0], str)},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Totals":
        totals = cls(Recipe.from_json(stored["recipe"]), versions=Counter(stored["versions"]))
        totals.crawls = {crawl: Summary.from_json(summary) for crawl, summary in stored["crawls"].items()}
        numbered = {
            place: {n for span in parse_spans(ids) or () for n in span} for place, ids in stored["shards"].items()
        }
        named = {place: set(ids.split()) for place, ids in stored.get("archives", {}).items()}
        for place, ids in (numbered | named).items():
            crawl, _, series = place.partition("/")
            totals.slots[crawl, series] = ids
        return totals
