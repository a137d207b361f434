"""`dedup` on generated rows: a tenth are copies of one text, and a tenth lie within six bits of one simhash."""

import argparse
import tempfile
from pathlib import Path

import duckdb

from benchmarks.measure import COMMAND, measure

ROWS_PER_FILE = 100_000
FLIPPED = "42::UBIGINT"
for bit in range(6):
    FLIPPED = f"xor({FLIPPED}, (1::HUGEINT << (hash(i * 6 + {bit}) % 64)::INT)::UBIGINT)"
ROWS = f"""
    SELECT md5(i::TEXT) AS doc_id, 'https://site.example/' || i AS url, 'sift@1' AS extractor,
           repeat(md5(CASE WHEN i % 10 = 0 THEN 'copy' ELSE i::TEXT END), 20) AS markdown,
           CASE i % 10 WHEN 0 THEN hash('copy') WHEN 1 THEN {FLIPPED} ELSE hash(i) END AS simhash
    FROM range($start, $start + {ROWS_PER_FILE}) t(i)
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=10_000_000)
rows = parser.parse_args().rows
with tempfile.TemporaryDirectory() as scratch:
    for start in range(0, rows, ROWS_PER_FILE):
        duckdb.execute(
            f"COPY ({ROWS}) TO $file (FORMAT parquet)", {"start": start, "file": f"{scratch}/{start}.parquet"}
        )
    keep_list = Path(scratch, "keep/list.parquet")
    cost = measure([*COMMAND, "dedup", scratch, "--keep-list", keep_list], Path(scratch, "home"))
    kept, largest = duckdb.execute(
        "SELECT count(*), max(cluster_size) FROM read_parquet(?)", [str(keep_list)]
    ).fetchone()
    print(f"{rows:,} rows, {kept:,} kept, largest {largest:,}: {cost.seconds:.0f} s, {cost.peak_mib:.0f} MiB")
