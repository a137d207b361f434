"""The survey of the input: which files there are, and what columns they have."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.provenance import Provenance
from ccrawl_assets.refine.sources import Place
from ccrawl_assets.storage import json_lines
from ccrawl_assets.storage.column_types import can_share_a_column
from ccrawl_assets.storage.hub.repo import Openness
from ccrawl_assets.storage.tables import has, tables_of, with_columns
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError

CRAWL_IN_PATH = re.compile(r".*/crawl=([^/]+)/")
TEXT, OTHER_TEXT = "markdown", "text"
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
    takes_text: bool = False  # its column `text` stands for `markdown`

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def key(self) -> str:
        """Its partition in Dagster."""
        label = f"{self.crawl}.{Path(self.name).stem}".removeprefix(".")
        return re.sub(r"[^\w.=-]", "_", label, flags=re.A)[:80] + "-" + digest_of(self.name)[:10]

    @property
    def crawl(self) -> str:
        """For rows without a `crawl_id`, as ccrawl's are."""
        found = CRAWL_IN_PATH.match(self.name)
        return found[1] if found else ""

    @property
    def schema(self) -> pa.Schema:
        return _decoded(self.columns, self.takes_text)

    def tables(self, path: Path) -> Iterator[pa.Table]:
        """Of the file, once it is fetched."""
        is_lines = json_lines.is_json_lines(self.name)
        for table in (
            json_lines.tables(path, self.name, _decoded(self.columns)) if is_lines else tables_of(path, self.name)
        ):
            if is_lines and TEXT in table.schema.names and OTHER_TEXT in table.schema.names:  # each line has its own
                table = with_columns(
                    table, [(TEXT, pc.coalesce(*(table[n].cast(pa.string()) for n in (TEXT, OTHER_TEXT))))]
                )
            yield table.rename_columns({OTHER_TEXT: TEXT}) if self.takes_text else table

    def with_text_in(self, column: str) -> "Input":
        names = _decoded(self.columns).names
        return self._replace(takes_text=column == TEXT and TEXT not in names and OTHER_TEXT in names)

    @property
    def is_ours(self) -> bool:
        return bool(self.stated)

    def has(self, column: str) -> bool:
        return has(self.schema, column) or (column == "crawl_id" and bool(self.crawl))


@lru_cache(maxsize=256)
def _decoded(columns: str, takes_text: bool = False) -> pa.Schema:
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(columns)))
    return pa.schema(field.with_name(TEXT) if takes_text and field.name == OTHER_TEXT else field for field in schema)


@dataclass(frozen=True)
class Survey:
    typed: list[str]
    inputs: list[Input]  # by name
    sources: list[Provenance]
    notices: list[str]

    def with_text_in(self, column: str) -> "Survey":
        return replace(self, inputs=[found.with_text_in(column) for found in self.inputs])

    @property
    def rows(self) -> int:
        return sum(found.rows for found in self.inputs)

    @property
    def openness(self) -> Openness:
        return Openness(min(source.openness for source in self.sources))

    def one_of_each_kind(self) -> list[Input]:
        return list(
            {
                (found.columns, found.takes_text, bool(found.crawl), found.extractor): found
                for found in reversed(self.inputs)
            }.values()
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
        inputs = [(*found[:3], numbers[found.columns], *found[4:-1]) for found in self.inputs]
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
