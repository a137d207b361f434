"""Lines up an input file's rows with their verdicts, the stages' changes and the decisions about duplicates."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.scores import CHANGES, VERDICTS, scores_name
from ccrawl_assets.refine.user_stages import with_changes
from ccrawl_assets.refine.verdicts import CLUSTER_SIZE, DEDUP
from ccrawl_assets.refine.workshop import Workshop
from ccrawl_assets.steps.language import three_letter_code
from ccrawl_assets.storage.tables import cluster_sizes, strings, with_columns
from ccrawl_assets.storage.work_files import Chunk

KEPT_COPY = ("duplicate_of", "duplicate_of_url", "duplicate_of_crawl_id")
NO_LANGUAGE = "und"
FOLDER_NAME = r"^[A-Za-z][A-Za-z0-9_-]{0,31}$"


class Decisions(NamedTuple):
    """Where those about one input file are."""

    item: str
    chunks: list[Chunk]


class Batch(NamedTuple):
    fates: pa.Table  # for every row: its verdict, its names, its text as it came, and its language's folder
    kept: pa.Table  # the dataset's rows, before rewriting


def batches(shop: Workshop, found: Input, tables: Iterable[pa.Table], decisions: Decisions) -> Iterator[Batch]:
    scores, text = shop.store.get(scores_name(shop, found)), shop.plan.options.text_column
    scored = shop.store.tables(scores.name, (chunk for chunk in scores.chunks if chunk.label in (VERDICTS, CHANGES)))
    rows, decided, start = _Stream(tables), _Stream(shop.store.tables(*decisions)), 0
    for verdicts, changes in zip(scored, scored, strict=True):
        table = rows.take(len(verdicts))
        verdicts = with_columns(verdicts, [(CLUSTER_SIZE, cluster_sizes(table))])
        verdicts = _with_decisions(verdicts, decided.take_below("row", start + len(table)), start)
        start += len(table)
        is_kept = pc.is_null(verdicts["step"])
        kept = with_changes(table.filter(is_kept), changes.filter(is_kept) if len(changes) else changes, text)
        language = strings(table, "language")
        if "language" in changes.schema.names:
            language = pc.if_else(is_kept, strings(changes, "language"), language)
        names = {
            **shop.plan.rewriting.names(table),
            "crawl_id": strings(table, "crawl_id", default=found.crawl),
            "language": _folders(language),
            "text": strings(table, text),
        }
        sizes = verdicts[CLUSTER_SIZE].filter(is_kept)
        yield Batch(with_columns(verdicts, names.items()), with_columns(kept, [(CLUSTER_SIZE, sizes)]))


def _folders(languages: pa.ChunkedArray) -> pa.ChunkedArray:
    """A value becomes a path and a Hub config, where `default` has every language."""
    labels = languages.unique()
    codes = pa.array(map(three_letter_code, labels.to_pylist()), pa.string())
    languages = pa.chunked_array([codes]).take(pc.index_in(languages, labels))
    is_safe = pc.and_(pc.match_substring_regex(languages, FOLDER_NAME), pc.not_equal(languages, "default"))
    return pc.if_else(is_safe, languages, NO_LANGUAGE)


def _with_decisions(verdicts: pa.Table, decisions: pa.Table | None, start: int) -> pa.Table:
    count = len(verdicts)
    if decisions is None:
        return with_columns(verdicts, [(name, pa.nulls(count, pa.string())) for name in KEPT_COPY])
    own = decisions.take(pc.index_in(pa.arange(start, start + count), decisions["row"].cast(pa.int64())))
    is_duplicate = pc.is_valid(own["duplicate_of"])
    columns = {
        "step": pc.if_else(is_duplicate, DEDUP, verdicts["step"]),
        "reason": pc.if_else(is_duplicate, own["reason"], verdicts["reason"]),
        "detail": pc.coalesce(own["duplicate_of"], verdicts["detail"]),
        CLUSTER_SIZE: pc.coalesce(own[CLUSTER_SIZE], verdicts[CLUSTER_SIZE]),
        **{name: pc.if_else(is_duplicate, own[name], pa.scalar(None, pa.string())) for name in KEPT_COPY},
    }
    return with_columns(verdicts, columns.items())


class _Stream:
    """Rows from tables that are cut elsewhere."""

    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._tables = iter(tables)
        self._held = next(self._tables, None)

    def take(self, count: int) -> pa.Table:
        assert self._held is not None
        while len(self._held) < count:
            self._held = pa.concat_tables([self._held, next(self._tables)])
        taken, self._held = self._held[:count], self._held[count:]
        return taken

    def take_below(self, column: str, limit: int) -> pa.Table | None:
        """The column must be sorted."""
        if self._held is None:
            return None
        while (count := bisect_left(self._held[column], limit, key=lambda value: value.as_py())) == len(self._held):
            if (more := next(self._tables, None)) is None:
                break
            self._held = pa.concat_tables([self._held, more])
        return self.take(count) if count else None
