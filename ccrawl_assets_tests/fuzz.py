"""Feeds damaged pages to the compiled code. Memory errors show best in a build with AddressSanitizer.

python -m ccrawl_assets_tests.fuzz --seconds 600 [FOLDER ...]
"""

import argparse
import gzip
import random
import time
from pathlib import Path

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.demo.crawl import demo_pages
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.rows import Converter, Job
from ccrawl_assets.options import Options
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets_tests.extractors.test_properties import FRAGMENTS

OPTIONS = {"raw": {"signals": True, "mask_pii": True}, "sift": {"links": False}}
CONVERTERS = {
    name: Converter(Plan(Options.of(extractor=name, **options), EXPORT).chain) for name, options in OPTIONS.items()
}
PIECES = [fragment.encode(errors="replace") for fragment in FRAGMENTS]
SLICE_BYTES = 12_000


def damaged(pages, chance):
    def piece(longest):
        page = chance.choice(pages)
        start = chance.randrange(len(page))
        return page[start : start + chance.randrange(longest)]

    content = bytearray(piece(SLICE_BYTES) + piece(SLICE_BYTES))
    for _ in range(chance.randrange(30)):
        at, repeats = chance.randrange(len(content) + 1), chance.choice([1] * 20 + [400])
        inserted = chance.choice([chance.choice(PIECES), piece(80), chance.randbytes(2), b""])
        content[at : at + chance.randrange(20)] = inserted * repeats
    return bytes(content)


def fuzz(pages, seconds, seed):
    """Returns how many inputs were tried. One that raises is left in `finding.html`."""
    chance, deadline, count = random.Random(seed), time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        body, count = damaged(pages, chance), count + 1
        Path("finding.html").write_bytes(body)  # first, since a crash leaves no chance
        capture = Capture("https://a.example/b/c", body, {"content-type": "text/html; charset=utf-8"})
        for name, convert in CONVERTERS.items():
            result = convert([Job(capture, name)])[0].result
            assert not isinstance(result, NoRow) or result.reason in ("empty", "not_html"), result
    Path("finding.html").unlink()
    return count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="more pages, as *.html or *.html.gz")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    files = [path for folder in args.folders for path in sorted(folder.rglob("*.html*"))]
    more = [gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in files]
    pages = [page.body for page in demo_pages()] + more
    print(f"{fuzz(list(filter(None, pages)), args.seconds, args.seed):,} inputs, no finding.")
