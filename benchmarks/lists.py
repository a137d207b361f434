"""What a list of locations as large as a language's share of a crawl costs before its first record is fetched."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.locate import ARCHIVE
from benchmarks.measure import measure
from ccrawl_assets.demo.crawl import DEMO_CRAWL
from ccrawl_assets.locate.index import LOCATION

ARCHIVES, ROWS_AT_ONCE = 100_000, 500_000
REGISTER = """
import sys
from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.defs.instance import open_instance
config = {"ops": {"register": {"config": {"locations": sys.argv[1], "source": "."}}}}
build_definitions().resolve_job_def("register_crawl").execute_in_process(config, open_instance())
"""


def write_list(path: Path, rows: int) -> None:
    """In no order, as the index has them."""
    random, names = (
        np.random.default_rng(0),
        pa.array(ARCHIVE.format(DEMO_CRAWL, n // 999, 1, n) for n in range(ARCHIVES)),
    )
    with pq.ParquetWriter(path, LOCATION, compression="zstd") as writer:
        for _ in range(rows // ROWS_AT_ONCE):
            files, offsets, lengths, *words = (
                pa.array(random.integers(1, most, ROWS_AT_ONCE)) for most in (ARCHIVES, 10**9, 80_000, 10**5, 10**18)
            )
            host, page = (word.cast(pa.string()) for word in words)
            urls = pc.binary_join_element_wise("https://www.site-", host, ".example.vn/tin-tuc/bai-viet-", page, "")
            writer.write_table(pa.table([urls, names.take(files), offsets, lengths], LOCATION))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[3_000_000, 30_000_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as scratch:
            write_list(listed := Path(scratch, "list.parquet"), rows)
            for run in ("first", "second"):
                cost = measure([sys.executable, "-c", REGISTER, listed], home := Path(scratch, "history"))
                print(f"{rows:,} records, {run} run: {cost.seconds:.0f} s, {cost.peak_mib:.0f} MiB")
            sizes = (sum(file.stat().st_size for file in home.rglob(glob)) >> 20 for glob in ("*.parquet", "*.db"))
            print("{} MiB of parts, {} MiB of history".format(*sizes), flush=True)


if __name__ == "__main__":
    main()
