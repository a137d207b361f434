"""Time, memory and disk of a default `refine` on generated documents of 80 words, and then of more options.

A tenth are copies of one page, half of them with a word of their own. Another tenth are near copies of the row before.
Each host has a hundred pages, which end in its own line.

python -m benchmarks.refine_scale --rows N --run= --run='--top score=10%'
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

ROWS_PER_FILE, PHRASES, PAGES_OF_A_HOST = 100_000, 200_000, 100


def rows(start, phrases, hosts):
    chosen, markdown = random.Random(start), ""
    for number in range(start, start + ROWS_PER_FILE):
        if number % 10 == 5:
            markdown += " Updated."
        else:
            own = [*chosen.choices(phrases, k=10), phrases[number % hosts % PHRASES]] if number % 10 else phrases[:11]
            lines = [f"# {own[0]}", *(" ".join(own[at : at + 3]) for at in (1, 4, 7)), own[10]]
            markdown = "\n\n".join(lines) + f" Visitor {number}." * (number % 20 == 0)
        more = {
            "url": f"https://site{number % hosts}.example/{number}",
            "language": chosen.choice(["eng", "eng", "deu"]),
        }
        yield row(number, markdown, score=chosen.random(), **more)


def run(scratch, flags):
    out, disk = Path(scratch, "out"), [0]

    def watch(mib):
        if int(10 * time.monotonic()) % 10 == 0:
            with suppress(FileNotFoundError):
                disk.append(sum(path.stat().st_size for path in out.rglob("*")))

    command = [*COMMAND, "refine", f"{scratch}/corpus", "--out", out]
    command += ["--quality-rules", f"{scratch}/rules.toml"] if args.quality else ["--quality=false"]
    cost = measure([*command, *flags.split()], Path(scratch, "home"), watch)
    query = "SELECT count(*), max(cluster_size) FROM read_parquet(?)"
    kept, largest = duckdb.execute(query, [f"{out}/data/*/*"]).fetchone()
    print(f"{flags or 'default'}: {kept:,} kept, largest cluster {largest:,}; {cost.seconds:.0f} s", end=", ")
    print(f"{cost.cpu_seconds:.0f} s of CPU, {cost.peak_mib:.0f} MiB, {max(disk) / 1e9:.1f} GB of disk", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=1_000_000)
parser.add_argument("--quality", action=argparse.BooleanOptionalAction, default=True)
parser.add_argument("--run", action="append", default=[], help="flags for a run; all go into one folder")
args, phrases = parser.parse_args(), [text(number, 7) for number in range(PHRASES)]
with tempfile.TemporaryDirectory() as scratch:
    for start in range(0, args.rows, ROWS_PER_FILE):
        own = rows(start, phrases, args.rows // PAGES_OF_A_HOST + 1)
        write(Path(scratch, f"corpus/{start:012}.parquet"), own, compression="zstd")
    Path(scratch, "rules.toml").write_text("max_junk_score = 1")  # it is worked out, and removes no generated text
    for flags in args.run or [""]:
        run(scratch, flags)
