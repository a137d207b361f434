"""How far extractors agree on the same shards, from the samples that history keeps."""

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa

from ccrawl_assets.corpus.sample import SAMPLE_ROWS, decode_sample
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.support.database import connect

# Two samples are comparable up to the lower of their ceilings; a sample that is not full has none.
PAIRS = """
    WITH pairs AS (
        SELECT a.shard, a.extractor, b.extractor AS other, a.rows, b.rows AS other_rows,
               least(a.ceiling, b.ceiling) AS ceiling
        FROM files a JOIN files b ON a.shard = b.shard AND a.extractor != b.extractor
    ), compared AS (
        SELECT p.shard, p.extractor, p.other, count(mine.id) AS sampled, count(theirs.id) AS shared,
               count(*) FILTER (mine.text = theirs.text) AS identical
        FROM pairs p
        JOIN samples mine ON mine.shard = p.shard AND mine.extractor = p.extractor AND mine.id <= p.ceiling
        LEFT JOIN samples theirs ON theirs.shard = p.shard AND theirs.extractor = p.other AND theirs.id = mine.id
        GROUP BY ALL
    )
    SELECT extractor, other, count(*), sum(rows), sum(other_rows),
           coalesce(sum(sampled), 0), coalesce(sum(shared), 0), coalesce(sum(identical), 0)
    FROM pairs LEFT JOIN compared USING (shard, extractor, other)
    GROUP BY ALL ORDER BY ALL
"""
FILES = pa.schema({"shard": pa.string(), "extractor": pa.string(), "rows": pa.int64(), "ceiling": pa.binary()})
SAMPLES = pa.schema({"shard": pa.string(), "extractor": pa.string(), "id": pa.binary(), "text": pa.binary()})


class Agreement(NamedTuple):
    extractor: str
    other: str
    shards: int
    rows: int
    other_rows: int
    sampled: int
    shared: int
    identical: int

    @property
    def overlap(self) -> float:
        """The share of this extractor's documents that the other has too."""
        return self.shared / self.sampled if self.sampled else 1.0

    @property
    def row_ratio(self) -> float:
        return (
            min(self.rows, self.other_rows) / max(self.rows, self.other_rows) if self.rows != self.other_rows else 1.0
        )

    @property
    def identical_share(self) -> float:
        return self.identical / self.shared if self.shared else 0.0


def agreements(summaries: Mapping[tuple[str, str], Summary]) -> list[Agreement]:
    """Every ordered pair of extractors with shards in common. `summaries` is keyed by shard and extractor."""
    if len({extractor for _, extractor in summaries}) < 2:
        return []
    files, samples = [], []
    for (shard, extractor), summary in summaries.items():
        sample = decode_sample(summary.sample)
        ceiling = sample[-1][0] if len(sample) == SAMPLE_ROWS else b"\xff" * 8
        files.append({"shard": shard, "extractor": extractor, "rows": summary.rows, "ceiling": ceiling})
        samples += [{"shard": shard, "extractor": extractor, "id": start, "text": text} for start, text in sample]
    with connect(threads=1) as database:
        database.register("files", pa.Table.from_pylist(files, FILES))
        database.register("samples", pa.Table.from_pylist(samples, SAMPLES))
        return [Agreement(*row) for row in database.execute(PAIRS).fetchall()]
