"""The survey of the input: which files there are, whether they are whole, and what columns they have."""

import base64
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus import seal
from ccrawl_assets.corpus.summary import COMMON_CRAWL, Summary
from ccrawl_assets.database import naming_damage
from ccrawl_assets.errors import BadContent, Damaged, UsageError
from ccrawl_assets.refine.sources import Place, Sources
from ccrawl_assets.refine.work import digest_of

CRAWL_IN_PATH = re.compile(r".*/crawl=([^/]+)/")
# Lists about a corpus that lie beside its files: of skipped pages, of removed rows, and `dedup`'s rows to keep.
LIST_COLUMNS = {"doc_id", "url", "reason", "crawl_id", "step", "duplicate_of", "file", "row", "cluster_size"}
MAX_ROWS = 2**32 - 2  # rows are numbered in 32 bits
BATCH_BYTES, BATCH_ROWS = 4 << 20, 4096
SURVEY_THREADS = 4


class Input(NamedTuple):
    place: Place
    sha256: str
    rows: int
    columns: str  # its Arrow schema, in base64
    extractor: str  # these two are known for our own files
    is_common_crawls: bool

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
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns)))


@dataclass(frozen=True)
class Survey:
    typed: list[str]
    inputs: list[Input]  # by name

    @classmethod
    def take(cls, typed: Sequence[str], sources: Sources, earlier: "Survey | None") -> "Survey":
        """Files that have not changed since the earlier survey are not read."""
        known = {found.place[:3]: found for found in earlier.inputs} if earlier else {}

        def examined(place: Place) -> Input | None:
            return known[place[:3]]._replace(place=place) if place[:3] in known else _examined(place, sources)

        inputs: dict[str, Input] = {}
        with ThreadPoolExecutor(SURVEY_THREADS) as threads:
            for text in typed:
                if not (found := {one.name: one for one in threads.map(examined, sources.places(text)) if one}):
                    raise UsageError(
                        f"{text} holds no Parquet files of documents. If they were published, name hf://datasets/ORG/NAME."
                    )
                inputs |= found
        survey = cls(list(typed), [inputs[name] for name in sorted(inputs)])
        if survey.rows > MAX_ROWS:
            raise UsageError(f"The input has {survey.rows:,} rows, and the limit is {MAX_ROWS:,}. Refine it in parts.")
        return survey

    @property
    def rows(self) -> int:
        return sum(found.rows for found in self.inputs)

    def one_of_each_kind(self) -> list[Input]:
        return list({(found.columns, bool(found.crawl)): found for found in reversed(self.inputs)}.values())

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
                if not _can_share_a_column(field, other := merged.field(field.name)):
                    raise UsageError(
                        f"The column {field.name} is {field.type} in {found.name} and {other.type} in other files. "
                        "Cast it, or refine them apart."
                    )
            merged = pa.unify_schemas([merged, found.schema], promote_options="permissive")
        return merged

    def to_json(self) -> dict[str, Any]:
        numbers = {columns: number for number, columns in enumerate({found.columns for found in self.inputs})}
        inputs = [(*found[:3], numbers[found.columns], *found[4:]) for found in self.inputs]
        return {"typed": self.typed, "schemas": list(numbers), "inputs": inputs}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Survey":
        inputs = [
            Input(Place(*place), sha256, rows, stored["schemas"][number], *rest)
            for place, sha256, rows, number, *rest in stored["inputs"]
        ]
        return cls(stored["typed"], inputs)


def _examined(place: Place, sources: Sources) -> Input | None:
    with naming_damage(place.name):
        footer = sources.footer(place)
        schema = _plain(footer.schema.to_arrow_schema())
    if {"doc_id", "url"} < {*schema.names} <= LIST_COLUMNS:
        return None
    if len({name.lower() for name in schema.names}) < len(schema):
        raise UsageError(f"{place.name} has two columns of the same name. Rename one.")
    summary = None
    with suppress(BadContent):  # the seal tells whether the file is damaged
        summary = Summary.from_metadata(footer, place.size)
    is_common_crawls = bool(summary and {*summary.providers} <= {COMMON_CRAWL})
    sha256 = place.stamp if place.revision else _checked_sha256(place.name)
    columns = base64.b64encode(schema.serialize()).decode()
    return Input(place, sha256, footer.num_rows, columns, summary.recipe.extractor if summary else "", is_common_crawls)


def _checked_sha256(name: str) -> str:
    holds, sha256 = seal.examine(Path(name))
    if holds:
        return sha256
    if seal.is_broken(Path(name)):
        raise Damaged(f"{name} is damaged: its bytes do not match its own hash. Remove it, or export it again.")
    for _ in tables_of(Path(name), name):  # without a seal, only reading shows damage
        pass
    return sha256


def _plain(schema: pa.Schema) -> pa.Schema:
    """Without what tells only how a tool kept the values in memory."""
    kinds = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types)
    plain = (pa.string() if kind in (pa.large_string(), pa.string_view()) else kind for kind in kinds)
    return pa.schema(zip(schema.names, plain, strict=True))


def _can_share_a_column(one: pa.Field, other: pa.Field) -> bool:
    kinds = (one.type, other.type)
    try:
        merged = pa.unify_schemas([pa.schema([one]), pa.schema([other])], promote_options="permissive")
    except pa.ArrowException:
        return False
    return pa.uint64() not in kinds or merged.types[0] == pa.uint64()


def tables_of(path: Path, name: str) -> Iterator[pa.Table]:
    """A file in pieces of a few megabytes. There is at least one, and the cuts depend on the file alone."""
    with naming_damage(name), path.open("rb") as opened:
        file = pq.ParquetFile(opened, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True)
        schema, groups = _plain(file.schema_arrow), map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=1)
        for batch in file.iter_batches(max(1, min(BATCH_ROWS, BATCH_BYTES // max(1, row_bytes))), use_threads=False):
            batch.validate(full=True)
            yield from _halved(pa.table(batch).cast(schema))
        if not file.metadata.num_rows:
            yield schema.empty_table()


def _halved(table: pa.Table) -> Iterator[pa.Table]:
    if len(table) > 1 and table.nbytes > 4 * BATCH_BYTES:
        yield from _halved(table[: len(table) // 2])
        yield from _halved(table[len(table) // 2 :])
    else:
        yield table
