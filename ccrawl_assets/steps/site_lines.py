"""Removes the lines that a site puts on many of its pages, such as a plea to subscribe."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from xxhash import xxh3_64_intdigest

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import REWRITE, Choices, CorpusStep, InputFile, Room, Step
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.text.lines import split_lines
from ccrawl_assets.text.markup import without_lines
from ccrawl_assets.text.plain import plain_text

if TYPE_CHECKING:
    import pyarrow as pa

STRIPPED = Column("_stripped", "string", "The numbers of the lines to remove")
FEWEST_PAGES, LEAST_SHARE_OF_PAGES = 3, 0.01  # of the host's
# A page with little text of its own, or with much that is shared before it, may be a copy. It proves nothing.
LEAST_OWN_BYTES, LONGEST_SHARED_OPENING = 100, 500
SHORTEST_LINE = 30  # bytes. A shorter one is a label
BYTES_TO_GROUP_A_LINE = 200
LABELLED = re.compile(r".*[:：]\W*$|\|")  # it opens what follows, or is a table's row
# A line is the site's where it stands on enough pages, about once on each, and mostly before or after all their own
# text. A manual's recurring sentences stand in the midst of it. Pages with one headline count as one.
QUERY = f"""
    INSERT INTO stripped WITH lines AS MATERIALIZED (
        SELECT row, host, headline, unnest(hashes) AS hash,
               unnest(places) >> 32 AS number, unnest(places) & 4294967295 AS size
        FROM keys WHERE host % {{slices}} = {{part}}
    ), shared AS MATERIALIZED (
        SELECT host, hash FROM lines GROUP BY ALL HAVING count(DISTINCT headline) >= {FEWEST_PAGES}
    ), pages AS (
        SELECT row, min(number) AS first, max(number) AS last, sum(size) AS own
        FROM lines ANTI JOIN shared USING (host, hash) GROUP BY ALL
    ), witnesses AS (
        SELECT row, first, last FROM pages JOIN lines USING (row) WHERE own >= {LEAST_OWN_BYTES}
        GROUP BY row, first, last, own HAVING sum(size * (number < first)::INT) <= least(own, {LONGEST_SHARED_OPENING})
    ), hosts AS (
        SELECT host, count(*) AS pages FROM keys WHERE host % {{slices}} = {{part}} GROUP BY ALL
    ), sites AS (
        SELECT host, hash FROM lines SEMI JOIN shared USING (host, hash)
        JOIN witnesses USING (row) JOIN hosts USING (host)
        GROUP BY host, hash, pages
        HAVING count(DISTINCT headline) >= greatest({FEWEST_PAGES}, {LEAST_SHARE_OF_PAGES} * pages)
           AND count(*) < 2 * count(DISTINCT row) + 1
           AND (avg((number NOT BETWEEN first AND last)::INT) >= 0.5 OR count(DISTINCT row) >= 0.4 * pages)
    )
    SELECT row, string_agg(number, ' ' ORDER BY number) FROM lines SEMI JOIN sites USING (host, hash) GROUP BY row
"""


@dataclass(frozen=True)
class SiteLines(CorpusStep):
    """Finds them. `StripLines` then removes them."""

    strip_site_lines: bool = option(False, "remove lines that repeat across a host's pages, such as disclaimers")

    name, assets, changes_text = REWRITE, ("scores", "site_lines"), True
    notes = (Column("_lines", "binary", "In 64-bit words: host and headline, then each line's hash and place"),)
    decided = (STRIPPED,)

    @classmethod
    def of(cls, choices: Choices) -> list[Self | Step]:  # type: ignore[override]
        return [step for own in super().of(choices) for step in (own, StripLines())]

    @property
    def filters(self) -> bool:
        return False

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Remove lines that stand on {FEWEST_PAGES} or more different pages of a host, such as disclaimers."

    def measure(self, document: Document) -> None:
        lines, host = split_lines(document.markdown), host_of(document.url).removeprefix("www.")
        headline = next((text for kind, _, text in lines if kind == "words"), "")
        words = array("Q", [_hash(host), _hash(re.sub(r"\d", "", plain_text(headline)))])
        for number, (kind, marks, text) in enumerate(lines if host else ()):
            if kind == "words" and "#" not in marks and not LABELLED.match(text):
                plain = plain_text(text).encode()
                if len(plain) >= SHORTEST_LINE:
                    words.extend((xxh3_64_intdigest(plain), number << 32 | len(plain)))
        document.columns["_lines"] = words.tobytes()

    def keys(self, rows: "pa.Table") -> "pa.Table":
        import pyarrow as pa

        pages, number = [array("Q", page) for page in rows["_lines"].to_pylist()], pa.uint64()
        own = {name: pa.array([page[at] for page in pages], number) for at, name in enumerate(("host", "headline"))}
        lists = {
            name: pa.array([page[at::2].tolist() for page in pages], pa.list_(number))
            for name, at in (("hashes", 2), ("places", 3))
        }
        return pa.table(own | lists)

    def decide(self, room: Room) -> str:
        ((lines,),) = room.database.execute("SELECT sum(len(hashes)) FROM keys").fetchall()
        room.database.execute(f"CREATE TABLE stripped (row UINTEGER, {STRIPPED.name} TEXT)")
        for part in range(slices := math.ceil(lines * BYTES_TO_GROUP_A_LINE / room.memory_bytes)):
            room.database.execute(QUERY.format(slices=slices, part=part))
        return "SELECT *, NULL::TEXT AS reason FROM stripped"


@dataclass(frozen=True)
class StripLines(Step):
    name, rewrites, is_stored, reads = REWRITE, True, False, (STRIPPED.name,)

    def measure(self, document: Document) -> None:
        if numbers := document.columns.get(STRIPPED.name):
            document.markdown = without_lines(document.markdown, set(map(int, numbers.split())))


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode())
