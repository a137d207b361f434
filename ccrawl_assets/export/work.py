"""The unit that is done or not: one shard through one recipe, to one place."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.extractors.registry import Engine
from ccrawl_assets.sources.base import Reading, Shard
from ccrawl_assets.steps.media import types_in
from ccrawl_assets.storage.output import Output


@dataclass(frozen=True)
class Work:
    shard: Shard
    recipe: Recipe
    engine: Engine = field(compare=False)
    out: Output = field(compare=False)
    repo: str  # empty when nothing is published
    file_version: str  # what history records when the file is written
    version: str  # what it records when the work is done: the same or, with a repo, more
    min_yield: float = field(compare=False)
    repo_url: str = field(compare=False)

    @property
    def label(self) -> str:
        return f"{self.shard.key} {self.engine.name}"

    @property
    def file_name(self) -> str:
        return f"{self.shard.dataset.file_name(self.shard.name, self.engine.name)}.parquet"

    @property
    def path(self) -> Path:
        """On this machine."""
        return self.out.folder / self.file_name

    @property
    def place(self) -> str:
        """Where its file ends up."""
        return self.repo or self.out.shown()

    @property
    def slot(self) -> Slot:
        return self.shard.dataset.slot(self.shard.name)

    @property
    def crawl_id(self) -> str:
        return self.shard.dataset.crawl_id(self.shard.name)

    @property
    def stamp(self) -> str:
        return self.engine.stamp(self.crawl_id)

    @cached_property
    def origin(self) -> Origin:
        return self.shard.dataset.origin(self.shard.name, self.engine.source_kind)

    def open(self) -> Reading:
        return self.shard.dataset.open(self.shard.name, self.engine.source_kind, types_in(self.recipe["media"]))
