"""Reads every string of the files that `--decontaminate` names."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ccrawl_assets.storage.tables import tables_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.folders import files_under
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.textfile import open_text

JSON, TABLES, TEXT = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv"), (".txt", ".text", ".md")
PACKED = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
# What comes with a downloaded dataset. The whole name counts: `licensed_nurse_exam.jsonl` is data.
NOT_DATA = re.compile(
    r"(?:(?i:readme|licen[cs]e|copying|notice)|README[-_.][\w.-]+?|LICEN[CS]E[-_.][A-Z\d.-]+?)(?i:\.(?:md|txt|rst))?(?<!jsonl)"
    r"(?<!\.json)(?<!\.[ct]sv)(?<!\.gz)(?<!\.parquet)|dataset_infos?\.json"
)
UNREADABLE_DATA = re.compile(
    r"\.(?:arrow|feather|xlsx?|ods|xml|zip|tar|tgz|xz|7z|pkl|pickle|sqlite|db)(?:\.gz)?$", re.I
)
MAX_RECORD_LINES = 1000
MAX_CHARS = 1 << 30
SPACE = re.compile(r"\s*")


def named_files(typed: str) -> tuple[dict[str, Path], list[Path]]:
    """The files by the name that a reason gives them, and those of a folder that are of no kind that is read."""
    path = typed_path(typed)
    if not path.exists():
        raise UsageError(f"--decontaminate: there is no file or folder {path}.")
    if not path.is_dir():
        if UNREADABLE_DATA.search(path.name):
            raise UsageError(f"--decontaminate cannot read {path}. Save it as JSON lines, CSV or Parquet.")
        return {path.name: path}, []
    found = [file for file in files_under(path) if not NOT_DATA.fullmatch(file.name)]
    if unreadable := next((file for file in found if UNREADABLE_DATA.search(file.name)), None):
        raise UsageError(
            f"--decontaminate cannot read {unreadable}. Save it as JSON lines, CSV or Parquet, or move it."
        )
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
    lines = io.StringIO(text).readlines()
    if stated := re.fullmatch(r"\"?sep=(.)\"?\s*", lines[0] if lines else "", re.I):  # as Excel reads it
        lines = lines[1:]
    layouts = {separator: _layout(lines[:2000], separator) for separator in (stated[1] if stated else "\t,;|")}
    separator = max(layouts, key=layouts.__getitem__)
    share, width = layouts[separator]
    # A single column is often saved without quotes around its commas.
    separator, width = (separator, width) if share > 0.5 or stated else ("\0", 1)
    return (row for row in _rows(lines, separator, width) if any(row))


def _layout(lines: list[str], separator: str) -> tuple[float, int]:
    """The commonest number of cells above one, by the share of the text that has it. Titles and notes weigh little."""
    sizes = Counter[int]()
    for row in _rows(lines, separator, math.inf):
        sizes[len(row)] += sum(map(len, row))
    return max(((size / (sizes.total() or 1), width) for width, size in sizes.items() if width > 1), default=(0, 1))


def _rows(lines: list[str], separator: str, width: float) -> Iterator[list[str]]:
    """A quote that is never closed hides nothing: lines that may be rows of their own are read as such too."""
    at = 0
    while at < len(lines):
        ahead = map(lines.__getitem__, range(at, min(len(lines), at + MAX_RECORD_LINES)))
        reader = csv.reader(ahead, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            yield next(reader)
            taken = lines[at : at + reader.line_num]
            is_doubtful = len(taken) > 1 and all(line.count(separator) + 1 >= width for line in taken if line.strip())
        except csv.Error:
            taken, is_doubtful = lines[at : at + 1], True
        yield from (line.rstrip("\n").split(separator) for line in taken if is_doubtful)
        at += len(taken)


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
