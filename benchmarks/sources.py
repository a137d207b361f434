"""Labelled pages as two crawls of one shard."""

from pathlib import Path

from ccrawl_assets.demo.crawl import DEMO_CRAWL, SUFFIXES, DemoPage, shard_path, write_crawl
from training.pages import LabelledPage

SHARD_PAGES = 20_000


def write_sources(root: Path, pages: list[LabelledPage]) -> int:
    """`once` holds each page once, and `full` repeats them to a real shard's size. Returns how many times."""
    samples = [DemoPage(page.address, page.body, (("Content-Type", page.content_type),)) for page in pages]
    write_crawl(root / "once", DEMO_CRAWL, [samples])
    write_crawl(root / "full", DEMO_CRAWL, [[]])
    repeats = -(-SHARD_PAGES // len(pages))
    for path in (shard_path(DEMO_CRAWL, 0, kind) for kind in SUFFIXES):
        (root / "full" / path).write_bytes((root / "once" / path).read_bytes() * repeats)
    return repeats
