"""Time, memory and disk of a default `refine` on generated documents of 70 words.

A tenth are copies of one page, half of them with a word of their own. Another tenth are near copies of the row before.
"""

import argparse
import random
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb

from benchmarks.measure import COMMAND, measure
from ccrawl_assets_tests.refine.corpus import row, text, write

ROWS_PER_FILE, PHRASES = 100_000, 200_000


def rows(start, phrases):
    chosen, markdown = random.Random(start), ""
    for number in range(start, start + ROWS_PER_FILE):
        if number % 10 == 0:
            markdown = " ".join(phrases[:10]) + f" Visitor {number}." * (number % 20 == 0)
        else:
            markdown = f"{markdown} Updated." if number % 10 == 5 else " ".join(chosen.choices(phrases, k=10))
        yield row(number, markdown, score=chosen.random(), language=chosen.choice(["eng", "eng", "deu"]))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--top", action="store_true", help="then keep a tenth by a random score, and then a fifth")
args = parser.parse_args()
count, phrases = args.rows, [text(number, 7) for number in range(PHRASES)]
with tempfile.TemporaryDirectory() as scratch:
    for start in range(0, count, ROWS_PER_FILE):
        write(Path(scratch, f"corpus/{start:012}.parquet"), rows(start, phrases), compression="zstd")
    out, seen, disk = Path(scratch, "out"), {}, [0]

    def watch(mib):
        for step in ("scores", "clusters", "rows", "files"):
            with suppress(FileNotFoundError):
                seen[step] = (out / ".refine" / step).stat().st_mtime
        if int(10 * time.monotonic()) % 10 == 0:
            with suppress(FileNotFoundError):
                disk.append(sum(path.stat().st_size for path in out.rglob("*")))

    began = time.time()
    Path(scratch, "rules.toml").write_text("max_junk_score = 1")  # it is worked out, and removes no generated text
    command = [*COMMAND, "refine", f"{scratch}/corpus", "--out", out, "--quality-rules", f"{scratch}/rules.toml"]
    cost = measure(command, Path(scratch, "home"), watch)
    kept, largest = duckdb.execute(
        "SELECT count(*), max(cluster_size) FROM read_parquet(?)", [f"{out}/data/*/*"]
    ).fetchone()
    sizes = {
        name: sum(path.stat().st_size for path in out.glob(f"{name}/**/*")) / count for name in ("data", ".refine")
    }
    for share in ("10%", "20%") * args.top:
        cut = measure([*command, "--top", f"score={share}"], Path(scratch, "home"))
        print(f"--top {share}: {cut.seconds:.0f} s, {cut.cpu_seconds:.0f} s of CPU, {cut.peak_mib:.0f} MiB")
print(f"{count:,} rows, {kept:,} kept, largest cluster {largest:,}")
print(f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU, {cost.peak_mib:.0f} MiB")
print("done after:", ", ".join(f"{step} {at - began:.0f} s" for step, at in seen.items()))
print(f"bytes a row: dataset {sizes['data']:.0f}, work {sizes['.refine']:.0f}, at the peak {max(disk) / count:.0f}")
