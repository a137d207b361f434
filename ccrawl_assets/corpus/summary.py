"""What a Parquet file's footer says about it: format version, recipe, origin, columns and counts."""

import json
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ccrawl_assets.corpus import seal
from ccrawl_assets.corpus.columns import FORMAT_VERSION
from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.storage.files import File
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.errors import BadContent, Damaged, UsageError

FOOTER_KEY = "ccrawl_assets"
COMMON_CRAWL = "Common Crawl"  # as a provider; the others are a host, or nothing for a user's own files
COUNTERS = ("skipped", "filtered", "languages", "filtered_languages", "errors", "providers", "not_pages", "code")
MAX_REASONS = 100  # a stage or a server could make one up for every page, and the footer and the totals hold them all


@dataclass
class Summary:
    recipe: Recipe
    extractor: str  # the stamp in every row
    pages: int = 0
    rows: int = 0
    html_bytes: int = 0
    markdown_bytes: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    filtered: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    filtered_languages: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)  # refetch rows by failure class
    providers: Counter[str] = field(default_factory=Counter)  # files by whose archive they came from, if not a crawl's
    not_pages: Counter[str] = field(default_factory=Counter)  # other records, by media type and status
    code: Counter[str] = field(default_factory=Counter)  # files by `Chain.code`
    origin: Origin = field(default_factory=Origin)
    columns: list[str] = field(default_factory=list)  # empty in files of the first release
    sample: str = ""  # see `sample.py`
    parquet_bytes: int = 0  # not in the footer, which cannot know its own size

    @property
    def is_mostly_errors(self) -> bool:
        """The extractor or a stage is then at fault, and not the shard."""
        errors = sum(count for reason, count in self.skipped.items() if reason.startswith(("error:", "crashed")))
        return errors > 1 and (not self.rows or errors > self.pages / 2)

    def count_not_pages(self, counts: Counter[str]) -> None:
        for rank, (label, count) in enumerate(sorted(counts.items(), key=lambda item: (-item[1], item[0]))):
            self.not_pages[label if rank < MAX_REASONS else "other"] += count

    def add(self, other: "Summary", operation: Callable[[Any, Any], Any] = operator.add) -> None:
        for name in ("pages", "rows", "html_bytes", "markdown_bytes", "parquet_bytes", *COUNTERS):
            setattr(self, name, operation(getattr(self, name), getattr(other, name)))

    def subtract(self, other: "Summary") -> None:
        self.add(other, operator.sub)

    def to_json(self) -> dict[str, Any]:
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        return stored | {"format_version": FORMAT_VERSION, "recipe": self.recipe.to_json()}

    def footer(self) -> dict[str, str]:
        stored = self.to_json()
        del stored["parquet_bytes"]
        return {FOOTER_KEY: json.dumps(_sorted(stored) | {seal.KEY: seal.BLANK})}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Summary":
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(f"A newer release wrote this corpus, in format {stored['format_version']}. Upgrade.")
        values = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        values |= {name: Counter(values.get(name)) for name in COUNTERS}
        values |= {"recipe": Recipe.from_json(stored["recipe"]), "origin": Origin(*stored.get("origin", ()))}
        return cls(**values)

    @classmethod
    def from_metadata(cls, metadata: pq.FileMetaData, size: int) -> "Summary | None":
        """None for another tool's file. Raises BadContent where our part of the footer is damaged."""
        stored = (metadata.metadata or {}).get(FOOTER_KEY.encode())
        if not stored:
            return None
        try:
            values = json.loads(stored) | {"parquet_bytes": size}
            summary = cls.from_json(values if "origin" in values else values | {"origin": _first_archive(metadata)})
            cls(summary.recipe, "").add(summary)  # fails on a count that is no number
        except UsageError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise BadContent(f"its footer is unreadable: {error!r:.100}") from error
        return summary

    @classmethod
    def of(cls, path: File) -> "Summary | None":
        """None for another tool's file. Raises UsageError, naming the file, where it is damaged or too new."""
        with naming_damage(path), path.open("rb") as file:
            metadata, size = pq.read_metadata(file), path.stat().st_size
        try:
            return cls.from_metadata(metadata, size)
        except (BadContent, UsageError) as error:
            if isinstance(error, BadContent) or (isinstance(path, Path) and seal.is_broken(path)):
                raise Damaged(f"{path} has a damaged footer. Remove it, or export it again.") from error
            raise UsageError(f"{path}: {error}") from error

    @classmethod
    def read(cls, path: File) -> "Summary | None":
        """None unless a whole file of ours is there."""
        try:
            return cls.of(path)
        except Damaged:
            return None


def holds_markdown(path: File) -> bool:
    with naming_damage(path), path.open("rb") as file:
        return {"doc_id", "url", "markdown"} <= {*pq.read_schema(file).names}


def _sorted(stored: dict[str, Any]) -> dict[str, Any]:
    """Sorted apart from the seal, which must come after any reason or column that has its name."""
    return dict(json.loads(json.dumps(stored, sort_keys=True)))


def _first_archive(metadata: pq.FileMetaData) -> list[str]:
    """The first release did not store a file's origin, but the statistics of a column hold its name."""
    names = metadata.schema.names
    if not metadata.num_row_groups or "warc_filename" not in names:
        return []
    statistics = metadata.row_group(0).column(names.index("warc_filename")).statistics
    return [statistics.min] if statistics and statistics.has_min_max else []
