"""The asset `clusters`: which rows are duplicates, and which row of each cluster is kept.

Rows that share a hash form a group, and each is linked to the group's first, so a million copies make a million
links. The first is chosen by its content, so the order of the files changes nothing.
"""

import math
import mmap
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.database import ROWS_AT_ONCE, batches, insert, on_disk
from ccrawl_assets.refine.scores import KEYS, scores_name
from ccrawl_assets.refine.workshop import CLUSTERS, Made, Workshop
from ccrawl_assets.steps.duplicates.components import Components
from ccrawl_assets.storage.tables import with_columns
from ccrawl_assets.storage.work_files import Draft, Item, digest_of
from ccrawl_assets.support.dates import UNREADABLE
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.minhash import SKETCH_HASHES, SKETCH_WORDS

BYTES_TO_GROUP_A_ROW = 40
# Pages that share a band by chance, or for their template, are told apart by their sketches. They must reach this
# share of the similarity from which the bands begin to find pairs.
VERIFIED_SHARE = 0.8
RANKS = {
    "newest": "{day} DESC, crawl DESC, {extractor}, length DESC, tie, row",
    "longest": "length DESC, {day} DESC, crawl DESC, tie, row",
}
# The cleanest first. A user's own comes before those that keep the whole page.
EXTRACTOR_RANK = "coalesce(list_position(['sift', 'h2m', 'readability', '?', 'raw', 'wet'], extractor), 4)"
# The rows are grouped in slices, by their hash, to bound the memory.
LINKS = """
    WITH members AS MATERIALIZED (
        SELECT {group}, row, exact0, signature0, signature1, signature2, signature3 FROM keys
        SEMI JOIN (SELECT {group} FROM keys WHERE {in_slice} GROUP BY ALL HAVING count(*) > 1) USING ({group})
        WHERE {in_slice}
    ), firsts AS (
        SELECT {group}, arg_min(row, exact0) AS first, min(exact0) AS first_exact,
               arg_min(signature0, exact0) AS s0, arg_min(signature1, exact0) AS s1,
               arg_min(signature2, exact0) AS s2, arg_min(signature3, exact0) AS s3
        FROM members GROUP BY ALL
    )
    SELECT row, first FROM members JOIN firsts USING ({group})
    WHERE exact0 != first_exact
      AND bit_count(xor(signature0, s0) | xor(signature1, s1))::INT
        + bit_count(xor(signature2, s2) | xor(signature3, s3)) <= {most}
"""
EXACT_LINKS = """
    SELECT row, first FROM keys
    JOIN (SELECT {group}, min(row) AS first FROM keys WHERE {in_slice} GROUP BY ALL HAVING count(*) > 1) USING ({group})
    WHERE row != first
"""
SAME_PAGE_LINKS = """
    SELECT row, first FROM keys JOIN (
        SELECT url, day, crawl, min(row) AS first FROM keys WHERE url != '' AND hash(url) % {slices} = {part}
        GROUP BY ALL HAVING min(extractor) != max(extractor)
    ) USING (url, day, crawl)
    WHERE row != first
"""
# A cluster whose newest row depends on how a date is read, or on one that cannot be read.
UNDATED = """
    SELECT min(url) FROM linked JOIN keys USING (row) GROUP BY root
    HAVING min(day) = {unreadable} OR first(row ORDER BY {rank}) != first(row ORDER BY {other_rank}) LIMIT 1
"""
DECISIONS = """
    SELECT row, (sum(size) OVER whole)::BIGINT AS cluster_size,
           CASE WHEN row != first(row) OVER whole THEN first(doc_id) OVER whole END AS duplicate_of,
           first(url) OVER whole AS duplicate_of_url, first(crawl) OVER whole AS duplicate_of_crawl_id,
           CASE WHEN exact0 = first(exact0) OVER whole THEN 'exact'
                WHEN url = first(url) OVER whole AND extractor != first(extractor) OVER whole THEN 'same_page'
                ELSE 'near' END AS reason
    FROM linked JOIN keys USING (row)
    WINDOW whole AS (PARTITION BY root ORDER BY {rank} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    ORDER BY row
"""


def clusters_name(shop: Workshop) -> str:
    scored = [(found.key, scores_name(shop, found)) for found in shop.survey.inputs]
    return f"{CLUSTERS}/{digest_of(shop.plan.clustering_version, scored)}"


def cluster(shop: Workshop) -> Item:
    """Every input must be scored. The item has, under each input's key, its rows that are in a cluster."""
    name = clusters_name(shop)
    if is_new := not shop.store.find(name):
        with shop.store.writing(name) as draft:
            draft.facts = {"clusters": 0, "duplicates": 0}
            if shop.plan.options.dedup != "none":
                shop.watcher.begin(CLUSTERS, 0)
                _decide(shop, draft)
    item = shop.store.get(name)
    shop.watcher.made(Made(CLUSTERS, name, item.facts, is_new))
    return item


