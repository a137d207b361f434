"""The survey of the input: which files there are, whether they are whole, and what columns they have."""

import base64
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ccrawl_assets.corpus import seal
from ccrawl_assets.corpus.folder import REFINE_FOLDER, refined_folder_of
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.refine.provenance import COMMON_CRAWLS, Provenance, combined, stated_in
from ccrawl_assets.refine.sources import Place, Sources
from ccrawl_assets.steps.markup import LINK_SHARES
from ccrawl_assets.storage.column_types import can_share_a_column, plain
from ccrawl_assets.storage.hub.repo import Openness
from ccrawl_assets.storage.tables import has, tables_of
from ccrawl_assets.storage.work_files import WorkStore
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import BadContent, Damaged, UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry

CRAWL_IN_PATH = re.compile(r".*/crawl=([^/]+)/")
# Lists about a corpus that lie beside its files: of skipped pages, of removed rows, and `dedup`'s rows to keep.
LIST_COLUMNS = {
    "doc_id",
    "url",
    "reason",
    "crawl_id",
    "step",
    "duplicate_of",
    "duplicate_of_url",
    "duplicate_of_crawl_id",
    "file",
    "row",
    "cluster_size",
    "value",
}
MAX_ROWS = 2**32 - 2  # rows are numbered in 32 bits
SURVEY_THREADS = 4
SURVEY, FIRST_SURVEY = "inputs/survey", "inputs/latest"  # work files; version 0.2 wrote the second


class Input(NamedTuple):
    place: Place
    sha256: str
    rows: int
    columns: str  # its Arrow schema, in base64
    extractor: str  # these three are known for our own files
    lacks_links: bool  # and the measures that stand in for them
    stated: tuple[Provenance, ...]
    typed: str = ""  # the input that holds it

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def key(self) -> str:
        """Its partition in Dagster."""
        return re.sub(r"[^\w.=-]", "_", Path(self.name).stem, flags=re.A)[:80] + "-" + digest_of(self.name)[:10]

    @property
    def crawl(self) -> str:
        """For rows without a `crawl_id`, as ccrawl's are."""
        found = CRAWL_IN_PATH.match(self.name)
        return found[1] if found else ""

    @property
    def schema(self) -> pa.Schema:
        return _decoded(self.columns)

    @property
    def is_ours(self) -> bool:
        return bool(self.stated)

    def has(self, column: str) -> bool:
        return has(self.schema, column) or (column == "crawl_id" and bool(self.crawl))


@lru_cache(maxsize=256)
def _decoded(columns: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(columns)))


@dataclass(frozen=True)
class Survey:
    typed: list[str]
    inputs: list[Input]  # by name
    sources: list[Provenance]
    notices: list[str]

    @classmethod
    def take(cls, typed: Sequence[str], reader: Sources, earlier: "Survey | None", out: Path | None) -> "Survey":
        """Files that have not changed since the earlier survey are not read."""
        known = {found.place[:3]: found for found in earlier.inputs} if earlier else {}

        def examined(place: Place) -> Input | None:
            return known[place[:3]]._replace(place=place) if place[:3] in known else _examined(place, reader)

        inputs: dict[str, Input] = {}
        sources, notices = set[Provenance](), list[str]()
        with ThreadPoolExecutor(SURVEY_THREADS) as threads:
            for text in typed:
                places, provenance, left_out = reader.listed(text)
                places = [place for place in places if not out or refined_folder_of(Path(_real(place.name))) != out]
                files = [one._replace(typed=text) for one in threads.map(examined, places) if one]
                if not (files := _without_repeats(files, text, notices)):
                    raise UsageError(
                        f"{text} holds no Parquet files of documents. If they were published, name hf://datasets/ORG/NAME."
                    )
                if left_out:
                    notices.append(
                        f"left out {len(left_out):,} of the files of {text}, such as {left_out[0].name}, which are not "
                        "in its training split. To use such files, name their folder"
                    )
                inputs |= {_real(one.name): one for one in files}
                for one in files:
                    is_common_crawls = not one.stated and one.crawl.startswith("CC-")
                    place = provenance._replace(is_common_crawls=is_common_crawls)
                    if is_common_crawls and not any(place.licence):
                        place = place._replace(licence=COMMON_CRAWLS.licence)
                    sources |= combined(place, one.stated, bool(one.place.revision))
        survey = cls(list(typed), sorted(inputs.values()), sorted(sources), notices)
        if survey.rows > MAX_ROWS:
            raise UsageError(f"The input has {survey.rows:,} rows, and the limit is {MAX_ROWS:,}. Refine it in parts.")
        return survey

    @property
    def rows(self) -> int:
        return sum(found.rows for found in self.inputs)

    @property
    def openness(self) -> Openness:
        return Openness(min(source.openness for source in self.sources))

    def one_of_each_kind(self) -> list[Input]:
        return list(
            {(found.columns, bool(found.crawl), found.extractor): found for found in reversed(self.inputs)}.values()
        )

    def schema(self) -> pa.Schema:
        """Every column that any file has, in a type that holds all its values. The widest file gives the order."""
        merged, kinds = pa.schema([]), self.one_of_each_kind()
        for found in sorted(kinds, key=lambda found: (-len(found.schema), found.schema.names)):
            spelled = {name.lower(): name for name in merged.names}
            if odd := next((name for name in found.schema.names if spelled.get(name.lower(), name) != name), ""):
                raise UsageError(
                    f"{found.name} has the column {odd}, and other files {spelled[odd.lower()]}. Rename one."
                )
            for field in (field for field in found.schema if field.name in merged.names):
                if not can_share_a_column(field, other := merged.field(field.name)):
                    raise UsageError(
                        f"The column {field.name} is {field.type} in {found.name} and {other.type} in other files. "
                        "Cast it, or refine them apart."
                    )
            merged = pa.unify_schemas([merged, found.schema], promote_options="permissive")
        return merged

    def to_json(self) -> dict[str, Any]:
        numbers = {columns: number for number, columns in enumerate({found.columns for found in self.inputs})}
        inputs = [(*found[:3], numbers[found.columns], *found[4:]) for found in self.inputs]
        return {"typed": self.typed, "schemas": list(numbers), "inputs": inputs, "sources": self.sources}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Survey":
        inputs = [
            Input(Place(*place), sha256, rows, stored["schemas"][n], extractor, lacks_links, _read(stated), typed)
            for place, sha256, rows, n, extractor, lacks_links, stated, typed in stored["inputs"]
        ]
        return cls(stored["typed"], inputs, list(_read(stored["sources"])), [])


