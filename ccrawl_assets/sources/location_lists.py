"""Reads what `--locations` names: files, folders or a bucket of lists. A line that cannot be used is counted."""

import glob
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash
from filelock import FileLock

from ccrawl_assets.sources.location_lines import (
    EXPECTED,
    MAX_RECORD_BYTES,
    NEEDED,
    Entry,
    archive_of,
    location_of,
    standard_name,
    text_entries,
)
from ccrawl_assets.sources.location_order import SCHEMA
from ccrawl_assets.sources.location_parts import store_parts
from ccrawl_assets.storage.database import ROWS_AT_ONCE
from ccrawl_assets.storage.files import File, files_in_bucket
from ccrawl_assets.storage.stores import is_bucket
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.folders import files_under
from ccrawl_assets.support.home import state_folder, typed_path
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import counted
from ccrawl_assets.warc.records import WHOLE_PAGE_STATUSES

MAX_NAMED = 10
SAMPLED_BYTES = 1 << 20
STATUS = "fetch_status"
# The index's other subsets hold redirects, errors and robots.txt. An export's other folders hold no finished rows.
OTHER_FOLDER = re.compile(r"(?:^|/)(?:subset=(?!warc/)[^/]*|skipped|rejected|removed|\.[^/]*)/")
CRAWL_FOLDER = re.compile(r"/crawl=([^/]+)/subset=")


def parts_of(named: str, crawl: str, part_size: int, retry: Retry, timeout: float) -> tuple[str, list[str]]:
    """The digest of the list's parts, and its crawls. A list that this history's folder has seen is not read again."""
    reader = LocationReader(_files(named, crawl, retry, timeout), crawl)
    versions = list(map(_version, reader.files))
    memory = state_folder("locations") / f"{digest_of(crawl, part_size, versions)}.json"
    with FileLock(memory.with_suffix(".lock")):  # tasks that start together read it once
        listing, crawls, notices = json.loads(memory.read_text()) if memory.exists() else ("", [], [])
        if not (crawls and memory.with_name(listing).exists() and all(versions)):
            (listing, crawls), notices = store_parts(reader, part_size), reader.notices()
            memory.with_suffix(".draft").write_text(json.dumps([listing, crawls, notices]))
            memory.with_suffix(".draft").replace(memory)
    if not crawls:
        raise UsageError(f"{named} holds no usable location. {next(iter(reader.bad_examples), '')}".strip())
    if others := [own for own in crawls if crawl not in ("", own)]:
        notices = [*notices, f"the list has records of {others[0]} too; --crawl counts only where a path names none"]
    for notice in notices:
        retry.monitor.notice(notice)
    return listing, crawls


def _files(named: str, crawl: str, retry: Retry, timeout: float) -> list[File]:
    found: dict[str, Any]
    if is_bucket(named):
        found = files_in_bucket(named, retry, timeout)
    elif (path := typed_path("/dev/stdin" if named == "-" else named)).is_dir():
        found = {str(file.relative_to(path)): file for file in files_under(path)}
    else:
        found = {"": path} if path.exists() else {}
        if matches := [] if found else sorted(map(Path, glob.glob(str(path), recursive=True))):
            return [*matches]
    if "" in found:
        return [found[""]]
    lists = [name for name in found if name.endswith(".parquet") and not OTHER_FOLDER.search(name)]
    files = [found[name] for name in [name for name in lists if "/" not in name] or lists]
    files = [file for file in files if not (crawl and (own := CRAWL_FOLDER.search(str(file))) and own[1] != crawl)]
    if not files:
        cause = f"it has no Parquet file{f' of {crawl}' * bool(crawl)}" if found else "there is no such file"
        raise UsageError(f"Cannot read --locations {named}: {cause}.")
    return files


def _version(file: File) -> str:
    """Empty for a pipe, which can be read only once."""
    if not isinstance(file, Path):
        return f"{file} {file.listed.st_size} {file.listed.stamp}"
    if not file.is_file():
        return ""
    status = file.stat()
    with file.open("rb") as opened:  # a quick change may leave the time as it was
        opened.seek(max(0, status.st_size - SAMPLED_BYTES))
        return f"{file} {status.st_size} {status.st_mtime_ns} {xxhash.xxh3_64_hexdigest(opened.read())}"


