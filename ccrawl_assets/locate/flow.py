"""From a query to a list. The command and the Dagster job both call `locate`."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from ccrawl_assets.locate.filters import Filter, filters_of
from ccrawl_assets.locate.index import LOCATION, ROWS_AT_ONCE, IndexFile
from ccrawl_assets.locate.query import Query
from ccrawl_assets.options import Options
from ccrawl_assets.sources.catalog import Catalog, NotReady
from ccrawl_assets.sources.crawl_ids import LATEST, is_main
from ccrawl_assets.sources.location_order import SCHEMA, in_parts, requests_for
from ccrawl_assets.storage.files import File, files_in_bucket
from ccrawl_assets.storage.output import Output
from ccrawl_assets.storage.stores import is_bucket
from ccrawl_assets.storage.tables import gathered
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import state_folder, typed_path
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.units import counted, format_bytes, parse_bytes

MANIFEST, CAPTURES, FOOTER_KEY = "cc-index-table", "/subset=warc/", b"ccrawl_assets_locate"
T = TypeVar("T")
R = TypeVar("R")


class Located(NamedTuple):
    """What a list holds, and what an export of it will ask of the source. The list's footer has this."""

    digest: str  # of the query and of the index's files
    records: int
    record_bytes: int
    requests: int
    fetched_bytes: int  # with the gaps between records that share a request

    def __str__(self) -> str:
        if not self.records:
            return "0 records: nothing in the index matches"
        return (
            f"{counted(self.records, 'record')} of {format_bytes(self.record_bytes)}; an export will fetch "
            f"{format_bytes(self.fetched_bytes)} ({self.fetched_bytes:,} bytes) in {counted(self.requests, 'request')}"
        )


def locate(query: Query, out: str, options: Options, monitor: Monitor) -> Located:
    """Each index file's matches are stored as it ends, so the same call goes on after a kill."""
    retry, filters, (folder, name) = Retry(options.retries, monitor), filters_of(query), _split(out)
    output, catalog = (
        Output(folder, "", options.retries, options.timeout),
        Catalog(options.source, options.timeout, retry),
    )
    output.open(retry)
    output.folder.mkdir(parents=True, exist_ok=True)
    work, each = output.folder / f".{name}.work", partial(_in_threads, options.parallel, monitor)
    with FileLock(state_folder("locks") / digest_of(str(work))):
        earlier = _earlier(out, retry, options.timeout)
        crawls = sorted({catalog.newest(MANIFEST) if crawl == LATEST else crawl for crawl in query.crawl})
        paths = {path: crawl for crawl in crawls for path in _index_paths(catalog, crawl)}
        files = sorted(each(partial(IndexFile, catalog.source, retry=retry), paths), key=lambda file: file.path)
        asked = (catalog.source.base, astuple(replace(query, crawl=())))
        found = {file: work / f"{digest_of(asked, file.path, file.size, file.etag)}.parquet" for file in files}
        digest = digest_of([path.name for path in found.values()], options.part_size, options.gap, options.max_span)
        if earlier and earlier.digest == digest:
            monitor.inform(f"{out} has the answer to this query already")
            shutil.rmtree(work, ignore_errors=True)
            return earlier
        to_read, size = [file for file in files if not found[file].exists()], sum(file.size for file in files)
        done = f"; {len(files) - len(to_read):,} were read by an earlier run" * (to_read != files)
        monitor.inform(
            f"the index of {', '.join(crawls)} has {counted(len(files), 'file')} of {format_bytes(size)}{done}"
        )
        monitor.expect(len(to_read))
        work.mkdir(exist_ok=True)
        each(lambda file: _store_matches(file, filters, found[file], monitor), to_read)
        if incomplete := sum(file.incomplete for file in files):
            monitor.notice(f"left out {counted(incomplete, 'row')} for which the index gives no URL or no place")
        read = sum(file.bytes_read for file in files)
        monitor.inform(f"read {format_bytes(read)} of the index ({read / size:.2%}); sorting the list")
        tables = (table for file in files for table in _stored(found[file], paths[file.path]))
        located = _write_list(in_parts(tables, options.part_size, work), work / "list", digest, options, monitor)
        (work / "list").replace(output.folder / name)
        output.send(name)
        shutil.rmtree(work)
    return located


