"""The CPU of a default `refine`, start included, beside datatrove's four FineWeb filters and MinHash signatures.

python -m benchmarks.refine_cost EXPORTED_FOLDER
"""

import argparse
import re
import tempfile
import time
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datatrove.data import Document
from datatrove.pipeline import filters
from datatrove.pipeline.dedup import MinhashConfig, MinhashDedupSignature
from datatrove.utils.hashing import HashConfig

from benchmarks.measure import COMMAND, measure
from ccrawl_assets.support.urls import url_columns
from ccrawl_assets.text.markup import without_markup

LONG_WORD = re.compile(r"(?<= )[a-z]{5,}(?= )")
SAMPLE = 600


def variant(row, number):
    """Its long words get another last letter, so that it is no duplicate and has to be written."""
    text = LONG_WORD.sub(
        lambda word: word[0][:-1] + chr(97 + zlib.crc32(f"{word[0]}{number}".encode()) % 26), row["markdown"]
    )
    return row | url_columns(f"{row['url']}-{number}") | {"markdown": text}


def datatrove_seconds(texts, folder):
    steps = [
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
        MinhashDedupSignature(str(folder), config=MinhashConfig(hash_config=HashConfig(hash_fc="sha1"))),
    ]

    def run(chosen):
        documents = (Document(text, str(number)) for number, text in enumerate(chosen))
        for step in steps:
            documents = step.run(documents)

    run(texts[:20])  # loading its word splitter is not counted
    started = time.process_time()
    run(texts)
    return time.process_time() - started


def write_variants(exported, corpus, count):
    """Of the English pages, without link targets. Returns their texts."""
    table, texts = pa.concat_tables(map(pq.read_table, sorted(exported.glob("*.parquet")))), []
    english = [row for row in table.to_pylist() if row["language"] == "eng"]
    english = [row | {"markdown": without_markup(row["markdown"], False, False)} for row in english]
    corpus.mkdir()
    for number in range(count):
        rows = [variant(row, number) for row in english]
        pq.write_table(pa.Table.from_pylist(rows, table.schema), corpus / f"{number}.parquet", compression="zstd")
        texts += (row["markdown"] for row in rows)
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--variants", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        texts = write_variants(args.folder, corpus := Path(scratch, "corpus"), args.variants)
        cost = measure([*COMMAND, "refine", corpus, "--out", f"{scratch}/out"], Path(scratch, "home"))
        kept = sum(pq.read_metadata(path).num_rows for path in Path(scratch).glob("out/data/*/*"))
        sample = texts[:: len(texts) // SAMPLE]
        ours, theirs = (
            1000 * cost.cpu_seconds / len(texts),
            1000 * datatrove_seconds(sample, Path(scratch, "signatures")) / len(sample),
        )
    sizes = [sum(len(text.encode()) for text in some) / len(some) / 1000 for some in (texts, sample)]
    print(f"{len(texts):,} documents of {sizes[0]:.1f} kB; datatrove on {len(sample)} of them, of {sizes[1]:.1f} kB")
    print(f"refine: {ours:.2f} ms each, {cost.peak_mib:.0f} MiB, {kept:,} kept")
    print(f"datatrove: {theirs:.1f} ms each, {theirs / ours:.0f} times as much")


if __name__ == "__main__":
    main()
