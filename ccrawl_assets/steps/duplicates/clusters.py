"""Which rows are duplicates, and which row of each cluster is kept.

Rows that share a hash form a group, and each is linked to the group's first, so a million copies make a million
links. The first is chosen by its content, so the order of the files changes nothing.
"""

import math
import mmap
import tempfile
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.step import Room
from ccrawl_assets.steps.duplicates.components import Components
from ccrawl_assets.storage.database import ROWS_AT_ONCE, batches, insert
from ccrawl_assets.storage.tables import cluster_sizes, doc_ids, strings
from ccrawl_assets.support.dates import UNREADABLE, seconds_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.minhash import SKETCH_HASHES, SKETCH_WORDS

BYTES_TO_GROUP_A_ROW = 40
# Pages that share a band by chance, or for their template, are told apart by their sketches. They must reach this
# share of the similarity from which the bands begin to find pairs.
VERIFIED_SHARE = 0.8
RANKS = {
    "newest": "{day} DESC, crawl DESC, {extractor}, length DESC, tie, row",
    "longest": "length DESC, {day} DESC, crawl DESC, tie, row",
    "longest, then first": "length DESC, row",
}
SCOPES = {"all": "", "crawl": ", crawl", "extractor": ", extractor"}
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
    SELECT row, cluster_size, CASE WHEN is_copy THEN COLUMNS('reason|value|duplicate_of.*') END AS '\\0' FROM (
        SELECT row, (sum(size) OVER whole)::BIGINT AS cluster_size, row != first(row) OVER whole AS is_copy,
               first(doc_id) OVER whole AS duplicate_of, duplicate_of AS value,
               first(url) OVER whole AS duplicate_of_url, first(crawl) OVER whole AS duplicate_of_crawl_id,
               CASE WHEN exact0 = first(exact0) OVER whole THEN 'exact'
                    WHEN url = first(url) OVER whole AND extractor != first(extractor) OVER whole THEN 'same_page'
                    ELSE 'near' END AS reason
        FROM linked JOIN keys USING (row)
        WINDOW whole AS (PARTITION BY root ORDER BY {rank} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    )
"""
FIGURES = {
    "clusters": "SELECT count(*) - count(reason) FROM decisions",
    "duplicates": "SELECT count(reason) FROM decisions",
    "exact_copies": "SELECT count(*) - count(DISTINCT (exact0, exact1{scope})) FROM linked JOIN keys USING (row)",
    "kept_twice": """
        SELECT count(*) FROM (
            SELECT 1 FROM keys ANTI JOIN (FROM decisions WHERE reason IS NOT NULL) USING (row)
            GROUP BY exact0, exact1{scope} HAVING count(*) > 1
        )
    """,
}


def keys_of(rows: pa.Table) -> pa.Table:
    crawls, words = strings(rows, "crawl_id"), memoryview(b"".join(rows["_hashes"].to_pylist())).cast("Q")
    days = list(map(seconds_of, strings(rows, "crawl_date").to_pylist(), crawls.to_pylist()))
    width = len(words) // len(rows)
    names = ("exact0", "exact1", "tie", "length", *(f"signature{number}" for number in range(width - 4)))
    return pa.table(
        {
            "doc_id": doc_ids(rows),
            "url": strings(rows, "url"),
            "day": pa.array([day for day, _ in days], pa.int64()),
            "other_day": pa.array([day for _, day in days], pa.int64()),
            "crawl": crawls,
            "extractor": pc.replace_substring_regex(strings(rows, "extractor"), "@.*", ""),
            "size": cluster_sizes(rows),
            **{name: _array(words[at::width].tobytes(), pa.uint64()) for at, name in enumerate(names)},
        }
    )


def decisions(room: Room, method: str, keep: str, across: str, bands: int, band_size: int) -> str:
    """Links the rows, and returns the query that chooses among them."""
    database = room.database
    database.execute("CREATE TABLE linked (row UINTEGER, root UINTEGER)")
    with tempfile.TemporaryFile(dir=room.scratch) as file:
        file.truncate(4 * room.rows)
        components = Components(memoryview(mmap.mmap(file.fileno(), 0)).cast("I"))
        for query in _link_queries(room, across, bands * (method == "minhash"), band_size) if method != "none" else ():
            for links in batches(database, query):
                components.link(*map(_numbers, links.columns))
        linked = (components.linked(start, start + ROWS_AT_ONCE) for start in range(0, room.rows, ROWS_AT_ONCE))
        insert(
            database,
            "linked",
            (pa.table([_array(side, pa.uint32()) for side in pair], ["row", "root"]) for pair in linked),
        )
    rank, other_rank = (RANKS[keep].format(day=day, extractor=EXTRACTOR_RANK) for day in ("day", "other_day"))
    is_doubtful = database.execute(f"FROM keys WHERE day != other_day OR day = {UNREADABLE} LIMIT 1").fetchall()
    query = UNDATED.format(unreadable=UNREADABLE, rank=rank, other_rank=other_rank)
    for (url,) in database.execute(query).fetchall() if is_doubtful and keep == "newest" else ():
        raise UsageError(
            f"Cannot tell which copy of {url[:200]} is the newest: a date is unreadable, or may have its day or its "
            "month first. Write the dates as YYYY-MM-DD, or pass --keep longest."
        )
    return DECISIONS.format(rank=rank)


def figures(room: Room, across: str) -> dict[str, int]:
    return {
        name: room.database.execute(query.format(scope=SCOPES[across])).fetchall()[0][0]
        for name, query in FIGURES.items()
    }


def _link_queries(room: Room, across: str, bands: int, band_size: int) -> Iterator[str]:
    rows, extractors = room.database.execute(
        "SELECT count(*), count(DISTINCT nullif(extractor, '')) FROM keys"
    ).fetchall()[0]
    slices, scope = math.ceil(rows * BYTES_TO_GROUP_A_ROW / room.memory_bytes), SCOPES[across]
    for part in range(slices):
        yield EXACT_LINKS.format(group=f"exact0, exact1{scope}", in_slice=f"exact0 % {slices} = {part}")
        if extractors > 1 and across != "extractor":
            yield SAME_PAGE_LINKS.format(slices=slices, part=part)
        for band in (f"signature{SKETCH_WORDS + number}" for number in range(bands)):
            most = _most_mismatches(bands, band_size)
            yield LINKS.format(group=band + scope, in_slice=f"{band} % {slices} = {part}", most=most)


def _most_mismatches(bands: int, band_size: int) -> int:
    """A sketch has two bits of each hash, so a quarter of the hashes that differ look the same."""
    similarity: float = VERIFIED_SHARE * (1 / bands) ** (1 / band_size)
    return round(SKETCH_HASHES * (1 - similarity) * 0.75)


def _numbers(column: pa.Array) -> memoryview:
    return memoryview(column.buffers()[1]).cast("B")[4 * column.offset :][: 4 * len(column)].cast("I")


def _array(numbers: Any, kind: pa.DataType) -> pa.Array:
    buffer = pa.py_buffer(numbers)
    return pa.Array.from_buffers(kind, buffer.size // kind.byte_width, [None, buffer])
