"""Pages and crawls for tests."""

import gzip
import io
import random
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import DemoPage, demo_pages, pages_to_remove, write_crawl
from ccrawl_assets_tests.index import entries_of, in_files, write_index
from ccrawl_assets_tests.models.trained import identifier, scorer, text_with

CRAWL = "CC-MAIN-2026-30"
REPO = "harbour/notes"
SHARED = Path(__file__).parents[2] / "shared"
WORDS = "the tide a boat of harbour and rope we sail to quay with net in wind that crew was mast for deck every morning"
NO_PUBLIC_DATA = "needs the public data in ../shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=NO_PUBLIC_DATA)


def prose(seed, words=80):
    return " ".join(random.Random(seed).choices(WORDS.split(), k=words)).capitalize() + "."


def page(name, content=None, head="", **headers):
    content = f"<h1>Note {name}</h1><p>{prose(name)}</p><p>{prose(f'{name}b')}</p>" if content is None else content
    html = f"<html><head><title>Note {name}</title>{head}</head><body>{content}</body></html>"
    extra = tuple((header.replace("_", "-"), value) for header, value in headers.items())
    url = name if "://" in str(name) else f"https://site.example/{name}"
    return DemoPage(url, html.encode(), (("Content-Type", "text/html; charset=utf-8"), *extra))


def shards(count=3, pages=4):
    menu = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
    return [
        [
            page(f"{shard}-{n}", f"{menu}<article><h1>Note {n}</h1><p>{prose(f'{shard}-{n}')}</p></article>")
            for n in range(pages)
        ]
        for shard in range(count)
    ]


def _rated(name, liked):
    """English, with so many of the words that the stand-in classifier likes."""
    return page(f"https://site-{name}.example/", f"<h1>Note {name}</h1><p>{text_with(name, liked, 30 - liked)}</p>")


def write_rehearsal_crawl(root):
    """Ten shards for the manual's commands. The first three hold the demo's pages, and the others made-up words."""
    pages = demo_pages() + pages_to_remove()
    filler = [[_rated(f"{shard}-{n}", liked=n % 30) for n in range(30)] for shard in range(3, 10)]
    write_crawl(root, CRAWL, [*(pages[number::3] for number in range(3)), *filler])
    entries = (one | {"content_languages": "vie"} if "cho-ca" in one["url"] else one for one in entries_of(root, CRAWL))
    write_index(root, CRAWL, in_files(entries))


def hold_rehearsal_models(hub, scratch):
    """Toys, under the names of the models that the manual uses."""
    scorer(scratch / "dclm.bin", ("hq", "cc")), identifier(scratch / "lid.bin")
    dclm = "openhermes_reddit_eli5_vs_rw_v2_bigram_200k_train.bin"
    hub.holds("mlfoundations/fasttext-oh-eli5", {dclm: (scratch / "dclm.bin").read_bytes()})
    hub.holds("cis-lmu/glotlid", {"model_v3.bin": (scratch / "lid.bin").read_bytes()})


def record(kind, block, url="https://site.example/", version="1.0", **fields):
    """One uncompressed WARC record."""
    named = {
        "WARC-Type": kind,
        "WARC-Target-URI": url,
        "WARC-Date": "2026-07-20T12:00:00Z",
        "WARC-Record-ID": "<urn:uuid:1>",
    }
    named |= {name.replace("_", "-"): value for name, value in fields.items()} | {"Content-Length": len(block)}
    head = "".join(f"{name}: {value}\r\n" for name, value in named.items())
    return f"WARC/{version}\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def response(body, headers="", status="200 OK", content_type="text/html", **fields):
    return record(
        "response", f"HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\n{headers}\r\n".encode() + body, **fields
    )


def by_record(*records):
    return b"".join(gzip.compress(one, mtime=0) for one in records)


def rows_in(folder, pattern="*.parquet"):
    return [row for path in sorted(folder.glob(pattern)) for row in pq.read_table(path).to_pylist()]


def wacz(members, method=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as package:
        for name, content in ({"datapackage.json": b'{"profile": "data-package"}'} | members).items():
            package.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def zero_column(path, name):
    """Zeroes some bytes in the middle of a column's data."""
    metadata, content = pq.read_metadata(path), bytearray(path.read_bytes())
    chunk = metadata.row_group(0).column(metadata.schema.names.index(name))
    start = chunk.data_page_offset + chunk.total_compressed_size // 3
    content[start : start + 24] = bytes(24)
    path.write_bytes(content)
