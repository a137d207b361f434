"""Reads JSON lines as tables. Each line that is not blank becomes a row, even if it only says what is wrong with it."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from ccrawl_assets.storage.tables import BATCH_BYTES, BATCH_ROWS
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.textfile import open_text

FAULT = "_fault"  # a column, which is null for a good line
TEXTS = ("markdown", "text")
NAME = re.compile(r"\.(?:jsonl|ndjson|json(?=\.))(?:\.(gz|zstd?))?$", re.I)
CODECS = {"gz": "gzip", "zst": "zstd", "zstd": "zstd"}
MAX_LINE_CHARS, MAX_COLUMNS = 256 << 20, 1000
SURROGATE = re.compile("[\ud800-\udfff]")  # from a byte that is no UTF-8
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
SAFE_INTEGER = 1 << 53


def is_json_lines(name: str) -> bool:
    return bool(NAME.search(name)) or name.lower().endswith(".json")


def examine(path: Path, name: str, usual: Mapping[str, pa.DataType]) -> tuple[int, pa.Schema]:
    """The rows, and a type for each field that holds all its values. `usual` types are preferred."""
    kinds, rows = defaultdict[str, set[object]](set, url=set()), 0
    for rows, record in enumerate(_records(path, name), 1):  # noqa: B007
        for key, value in record.items():
            kinds[key].add(_kind_of(value))
        if len(kinds) > MAX_COLUMNS:
            raise UsageError(f"{name} has over {MAX_COLUMNS:,} different fields. Put the rare ones into one object.")
    kinds.pop(FAULT, None)
    return rows, pa.schema({key: _type_for(own - {type(None)}, usual.get(key)) for key, own in kinds.items()})


def tables(path: Path, name: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """There is at least one."""
    records, size = list[dict[str, Any]](), 0
    for record in _records(path, name):
        records.append(record)
        size += sum(len(value) for value in record.values() if isinstance(value, str))
        if len(records) == BATCH_ROWS or size >= BATCH_BYTES:
            yield _table(records, schema)
            records, size = [], 0
    yield _table(records, schema)


def _table(records: list[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    schema = schema.append(pa.field(FAULT, pa.string()))
    columns = {field.name: [record.get(field.name) for record in records] for field in schema}
    for name in (field.name for field in schema if field.type == pa.string()):
        columns[name] = [
            v if v is None or isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in columns[name]
        ]
    return pa.table(columns, schema)


def _records(path: Path, name: str) -> Iterator[dict[str, Any]]:
    codec = (found := NAME.search(name)) and found[1] and CODECS[found[1].lower()]
    with (
        naming_damage(name),
        path.open("rb") as file,
        open_text(io.BufferedReader(pa.input_stream(file, codec), 1 << 20)) as text,
    ):
        text.reconfigure(errors="surrogateescape")  # type: ignore[attr-defined]
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARS), ""), 1):
            if len(line) == MAX_LINE_CHARS:
                raise UsageError(
                    f"Line {number:,} of {name} has over {MAX_LINE_CHARS:,} characters. Write one record a line."
                )
            try:
                yield from [_record(line)] if not line.isspace() else ()
            except (ValueError, RecursionError) as error:
                yield {FAULT: f"line {number} of {Path(name).name}: {str(error).partition(':')[0]}"}


def _record(line: str) -> dict[str, Any]:
    """With the fields of `metadata` beside the others."""
    record = json.loads(line.lstrip("\ufeff"), strict=False)  # files that were joined have several marks
    if not isinstance(record, dict):
        raise ValueError("it is no JSON object")
    whole = json.dumps(record, ensure_ascii=False) if ESCAPED_SURROGATE.search(line) else line
    if not whole.isascii() and SURROGATE.search(whole):
        raise ValueError("it is not UTF-8")
    if any(not isinstance(record.get(key), str | None) for key in TEXTS):
        raise ValueError("its text is no string")
    record.pop(FAULT, None)
    for key, value in (record.pop("metadata") if isinstance(record.get("metadata"), dict) else {}).items():
        is_free = record.get(key) in (None, value) and key not in (*TEXTS, FAULT)
        record[key if is_free else f"metadata_{key}"] = value
    return record


def _kind_of(value: object) -> object:
    if type(value) is not int or 0 <= value < SAFE_INTEGER:
        return type(value)
    if value < 0:
        return "negative" if value > -SAFE_INTEGER else "large negative" if value >= -(1 << 63) else str
    return "large" if value < 1 << 63 else "unsigned" if value < 1 << 64 else str


def _type_for(kinds: set[object], usual: pa.DataType | None) -> pa.DataType:
    """Lists, objects and mixtures are kept as JSON text."""
    holds: dict[pa.DataType, set[object]] = {
        pa.null(): set(),
        pa.bool_(): {bool},
        pa.int64(): {int, "negative", "large", "large negative"},
        pa.uint64(): {int, "large", "unsigned"},
        pa.float64(): {int, "negative", float},
    }
    if usual == pa.string():
        return usual
    return next((kind for kind in (usual, *holds) if kind in holds and kinds <= holds[kind]), pa.string())
