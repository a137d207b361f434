"""One Parquet file of the columnar index, of which only the footer and the needed columns are downloaded."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.locate.filters import SORT_KEY, STATUS, Bounds, Filter
from ccrawl_assets.storage.download import Download, SourceChanged
from ccrawl_assets.storage.files import RangeReader
from ccrawl_assets.storage.stores import Store
from ccrawl_assets.support.errors import BadContent, UsageError
from ccrawl_assets.support.retry import Retry

LOCATION = pa.schema(
    {
        "url": pa.string(),
        "warc_filename": pa.string(),
        "warc_record_offset": pa.int64(),
        "warc_record_length": pa.int64(),
    }
)
MAGIC, TAIL_BYTES, MAX_FOOTER_BYTES = b"PAR1", 8, 64 << 20
ROWS_AT_ONCE = 65_536
IN_THE_PATH = re.compile(r"/(\w+)=([^/]+)(?=/)")  # `crawl` and `subset`, which are columns in Common Crawl's schema


class IndexFile:
    def __init__(self, source: Store, path: str, retry: Retry) -> None:
        """Makes one small request, to learn its size and its version."""
        self.path, self._source, self._retry, self.bytes_read = path, source, retry, len(MAGIC)
        self.incomplete = 0  # matches without a URL or a place
        start = Download(source, path, retry, 0, len(MAGIC))
        self.address = start.address
        with self._naming_faults():
            if b"".join(start.chunks()) != MAGIC or not start.size:
                raise pa.ArrowInvalid("it is no Parquet file")
        self.size, self.etag = start.size, start.etag

    def matches(self, filters: Sequence[Filter], advance: Callable[[int, float], None]) -> Iterator[pa.Table]:
        """The locations that pass. `advance` is told of each row group's rows, and the share of the file behind it."""
        with self._naming_faults():
            for rule in filters:
                self._require(rule.flag, rule.columns)
                rule.holds(self._completed(self._schema.empty_table(), (*rule.columns, *rule.optional)))
            self._require("locate", LOCATION.names)
            for group in range(groups := self._file.num_row_groups):
                if (passed := self._passed(group, filters)) is not None:
                    for start, rows in self._read(group, LOCATION.names):
                        wanted = rows.filter(passed[start : start + len(rows)]).cast(LOCATION)
                        yield (whole := wanted.drop_null())
                        self.incomplete += len(wanted) - len(whole)
                advance(self._file.metadata.row_group(group).num_rows, (group + 1) / groups)
        del self._file

    def _passed(self, group: int, filters: Sequence[Filter]) -> np.ndarray | None:
        """None as soon as no row is left, so that the later columns are never downloaded."""
        bounds = self._bounds(group)
        if not all(rule.may_hold(bounds) for rule in filters):
            return None
        passed = np.ones(self._file.metadata.row_group(group).num_rows, bool)
        for rule in filters:
            for start, rows in self._read(group, (*rule.columns, *rule.optional)):
                own = passed[start : start + len(rows)]
                own[own] = rule.holds(rows.filter(own)).fill_null(False).to_numpy(zero_copy_only=False)
            if not passed.any():
                return None
        return passed

    def _bounds(self, group: int) -> Bounds:
        chunks, names = self._file.metadata.row_group(group), self._file.metadata.schema.names
        known = chunks.column(names.index(SORT_KEY)).statistics if SORT_KEY in names else None
        return {SORT_KEY: (known.min_raw, known.max_raw)} if known and known.has_min_max else {}

    def _read(self, group: int, names: Sequence[str]) -> Iterator[tuple[int, pa.Table]]:
        start, stored = 0, [name for name in names if name in self._schema.names] or [STATUS]
        for batch in self._file.iter_batches(ROWS_AT_ONCE, [group], stored, use_threads=False):
            yield start, self._completed(pa.table(batch), names)
            start += len(batch)

    def _completed(self, rows: pa.Table, names: Sequence[str]) -> pa.Table:
        def column(name: str) -> pa.Array | pa.ChunkedArray:
            if name not in rows.column_names:
                return pa.repeat(pa.scalar(self._path_columns.get(name), pa.string()), len(rows))
            kind = rows[name].type
            return rows[name].cast(pa.string()) if pa.types.is_dictionary(kind) or kind == pa.null() else rows[name]

        return pa.table({name: column(name) for name in names})

    def _require(self, flag: str, names: Sequence[str]) -> None:
        known = [*self._schema.names, *self._path_columns]
        if missing := [name for name in names if name not in known]:
            crawl = self._path_columns.get("crawl", self.address)
            raise UsageError(
                f"{flag} needs the column {missing[0]}, and the index of {crawl} has only {', '.join(known)}."
                + " A text takes single quotes." * (flag == "--where")
            )

    @cached_property
    def _path_columns(self) -> dict[str, str]:
        return dict(IN_THE_PATH.findall(self.path))

    @cached_property
    def _schema(self) -> pa.Schema:
        return self._file.schema_arrow

    @cached_property
    def _file(self) -> pq.ParquetFile:
        """Left to itself, pyarrow would download 64 KiB for a footer of any size."""
        tail = self._bytes(max(0, self.size - TAIL_BYTES), self.size)
        length = int.from_bytes(tail[:4], "little")
        if not tail.endswith(MAGIC) or not 0 < length <= min(MAX_FOOTER_BYTES, self.size - TAIL_BYTES):
            raise pa.ArrowInvalid("it has no footer")
        footer = self._bytes(self.size - TAIL_BYTES - length, self.size - TAIL_BYTES)
        metadata = pq.read_metadata(pa.BufferReader(MAGIC + footer + tail))
        content = RangeReader(self._bytes, self.size)
        return pq.ParquetFile(content, metadata=metadata, pre_buffer=False, page_checksum_verification=True)

    def _bytes(self, start: int, stop: int) -> bytes:
        download = Download(self._source, self.path, self._retry, start, stop)
        content = b"".join(download.chunks())
        if download.size not in (None, self.size) or (download.etag and self.etag and download.etag != self.etag):
            raise SourceChanged(f"{self.address} changed while it was being read. Run the same command again.")
        if download.passed_over:
            self._retry.monitor.notice_once(
                "ranges", "warning: the source ignores ranges, so it sends each file many times"
            )
        self.bytes_read += len(content) + download.passed_over
        return content

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise BadContent(f"The index file {self.address} is damaged ({cause}). Check --source.") from error