def _split(out: str) -> tuple[str, str]:
    place = out.strip() if is_bucket(out) else str(typed_path(out))
    folder, _, name = place.rpartition("/")
    if PurePosixPath(name).suffix.lower() != ".parquet" or folder == "s3:/" or Path(place).is_dir():
        raise UsageError(f"--out takes the name of a Parquet file, such as pages.parquet, not {out!r}.")
    return folder or "/", name


def _earlier(out: str, retry: Retry, timeout: float) -> Located | None:
    """Raises UsageError where another file is in the way."""
    local = None if is_bucket(out) else typed_path(out)
    file: File | None = local or files_in_bucket(out, retry, timeout).get("")
    if not file or (local and not local.exists()) or not file.stat().st_size:
        return None
    try:
        with file.open("rb") as opened:
            return Located(**json.loads((pq.read_metadata(opened).metadata or {})[FOOTER_KEY]))
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
        raise UsageError(f"{out} exists, and is no list that `locate` wrote. Choose another --out.") from None


def _index_paths(catalog: Catalog, crawl: str) -> list[str]:
    if not is_main(crawl):
        raise UsageError(f"{crawl} has no columnar index. Export its shards with --only-hosts or --lang.")
    if not (paths := [path for path in catalog.paths(crawl, MANIFEST) if CAPTURES in path]):
        raise NotReady(f"The manifest of the index of {crawl} lists no file of captures. Check --source, or try later.")
    return paths


def _in_threads(count: int, monitor: Monitor, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """In any order. The first failure stops the rest, and waits for no thread that is stuck on a socket."""
    threads = ThreadPoolExecutor(count)
    try:
        return [call.result() for call in as_completed([threads.submit(function, item) for item in items])]
    except BaseException:
        monitor.stop.set()
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _store_matches(file: IndexFile, filters: list[Filter], path: Path, monitor: Monitor) -> None:
    monitor.advance(file.path, 0, 0)
    with pq.ParquetWriter(draft := path.with_suffix(".draft"), LOCATION, compression="zstd") as writer:
        for table in gathered(file.matches(filters, partial(monitor.advance, file.path)), ROWS_AT_ONCE):
            writer.write_table(table)
    draft.replace(path)
    monitor.shard_ended(file.path)


def _stored(path: Path, crawl: str) -> Iterator[pa.Table]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(ROWS_AT_ONCE, use_threads=False):
            url, *place = batch.columns
            yield pa.table([pa.repeat(crawl, len(batch)), *place, url], SCHEMA)


def _write_list(
    parts: Iterable[tuple[str, pa.Table]], path: Path, digest: str, options: Options, monitor: Monitor
) -> Located:
    """The parts are those that an export will cut, so the count of its requests is exact."""
    gap, max_span = parse_bytes(options.gap, "--gap"), parse_bytes(options.max_span, "--max-span")
    records = record_bytes = requests = fetched_bytes = 0
    with pq.ParquetWriter(path, LOCATION, compression="zstd", use_dictionary=["warc_filename"]) as writer:
        for _, part in parts:
            monitor.check_stop()
            writer.write_table(part.select(["url", "filename", "offset", "length"]).rename_columns(LOCATION.names))
            sizes = [stop - start for _, start, stop in requests_for(part, gap, max_span)]
            records, record_bytes = records + len(part), record_bytes + pc.sum(part["length"]).as_py()
            requests, fetched_bytes = requests + len(sizes), fetched_bytes + sum(sizes)
        located = Located(digest, records, record_bytes, requests, fetched_bytes)
        writer.add_key_value_metadata({FOOTER_KEY: json.dumps(located._asdict())})
    return located
