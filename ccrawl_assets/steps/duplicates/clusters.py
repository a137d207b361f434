"""Which rows are duplicates, and which row of each cluster is kept.

Rows that share a hash form a group, and each is linked to the group's first, so a million copies make a million
links. The first is chosen by its content, so the order of the files changes nothing. Links can
form chains, so `Leaders` then cuts each connected set into clusters whose rows all resemble the one that is kept.
"""

import math
import mmap
import tempfile
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.engine.step import Room
from ccrawl_assets.steps.duplicates import HAS_NEAR_COPY, HELD_OUT, Duplicates
from ccrawl_assets.steps.duplicates import queries as sql
from ccrawl_assets.steps.duplicates.components import Components
from ccrawl_assets.steps.duplicates.leaders import Leaders
from ccrawl_assets.storage.database import ROWS_AT_ONCE, batches, insert
from ccrawl_assets.storage.tables import cluster_sizes, doc_ids, strings
from ccrawl_assets.support.dates import UNREADABLE, seconds_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.minhash import SKETCH_HASHES, SKETCH_WORDS

BYTES_TO_GROUP_A_ROW = 40
# Pages that share a band by chance, or for their template, are told apart by their sketches. They must reach this
# share of the similarity from which the bands begin to find pairs.
VERIFIED_SHARE = 0.8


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


def decisions(room: Room, step: Duplicates) -> str:
    """Links the rows, and returns the query that chooses among them."""
    database, is_near = room.database, step.dedup == "minhash"
    rank, other_rank = (
        sql.RANKS[step.keep].format(day=day, extractor=sql.EXTRACTOR_RANK) for day in ("day", "other_day")
    )
    is_usual = is_near and step.dedup_across == "all" and not room.has_outside
    if step.validation:
        _hold_out(room, step)
    if room.has_outside:
        _match_outside(room, step, is_near)
    if not (step.validation and is_usual):
        _link(room, step, step.dedup, step.dedup_across)
    if is_near:
        _cut_chains(room, step, rank)
    is_doubtful = database.execute(f"FROM keys WHERE day != other_day OR day = {UNREADABLE} LIMIT 1").fetchall()
    query = sql.UNDATED.format(unreadable=UNREADABLE, rank=rank, other_rank=other_rank)
    for (url,) in database.execute(query).fetchall() if is_doubtful and step.keep == "newest" else ():
        raise UsageError(
            f"Cannot tell which copy of {url[:200]} is the newest: a date is unreadable, or may have its day or its "
            "month first. Write the dates as YYYY-MM-DD, or pass --keep longest."
        )
    sketch = "".join(f"first(signature{n}) OVER whole AS s{n}, " for n in range(SKETCH_WORDS * is_near))
    similarity = (
        sql.SIMILARITY.format(sql.MISMATCHES) if is_near else "if(exact0 = first(exact0) OVER whole, '1.00', '')"
    )
    query = sql.DECISIONS.format(rank=rank, sketch=sketch, similarity=similarity, has_near=HAS_NEAR_COPY)
    if room.has_outside:
        query += f"""UNION ALL BY NAME SELECT row, 'against' AS reason, {sql.SIMILARITY.format("mismatches")} AS value,
            doc_id AS duplicate_of, url AS duplicate_of_url, crawl AS duplicate_of_crawl_id FROM matches"""
    if step.validation:
        query = f"FROM ({query}) FULL JOIN (SELECT row, true AS {HELD_OUT} FROM held) USING (row)"
    return query


def _link(room: Room, step: Duplicates, method: str, across: str) -> None:
    """Makes the table `linked`, with the connected set of each row that has a duplicate."""
    database, scope = room.database, sql.SCOPES[across]
    ((extractors,),) = database.execute("SELECT count(DISTINCT nullif(extractor, '')) FROM keys").fetchall()
    slices = _slices(room)
    same = [
        sql.EXACT_LINKS.format(group=f"exact0, exact1{scope}", in_slice=f"exact0 % {slices} = {n}")
        for n in range(slices)
    ]
    if extractors > 1 and across != "extractor":
        same += [sql.SAME_PAGE_LINKS.format(slices=slices, part=part) for part in range(slices)]
    near = [
        sql.LINKS.format(
            group=band + scope,
            in_slice=f"{band} % {slices} = {part}",
            most=_most_mismatches(step),
            mismatches=sql.MISMATCHES,
        )
        for part in range(slices)
        for band in _bands(step)
    ]
    with tempfile.TemporaryFile(dir=room.scratch) as file:
        file.truncate(4 * room.rows)
        components = Components(memoryview(mmap.mmap(file.fileno(), 0)).cast("I"))
        for name, queries in (("pages", same * (method != "none")), ("linked", near * (method == "minhash"))):
            for links in (links for query in queries for links in batches(database, query)):
                components.link(*map(_numbers, links.columns))
            linked = (components.linked(start, start + ROWS_AT_ONCE) for start in range(0, room.rows, ROWS_AT_ONCE))
            _fill(room, name, ("row", "root"), linked)


