"""Word F1 for each host, without and with `--strip-site-lines`.

python -m benchmarks.site_lines PAGES
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import ccrawl_assets
from benchmarks.measure import COMMAND, measure
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.text.plain import plain_text
from ccrawl_assets_tests.refine.corpus import write
from ccrawl_assets_tests.samples import rows_in
from training.pages import read_pages, word_f1

pages, scores = read_pages([Path(sys.argv[1])]), defaultdict(list)
before = {page.address: ccrawl_assets.to_markdown(page.page().html, page.address) for page in pages}
with tempfile.TemporaryDirectory() as scratch:
    path = write(Path(scratch, "in/a.parquet"), ({"url": url, "markdown": text} for url, text in before.items()))
    flags = ["--out", f"{scratch}/out", "--strip-site-lines", "--quality=false", "--dedup", "none"]
    measure([*COMMAND, "refine", path, *flags], Path(scratch, "home"))
    after = {row["url"]: row["markdown"] for row in rows_in(Path(scratch), "out/data/*/*")}
for page in pages:
    pair = [word_f1(plain_text(texts.get(page.address, "")), page.reference) for texts in (before, after)]
    for name in (host_of(page.address), "all"):
        scores[name].append(pair)
for name, pairs in sorted(scores.items()):
    print(name, len(pairs), *(f"{fmean(side):.4f}" for side in zip(*pairs, strict=True)))
