"""Counts what the checks need to know of a file's rows, one row group at a time."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus.calls import Send
from ccrawl_assets.support.urls import doc_id

COLUMNS = ["doc_id", "url", "extractor", "markdown_length", "markdown"]
ROWS_AT_ONCE = 64


def figures_of(path: Path, stamp: str, send: Send) -> Counter[str]:
    calls = [send(_of_group, path, number, stamp) for number in range(pq.read_metadata(path).num_row_groups)]
    figures: Counter[str] = Counter()
    urls = set()
    for counts, hashed_urls in (call.result() for call in calls):
        figures.update(counts)
        urls.update(hashed_urls)
    figures["repeats"] = figures["rows"] - len(urls)
    return figures


def _of_group(path: Path, number: int, stamp: str) -> tuple[Counter[str], list[str]]:
    counts: Counter[str] = Counter()
    hashed_urls = []
    with path.open("rb") as opened, pq.ParquetFile(opened, pre_buffer=False) as file:
        for batch in file.iter_batches(ROWS_AT_ONCE, [number], COLUMNS, use_threads=False):
            columns = [*(batch[name] for name in COLUMNS[:-1]), batch["markdown"].view(pa.binary())]
            for stored_id, url, extractor, length, text in zip(*(one.to_pylist() for one in columns), strict=True):
                hashed_urls.append(doc_id(url or ""))
                counts["rows"] += 1
                counts["markdown_bytes"] += len(text or b"")
                counts["wrong_lengths"] += text is None or length != len(text)
                counts["wrong_ids"] += stored_id != hashed_urls[-1]
                counts["other_stamps"] += extractor != stamp
                counts["empty"] += not text or text.isspace()
    return counts, hashed_urls