class LocationReader:
    def __init__(self, files: list[File], fallback_crawl: str) -> None:
        self.files, self._fallback_crawl = files, fallback_crawl
        self._archives: dict[str, tuple[str | None, str | None]] = {}
        self.bad_count = self.failed_fetches = 0
        self.bad_examples: list[str] = []

    def __iter__(self) -> Iterator[pa.Table]:
        for file in self.files:
            if _is_parquet(file):
                yield from self._from_parquet(file)
            elif isinstance(file, Path):
                yield from self._checked(file, text_entries(file))
            else:
                raise UsageError(f"{file} is no Parquet file, as a list in a bucket must be. Download it first.")

    def notices(self) -> list[str]:
        return [
            *(f"left out {example}" for example in self.bad_examples),
            *[f"left out {counted(self.bad_count, 'bad line')} of the locations"] * bool(self.bad_count),
            *[f"left out {counted(self.failed_fetches, 'location')} of redirects or errors"]
            * bool(self.failed_fetches),
        ]

    def _checked(self, file: File, entries: Iterable[Entry]) -> Iterator[pa.Table]:
        def locations() -> Iterator[dict[str, Any]]:
            for place, fields in entries:
                try:
                    yield location_of(fields, self._fallback_crawl)
                except ValueError as error:
                    self.bad_count += 1
                    if self.bad_count <= MAX_NAMED:
                        self.bad_examples.append(f"{file.name}, {place}: {error}")

        good = locations()
        while rows := list(islice(good, ROWS_AT_ONCE)):
            yield pa.Table.from_pylist(rows, SCHEMA)

    def _from_parquet(self, file: File) -> Iterator[pa.Table]:
        try:
            with file.open("rb") as opened, pq.ParquetFile(opened, pre_buffer=False) as parquet:
                names = parquet.schema_arrow.names
                columns = {standard: name for name in names if (standard := standard_name(name))}
                if not set(NEEDED) <= set(columns):
                    raise UsageError(f"{file} needs the columns {EXPECTED}.")
                columns |= {STATUS: STATUS} if STATUS in names else {}
                first = 1
                for batch in parquet.iter_batches(ROWS_AT_ONCE, columns=[*columns.values()], use_threads=False):
                    rows = pa.table({standard: batch[name] for standard, name in columns.items()})
                    yield from self._from_rows(file, rows.append_column("row", pa.arange(first, first + len(rows))))
                    first += len(rows)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise UsageError(f"Cannot read {file} as Parquet: {error}") from error

    def _from_rows(self, file: File, rows: pa.Table) -> Iterator[pa.Table]:
        """A column at a time. Only the unusual rows are read one by one, as the lines of a text are."""
        if STATUS in rows.column_names:
            is_whole = pc.is_in(rows[STATUS].cast(pa.string()), pa.array([*WHOLE_PAGE_STATUSES, None]))
            self.failed_fetches += len(rows) - len(rows := rows.filter(is_whole))
        if all(pa.types.is_signed_integer(rows[name].type) for name in NEEDED[1:]):
            names = rows["filename"].cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
            archives = list(map(self._archive, names.dictionary.to_pylist()))
            crawls, filenames = (pa.array((a[at] for a in archives), pa.string()).take(names.indices) for at in (0, 1))
            urls = rows["url"].cast(pa.string()) if "url" in rows.column_names else pa.repeat("", len(rows))
            table = pa.table([crawls, filenames, rows["offset"], rows["length"], urls.fill_null("")], SCHEMA.names)
            lengths = table["length"].cast(pa.int64())
            has_range = pc.and_(pc.greater_equal(table["offset"], 0), pc.greater(lengths, 0))
            is_usual = pc.and_(pc.and_(has_range, pc.less_equal(lengths, MAX_RECORD_BYTES)), crawls.is_valid())
            yield table.filter(is_usual).cast(SCHEMA)
            rows = rows.filter(pc.invert(is_usual.fill_null(False)))
        yield from self._checked(file, ((f"row {row['row']}", row) for row in rows.to_pylist()))

    def _archive(self, typed: str) -> tuple[str | None, str | None]:
        if typed not in self._archives:
            try:
                self._archives[typed] = archive_of(typed, self._fallback_crawl)
            except ValueError:
                self._archives[typed] = None, None
        return self._archives[typed]


def _is_parquet(file: File) -> bool:
    if isinstance(file, Path) and not file.is_file():
        return False
    with file.open("rb") as opened:
        return bool(opened.read(4) == b"PAR1") or file.name.endswith(".parquet")
