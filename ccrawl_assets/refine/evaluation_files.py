"""Reads every string of the files that `--decontaminate` names."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ccrawl_assets.errors import UsageError
from ccrawl_assets.home import typed_path
from ccrawl_assets.refine.inputs import tables_of
from ccrawl_assets.textfile import open_text

JSON, TABLES, TEXT = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv"), (".txt", ".text", ".md")
PACKED = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
NOT_DATA = re.compile(r"\.|readme|licen[cs]e|dataset_info", re.I)  # what comes with a downloaded dataset
MAX_CHARS = 1 << 30
SPACE = re.compile(r"\s*")


def named_files(typed: str) -> tuple[dict[str, Path], list[Path]]:
    """The files by the name that a reason gives them, and those of a folder that are of no kind that is read."""
    path = typed_path(typed)
    if not path.exists():
        raise UsageError(f"--decontaminate: there is no file or folder {path}.")
    if not path.is_dir():
        return {path.name: path}, []
    found: list[Path] = []
    for parent, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "."]
        found += (Path(parent, name) for name in names if not NOT_DATA.match(name))
    known = [file for file in sorted(found) if _kind(file) in (*JSON, *TABLES, *TEXT, ".parquet")]
    if not known:
        raise UsageError(f"--decontaminate: {path} holds no JSON lines, CSV, Parquet or text file.")
    named = {f"{path.resolve().name}/{file.relative_to(path)}": file for file in known}
    return named, sorted({*found} - {*known})


def records_of(path: Path) -> Iterator[list[str]]:
    """The strings of each line, row or object, at any depth."""
    if _kind(path) == ".parquet":
        yield from (_strings(row) for table in tables_of(path, str(path)) for row in table.to_pylist())
        return
    try:
        packing = PACKED.get(path.suffix.lower())
        with path.open("rb") as file, open_text(io.BufferedReader(pa.input_stream(file, packing))) as opened:
            text = opened.read(MAX_CHARS)
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror or error}.") from None
    if len(text) == MAX_CHARS:
        raise UsageError(f"{path} has over {MAX_CHARS:,} characters. Give the test split alone.")
    if _kind(path) in JSON:
        yield from _json_records(text, path)
    elif _kind(path) in TABLES:
        yield from _table_records(text)
    else:
        yield from _text_records(text)


def _kind(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in PACKED else path).suffix.lower()


def _json_records(text: str, path: Path) -> Iterator[list[str]]:
    decoder, at = json.JSONDecoder(strict=False, parse_int=len), 0
    while (at := SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {error.lineno}, is not JSON: {error.msg}.") from None
        except RecursionError:
            raise UsageError(f"{path} is nested too deeply to be read.") from None
        yield from map(_strings, value if isinstance(value, list) else [value])


def _table_records(text: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_CHARS)
    sample = text[: 1 << 16]

    def evenness(separator: str) -> tuple[float, int]:
        widths = [len(row) for row in csv.reader(io.StringIO(sample), delimiter=separator) if any(row)]
        return (widths.count(widths[0]) / len(widths), widths[0]) if widths and widths[0] > 1 else (0, 1)

    separator = max("\t,;|", key=evenness)
    # A single column is often saved without quotes around its commas.
    separator = separator if evenness(separator)[0] > 0.5 else "\0"
    return (row for row in csv.reader(io.StringIO(text), delimiter=separator) if any(row))


def _text_records(text: str) -> Iterator[list[str]]:
    """Each line, and the lines of a sentence or paragraph that was wrapped."""
    lines: list[str] = []
    for line in chain(filter(None, map(str.strip, text.split("\n"))), [""]):
        if lines and not (line[:1].islower() and lines[-1][-1] not in ".?!"):
            yield [*lines, " ".join(lines)] if len(lines) > 1 else lines
            lines = []
        lines.append(line)


def _strings(value: Any) -> list[str]:
    found, waiting = [], [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            found.append(part)
        elif isinstance(part, bytes):
            found.append(part.decode(errors="ignore"))
        elif isinstance(part, dict | list | tuple):
            waiting += reversed(part.values() if isinstance(part, dict) else part)
    return found
