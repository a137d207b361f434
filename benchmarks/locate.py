"""What `locate` and an export of its list cost, beside an export of whole shards.

The stand-in crawl has one full shard under many names. Its index has a row for each record, with made-up addresses,
in 300 files. Eight row groups for each file are an assumption.
"""

import argparse
import base64
import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.measure import COMMAND, export, measure
from benchmarks.sources import write_sources
from ccrawl_assets.demo.crawl import DEMO_CRAWL, shard_path, write_manifest
from ccrawl_assets.storage.tables import conformed
from ccrawl_assets_tests.index import SCHEMA, entries_of, write_index
from ccrawl_assets_tests.servers.crawl import CrawlServer
from training.pages import read_pages

FILES, GROUPS, PAGES_OF_A_HOST = 300, 8, 60
TLDS = ["com"] * 9 + ["org", "net", "de", "ru", "jp", "fr", "it", "nl", "pl", "br", "uk"]
LANGUAGES = {"vie": 0.007, "vie,eng": 0.003, "eng": 0.45, "deu,eng": 0.2, "rus": 0.2, "zho": 0.14}
ARCHIVE = "crawl-data/{}/segments/17{:011d}.{}/warc/CC-MAIN-20000105120000-20000105150000-{:05d}.warc.gz"


class CountingServer(CrawlServer):
    sent = asked = 0

    def answer(self, exchange):
        with (self.root / exchange.route.lstrip("/")).open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        first, _, last = exchange.headers.get("Range", "bytes=0-")[len("bytes=") :].partition("-")
        self.sent, self.asked = self.sent + int(last or len(content) - 1) + 1 - int(first), self.asked + 1
        exchange.reply_file(content if "Range" in exchange.headers else content[:])

    def receive(self, exchange):
        self.answer(exchange)

    def counted(self) -> tuple[int, int]:
        counts, self.sent, self.asked = (self.asked, self.sent), 0, 0
        return counts


def index_files(archives: list[str], records: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    """A host's pages are spread over all shards, and most hosts are small."""
    random, rows = np.random.default_rng(0), len(archives) * len(records)
    words = pa.array(base64.b32encode(random.bytes(5))[: random.integers(4, 9)].decode().lower() for _ in range(50_000))

    def some_words(count: int) -> pa.Array:
        return words.take((random.random(count) ** 3 * len(words)).astype(int))

    def joined(*parts: object) -> pa.Array:
        return pc.binary_join_element_wise(*parts, "")

    count = rows // PAGES_OF_A_HOST
    hosts = pa.table({"tld": random.choice(TLDS, count), "name": joined(some_words(count), some_words(count))})
    hosts, weights = hosts.sort_by([("tld", "ascending"), ("name", "ascending")]), random.lognormal(0, 1.5, count)
    languages = pa.array(random.choice(list(LANGUAGES), count, p=list(LANGUAGES.values())))
    host_of_row = np.sort(random.choice(count, rows, p=weights / weights.sum()))
    for own, places in zip(
        *(np.array_split(all, FILES) for all in (host_of_row, random.permutation(rows))), strict=True
    ):
        tld, name = (hosts[column].take(own).combine_chunks() for column in ("tld", "name"))
        host, slug = joined(name, ".", tld), pc.binary_join_element_wise(*(some_words(len(own)) for _ in range(4)), "-")
        path, record = joined("/", some_words(len(own)), "/", slug), records.take(places % len(records))
        columns = {
            "url_surtkey": joined(tld, ",", name, ")", path),
            "url": joined("https://www.", host, path),
            "url_host_name": joined("www.", host),
            "url_host_tld": tld,
            "url_host_2nd_last_part": name,
            "url_host_registered_domain": host,
            "url_path": path,
            "fetch_time": pa.array(random.integers(0, 10**6, len(own)) * 1000, pa.timestamp("ms")),
            "content_digest": [base64.b32encode(random.bytes(20)).decode() for _ in own],
            "content_languages": languages.take(own),
            "warc_filename": pa.array(archives).take(places // len(records)),
        }
        table = pa.table(dict(zip(record.column_names, record.columns, strict=True)) | columns)
        yield "warc", conformed(table, SCHEMA).sort_by("url_surtkey")


def write_stand_in(root: Path, folders: list[Path], rows: int) -> Path:
    write_sources(root, [page for page in read_pages(folders) if b"<script" in page.body])
    crawl, records = root / "crawl", pa.Table.from_pylist(list(entries_of(root / "full", DEMO_CRAWL)))
    archives = [ARCHIVE.format(DEMO_CRAWL, n // 9, n % 97, n) for n in range(-(-rows // len(records)))]
    for archive in archives:
        (crawl / archive).parent.mkdir(parents=True, exist_ok=True)
        (crawl / archive).symlink_to(root / "full" / shard_path(DEMO_CRAWL, 0))
    write_manifest(crawl, DEMO_CRAWL, "warc", archives)
    group_rows = len(archives) * len(records) // (FILES * GROUPS) + 1
    write_index(crawl, DEMO_CRAWL, index_files(archives, records), row_group_size=group_rows)
    return crawl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="pages in WCXB's layout")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--stand-in", type=Path, help="a folder in which to keep the crawl for another run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, out = (args.stand_in or Path(scratch)).absolute(), Path(scratch)
        crawl = root / "crawl" if (root / "crawl").exists() else write_stand_in(root, args.folders, args.rows)
        index, shards = sorted(crawl.glob("cc-index/**/*.parquet")), list(crawl.glob("crawl-data/**/*.warc.gz"))
        index_bytes, crawl_bytes = (sum(file.stat().st_size for file in files) for files in (index, shards))
        rows = sum(pq.read_metadata(file).num_rows for file in index)
        print(f"{rows:,} rows: an index of {index_bytes:,} bytes, and {len(shards)} shards of {crawl_bytes:,}")
        shard = measure(export(root / "full", out / "whole"), out / "history")
        print(f"a shard takes {shard.cpu_seconds:.1f} s of CPU")
        hosts = pq.ParquetFile(index[FILES // 2]).read(["url_host_registered_domain"])[0].value_counts()
        domain = max(hosts.to_pylist(), key=lambda host: host["counts"])["values"]
        with CountingServer(crawl) as server:
            for flag, value in (("--domain", domain), ("--lang", "vie")):
                listed = out / f"{value}.parquet"
                jobs = {
                    "locate": [*COMMAND, "locate", "--source", server.url, flag, value, "--out", listed],
                    "export": [*COMMAND, "markdown", "export", "--source", server.url, "--locations", listed],
                }
                for name, command in jobs.items():
                    cost = measure(command, out / "history", XDG_DATA_HOME=str(out / value))
                    (requests, sent), records = server.counted(), pq.read_metadata(listed).num_rows
                    print(
                        f"{flag}, {records:,} records, {name}: {requests:,} requests; {sent:,} bytes, which is "
                        f"{sent / index_bytes:.2%} of the index and {sent / crawl_bytes:.3%} of the crawl; "
                        f"{cost.cpu_seconds:.1f} s of CPU, {cost.cpu_seconds / shard.cpu_seconds / len(shards):.2%} "
                        f"of the whole export; {cost.seconds:.0f} s; {cost.peak_mib:.0f} MiB",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
