"""Reads index locations as people save them: JSON lines, CDX lines or CSV."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ccrawl_assets.sources.catalog import check_relative
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.textfile import read_lines

NAMES = {
    "filename": "filename",
    "warc_filename": "filename",
    "offset": "offset",
    "warc_offset": "offset",
    "warc_record_offset": "offset",
    "length": "length",
    "warc_length": "length",
    "warc_record_length": "length",
    "url": "url",
}
NEEDED = ("filename", "offset", "length")
EXPECTED = "filename, offset and length, or warc_filename, warc_record_offset and warc_record_length"
MAX_RECORD_BYTES = 64 << 20
MAX_LINES_ABOVE_HEADER = 20
CRAWL_IN_PATH = re.compile(r"crawl-data/(CC-MAIN-\d{4}(?:-\d{2}|-\d{4})?)/")
NEWS_IN_PATH = re.compile(r"crawl-data/CC-NEWS/(\d{4})/(\d{2})/")
HOST_PREFIX = re.compile(r"^(?:https?://data\.commoncrawl\.org|s3://commoncrawl)/")
NO_ENTRY = re.compile(r"[\s,;]*(?:(?:#|//|```).*)?")
JSON_LINE = re.compile(r"\s*(?:\S+ \d{14} )?(\{.*?),?\s*")
# Byte counts are whole, so a separator before three digits can only group thousands.
GROUPED = re.compile(r"\d{1,3}(?:([,. '_\xa0\u202f])\d{3})(?:\1\d{3})*", re.A)
POWER = re.compile(r"(\d)[.,](\d+)[eE]\+?(\d{1,2})", re.A)
WHOLE = re.compile(r"\+?(\d{1,18})(?:[.,]0{1,2})?", re.A)

Entry = tuple[str, dict[str, Any] | str]  # where it stands, and its fields or what is wrong with it


def location_of(fields: dict[str, Any] | str, fallback_crawl: str) -> dict[str, Any]:
    """Raises ValueError with what is wrong."""
    if isinstance(fields, str):
        raise ValueError(fields)
    if missing := [name for name in NEEDED if fields.get(name) in (None, "")]:
        raise ValueError(f"it has no {' or '.join(missing)}")
    crawl, filename = archive_of(str(fields["filename"]), fallback_crawl)
    offset, length = _whole(fields["offset"], "offset"), _whole(fields["length"], "length")
    if not 0 < length <= MAX_RECORD_BYTES:
        raise ValueError(f"a length of {length} is not between 1 byte and {MAX_RECORD_BYTES >> 20} MiB")
    url = str(fields.get("url") or "").strip().encode(errors="replace").decode()
    return {"crawl": crawl, "filename": filename, "offset": offset, "length": length, "url": url}


def archive_of(typed: str, fallback_crawl: str) -> tuple[str, str]:
    """Its crawl, and its path under the source."""
    filename = HOST_PREFIX.sub("", typed.strip())
    check_relative(filename)
    if not filename or not filename.isprintable() or re.search("[?#]", filename):
        raise ValueError(f"{filename!r} is no path of an archive")
    main, news = CRAWL_IN_PATH.search(filename), NEWS_IN_PATH.search(filename)
    crawl = main[1] if main else fallback_crawl or (news and f"CC-NEWS-{news[1]}-{news[2]}")
    if not crawl:
        raise ValueError(f"{filename!r} names no crawl; give one with --crawl")
    return crawl, filename


def _whole(value: Any, name: str) -> int:
    text = unicodedata.normalize("NFKC", str(value)).strip()
    # A spreadsheet's 1.234567E+06 is exact, but its 1.23E+06 has lost digits.
    if (power := POWER.fullmatch(text)) and len(power[2]) == int(power[3]):
        text = power[1] + power[2]
    if found := WHOLE.fullmatch(re.sub(r"\D", "", text) if GROUPED.fullmatch(text) else text):
        return int(found[1])
    raise ValueError(f"the {name} {text[:40]!r} is no whole number of bytes")


def standard_name(name: str) -> str:
    return NAMES.get(re.sub(r"[\s-]+", "_", name.strip().lower()), "")


def text_entries(path: Path) -> Iterator[Entry]:
    lines = ((number, line) for number, line in enumerate(read_lines(path), 1) if not NO_ENTRY.fullmatch(line))
    passed_over: list[tuple[int, str]] = []
    for number, line in lines:
        if JSON_LINE.fullmatch(line):
            yield from (
                _json_entry(*entry)
                for part in (passed_over, [(number, line)], lines)
                for entry in part
                if entry[1].strip() not in "[]"
            )
            return
        for delimiter in ",;\t|":
            header = list(
                map(standard_name, next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)))
            )
            if set(NEEDED) <= set(header):
                yield from (_csv_entry(number, line, header, delimiter) for number, line in lines)
                return
        passed_over.append((number, line))
        if len(passed_over) > MAX_LINES_ABOVE_HEADER:
            break
    raise UsageError(f"{path} holds no locations. Give one JSON object a line, or CSV or Parquet, with {EXPECTED}.")


def _json_entry(number: int, line: str) -> Entry:
    found = JSON_LINE.fullmatch(line)
    try:
        return f"line {number}", {
            standard_name(name): value
            for name, value in json.loads(re.sub(r",\s*}$", "}", found[1]) if found else "").items()
        }
    except (ValueError, RecursionError):
        return f"line {number}", "it is not one JSON object"


def _csv_entry(number: int, line: str, header: list[str], delimiter: str) -> Entry:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        return f"line {number}", str(error)
    if any(cell.strip() for cell in cells[len(header) :]):
        return f"line {number}", f"it has {len(cells)} cells under {len(header)} headings"
    return f"line {number}", dict(zip(header, cells, strict=False))