def _read(stored: list[Any]) -> tuple[Provenance, ...]:
    return tuple(map(Provenance.from_json, stored))


def _real(name: str) -> str:
    return os.path.realpath(name) if name.startswith("/") else name


def _without_repeats(files: list[Input], typed: str, notices: list[str]) -> list[Input]:
    """A refined set inside the input is left out where the files that it was made from are there too."""
    folders = {found.name: None if found.place.is_remote else refined_folder_of(Path(found.name)) for found in files}
    hashes = {found.sha256 for found in files}
    repeats = {folder for folder in {*folders.values()} if folder and set() < _made_from(folder) <= hashes}
    notices += (f"left out {folder}, which was refined from other files of {typed}" for folder in sorted(repeats))
    return [found for found in files if folders[found.name] not in repeats]


def _made_from(folder: Path) -> set[str]:
    """The hashes of the files in the last survey there."""
    store = WorkStore(str(folder / REFINE_FOLDER), folder, Retry(1, Monitor()), 0)
    item = store.find(SURVEY) or store.find(FIRST_SURVEY)
    return {entry[1] for entry in item.facts["inputs"]} if item else set()


def _examined(place: Place, sources: Sources) -> Input | None:
    with naming_damage(place.name):
        footer = sources.footer(place)
        schema = plain(footer.schema.to_arrow_schema())
    if {"doc_id", "url"} < {*schema.names} <= LIST_COLUMNS:
        return None
    if len({name.lower() for name in schema.names}) < len(schema):
        raise UsageError(f"{place.name} has two columns of the same name. Rename one.")
    summary = None
    with suppress(BadContent):  # the seal tells whether the file is damaged
        summary = Summary.from_metadata(footer, place.size)
    lacks_links = bool(summary and not summary.recipe["links"]) and not {*schema.names} & {*LINK_SHARES}
    sha256 = (
        place.stamp if place.revision else digest_of(*place[1:3]) if place.is_remote else _checked_sha256(place.name)
    )
    columns = base64.b64encode(schema.serialize()).decode()
    extractor = summary.recipe.extractor if summary else ""
    return Input(place, sha256, footer.num_rows, columns, extractor, lacks_links, stated_in(footer, summary))


def _checked_sha256(name: str) -> str:
    holds, sha256 = seal.examine(Path(name))
    if holds:
        return sha256
    if seal.is_broken(Path(name)):
        raise Damaged(f"{name} is damaged: its bytes do not match its own hash. Remove it, or export it again.")
    for _ in tables_of(Path(name), name):  # without a seal, only reading shows damage
        pass
    return sha256
