"""What a repo holds, kept in the repo and changed in the same commit as its files.

The card is written from this, so updating it takes the same time however large the repo is.
"""

import json
from collections import Counter
from dataclasses import dataclass, field

from ccrawl_assets.corpus.columns import FORMAT_VERSION
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.crawl.shards import format_spans, parse_spans
from ccrawl_assets.errors import UsageError
from ccrawl_assets.hub.paths import Slot

TOTALS_PATH = "ccrawl-assets.json"


@dataclass
class Totals:
    recipe: Recipe
    crawls: dict[str, Summary] = field(default_factory=dict)
    slots: dict[tuple[str, str], set[int]] = field(default_factory=dict)  # numbers by crawl and series
    versions: Counter[str] = field(default_factory=Counter)  # files by extractor stamp

    def __contains__(self, slot: Slot) -> bool:
        return slot.number in self.slots.get((slot.crawl, slot.series), ())

    def files_of(self, crawl: str) -> int:
        return sum(len(numbers) for (of_crawl, _), numbers in self.slots.items() if of_crawl == crawl)

    def add(self, slot: Slot, summary: Summary) -> None:
        self.crawls.setdefault(slot.crawl, Summary(self.recipe, "")).add(summary)
        self.slots.setdefault((slot.crawl, slot.series), set()).add(slot.number)
        self.versions[summary.extractor] += 1

    def remove(self, slot: Slot, summary: Summary) -> None:
        self.crawls[slot.crawl].subtract(summary)
        self.slots[slot.crawl, slot.series].discard(slot.number)
        self.versions -= {summary.extractor: 1}

    def encode(self) -> bytes:
        stored = {
            "format_version": FORMAT_VERSION,
            "recipe": self.recipe.to_json(),
            "versions": self.versions,
            "crawls": {crawl: summary.to_json() for crawl, summary in self.crawls.items()},
            "shards": {"/".join(place): format_spans(numbers) for place, numbers in self.slots.items() if numbers},
        }
        return json.dumps(stored, indent=1, sort_keys=True).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Totals":
        stored = json.loads(content)
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(f"A newer release wrote this repo, in format {stored['format_version']}. Upgrade.")
        totals = cls(Recipe.from_json(stored["recipe"]), versions=Counter(stored["versions"]))
        totals.crawls = {crawl: Summary.from_json(summary) for crawl, summary in stored["crawls"].items()}
        for place, spans in stored["shards"].items():
            crawl, _, series = place.partition("/")
            totals.slots[crawl, series] = {number for span in parse_spans(spans) or () for number in span}
        return totals
