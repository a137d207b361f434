"""The share of visible words that survive `raw`, and how its time grows."""

import sys
import time
from collections import Counter
from pathlib import Path

from ccrawl_assets import to_markdown
from ccrawl_assets_tests.extractors.reading import GFM, visible_words
from training.pages import read_pages, words

SHAPES = {
    "paragraphs": (1000, lambda n: "<p>Some <b>words</b> and <a href='/x'>a link</a>.</p>" * n),
    "one paragraph": (5000, lambda n: "a *b* <i>c</i> [d] $ \\( " * n),
    "depth of div": (2000, lambda n: "<div>a" * n),
    "depth of lists": (2000, lambda n: "<ul><li>a" * n),
    "depth of tables": (2000, lambda n: "<table><tr><td>a" * n),
    "table width": (1000, lambda n: "<table><tr>" + "<th>h" * n + "<tr><td>a<td>b" * n),
    "colspan and rowspan": (1000, lambda n: "<table>" + "<tr><th colspan=99999 rowspan=99999>a<td>b" * n),
    "lines of code": (1000, lambda n: "<pre>" + "<span class=line><span>a</span></span>\n" * n),
}

for name, (size, make) in SHAPES.items():
    seconds = []
    for html in (make(size), make(10 * size)):
        started = time.process_time()
        to_markdown(html, "https://a.example/", "raw")
        seconds.append(time.process_time() - started)
    print(f"{name}: {seconds[0] * 1000:.0f} ms, and {seconds[1] / seconds[0]:.1f} times that at ten times the size")

kept = total = 0
for labelled in read_pages(map(Path, sys.argv[1:])):
    html = labelled.page().html
    seen, found = (
        Counter(words(" ".join(visible_words(page))))
        for page in (html, GFM.render(to_markdown(html, labelled.url, "raw")))
    )
    kept, total = kept + (seen & found).total(), total + seen.total()
print(f"{kept:,} of {total:,} visible words kept: {kept / max(total, 1):.3%}")