def _cut_chains(room: Room, step: Duplicates, rank: str) -> None:
    room.database.execute(sql.HEADS.format(rank=rank))
    leaders, signature = Leaders(_most_mismatches(step)), [f"signature{n}" for n in range(SKETCH_WORDS + step.bands)]
    # The query must end before the connection can take its results, so they wait in a file.
    with tempfile.TemporaryFile(dir=room.scratch) as file:
        for batch in batches(room.database, sql.CHAINS.format(signature=", ".join(signature), rank=rank)):
            roots, pages = map(_numbers, batch.columns[:2])
            signatures = np.column_stack([column.to_numpy() for column in batch.columns[2:]])
            np.column_stack([pages, leaders.of(roots, pages, signatures)]).tofile(file)
        file.seek(0)
        pieces = (np.frombuffer(piece, np.uint32) for piece in iter(lambda: file.read(8 * ROWS_AT_ONCE), b""))
        _fill(room, "led", ("page", "leader"), ((piece[::2].copy(), piece[1::2].copy()) for piece in pieces))
    room.database.execute(sql.CUT)


def _hold_out(room: Room, step: Duplicates) -> None:
    """By the first band, which copies share. So a page's chance hardly grows with its copies."""
    _link(room, step, "minhash", "all")
    draw = f"('0x' || md5({_bands(step)[0]} || ' {step.seed}')[:8])::UINTEGER"
    room.database.execute(sql.HELD.format(is_drawn=f"{draw} < {int(step.held_out / 100 * 2**32)}"))


def _match_outside(room: Room, step: Duplicates, is_near: bool) -> None:
    """Moves the rows that resemble one of the outside data from `keys` to `matches`."""
    database, slices = room.database, _slices(room)
    database.execute(
        "CREATE TABLE matches (row UINTEGER, is_near BOOL, mismatches INT, doc_id TEXT, url TEXT, crawl TEXT)"
    )
    sketch = "".join(f", s{n} := signature{n}" for n in range(SKETCH_WORDS * is_near))
    for part, group in product(range(slices), ["exact0, exact1", *_bands(step) * is_near]):
        in_slice, mismatches = f"{group.partition(',')[0]} % {slices} = {part}", sql.MISMATCHES if is_near else "0"
        database.execute(
            sql.MATCHES.format(
                group=group, in_slice=in_slice, sketch=sketch, mismatches=mismatches, most=_most_mismatches(step)
            )
        )
    database.execute("""
        CREATE OR REPLACE TABLE matches AS FROM matches
        QUALIFY row_number() OVER (PARTITION BY row ORDER BY is_near, mismatches, doc_id, url, crawl) = 1;
        DELETE FROM keys WHERE row IN (SELECT row FROM matches)
    """)


def _fill(room: Room, name: str, columns: tuple[str, str], pairs: Iterable[tuple[Any, Any]]) -> None:
    room.database.execute(f"CREATE OR REPLACE TABLE {name} ({columns[0]} UINTEGER, {columns[1]} UINTEGER)")
    insert(room.database, name, (pa.table([_array(side, pa.uint32()) for side in pair], columns) for pair in pairs))


def figures(room: Room, across: str) -> dict[str, int]:
    return {
        name: room.database.execute(query.format(scope=sql.SCOPES[across])).fetchall()[0][0]
        for name, query in sql.FIGURES.items()
    }


def _slices(room: Room) -> int:
    return math.ceil(
        room.database.execute("SELECT count(*) FROM keys").fetchall()[0][0] * BYTES_TO_GROUP_A_ROW / room.memory_bytes
    )


def _bands(step: Duplicates) -> list[str]:
    return [f"signature{SKETCH_WORDS + number}" for number in range(step.bands)]


def _most_mismatches(step: Duplicates) -> int:
    """A sketch has two bits of each hash, so a quarter of the hashes that differ look the same."""
    similarity: float = VERIFIED_SHARE * (1 / step.bands) ** (1 / step.band_size)
    return round(SKETCH_HASHES * (1 - similarity) * 0.75)


def _numbers(column: pa.Array) -> memoryview:
    return memoryview(column.buffers()[1]).cast("B")[4 * column.offset :][: 4 * len(column)].cast("I")


def _array(numbers: Any, kind: pa.DataType) -> pa.Array:
    buffer = pa.py_buffer(numbers)
    return pa.Array.from_buffers(kind, buffer.size // kind.byte_width, [None, buffer])