def _decide(shop: Workshop, draft: Draft) -> None:
    starts = list(accumulate((found.rows for found in shop.survey.inputs), initial=0))
    with on_disk(shop) as database, tempfile.TemporaryFile(dir=shop.store.scratch) as file:
        if not (rows := insert(database, "keys", _keys(shop, starts))):
            return
        file.truncate(4 * starts[-1])
        components = Components(memoryview(mmap.mmap(file.fileno(), 0)).cast("I"))
        for query in _link_queries(shop, rows):
            shop.watcher.check_stop()
            for links in batches(database, query):
                components.link(*map(_numbers, links.columns))
        linked = (components.linked(start, start + ROWS_AT_ONCE) for start in range(0, starts[-1], ROWS_AT_ONCE))
        if insert(database, "linked", (pa.table(list(map(_array, pair)), ["row", "root"]) for pair in linked)):
            _store_decisions(shop, database, starts, draft)


def _keys(shop: Workshop, starts: list[int]) -> Iterator[pa.Table]:
    for found, start in zip(shop.survey.inputs, starts, strict=False):
        item = shop.store.get(scores_name(shop, found))
        for keys in shop.store.tables(item.name, item.labelled(KEYS)):
            shop.watcher.check_stop()
            yield with_columns(keys, [("row", pc.add(keys["row"], pa.scalar(start, pa.uint32())))])


def _link_queries(shop: Workshop, rows: int) -> Iterator[str]:
    plan, minhash = shop.plan, shop.plan.minhash
    slices = math.ceil(rows * BYTES_TO_GROUP_A_ROW / plan.memory_bytes)
    crawl = ", crawl" * (plan.options.dedup_across == "crawl")
    for part in range(slices):
        yield EXACT_LINKS.format(group=f"exact0, exact1{crawl}", in_slice=f"exact0 % {slices} = {part}")
        if len(shop.survey.extractors) > 1:
            yield SAME_PAGE_LINKS.format(slices=slices, part=part)
        for band in (f"signature{SKETCH_WORDS + number}" for number in range(minhash.bands if minhash else 0)):
            yield LINKS.format(group=band + crawl, in_slice=f"{band} % {slices} = {part}", most=_most_mismatches(shop))


def _most_mismatches(shop: Workshop) -> int:
    """A sketch has two bits of each hash, so a quarter of the hashes that differ look the same."""
    options = shop.plan.options
    similarity = VERIFIED_SHARE * (1 / options.bands) ** (1 / options.band_size)
    return round(SKETCH_HASHES * (1 - similarity) * 0.75)


def _store_decisions(shop: Workshop, database: duckdb.DuckDBPyConnection, starts: list[int], draft: Draft) -> None:
    keep = shop.plan.options.keep
    rank, other_rank = (RANKS[keep].format(day=day, extractor=EXTRACTOR_RANK) for day in ("day", "other_day"))
    is_doubtful = database.execute(f"FROM keys WHERE day != other_day OR day = {UNREADABLE} LIMIT 1").fetchall()
    query = UNDATED.format(unreadable=UNREADABLE, rank=rank, other_rank=other_rank)
    for (url,) in database.execute(query).fetchall() if is_doubtful and keep == "newest" else ():
        raise UsageError(
            f"Cannot tell which copy of {url[:200]} is the newest: a date is unreadable, or may have its day or its "
            "month first. Write the dates as YYYY-MM-DD, or pass --keep longest."
        )
    for batch in batches(database, DECISIONS.format(rank=rank)):
        rows, done = _numbers(batch["row"]), 0
        while done < len(rows):
            number = bisect_left(starts, rows[done] + 1) - 1
            stop = bisect_left(rows, starts[number + 1])
            part = pa.table(batch[done:stop])
            own_rows = pc.subtract(part["row"], pa.scalar(starts[number], pa.uint32()))
            draft.add(shop.survey.inputs[number].key, with_columns(part, [("row", own_rows)]))
            done = stop
        winners = batch["duplicate_of"].null_count
        draft.facts["clusters"] += winners
        draft.facts["duplicates"] += len(batch) - winners


def _numbers(column: pa.Array) -> memoryview:
    return memoryview(column.buffers()[1]).cast("B")[4 * column.offset :][: 4 * len(column)].cast("I")


def _array(numbers: Any) -> pa.Array:
    return pa.Array.from_buffers(pa.uint32(), len(numbers), [None, pa.py_buffer(numbers)])
