"""What refine's quality rules keep of labelled articles and documentation, and remove of generated junk.

python -m benchmarks.rules PAGES...
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import ccrawl_assets
from ccrawl_assets.steps.language import identify
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.steps.signals import signals
from ccrawl_assets.text.scan import Scan
from ccrawl_assets_tests.refine.junk import KINDS, Material
from training.pages import read_pages, words

FEWEST_WORDS = 150
JUNK_OF_A_KIND = 300


class Text(NamedTuple):
    url: str
    markdown: str
    language: str


def good_texts(folders):
    """As `sift` extracts them. trafilatura's set, whose kind is `mixed`, is nearly all articles."""
    for page in read_pages(folders):
        if page.kind in ("article", "documentation", "mixed"):
            document = ccrawl_assets.extract(page.page().html, url=page.address)
            if document and len(words(document.markdown if page.reference is None else page.reference)) >= FEWEST_WORDS:
                yield Text(page.address, document.markdown, document.columns["language"])


def kept_shares(texts):
    """How many were kept, and of how many: in all, by language, and with code or tables."""
    judge, scan, groups = Judge(Rules.read()), Scan(), defaultdict(list)
    for text in texts:
        scan.read(text.markdown.encode())
        found = signals(text.markdown)
        names = [
            "all",
            text.language,
            *["code"] * bool(found["code_block_count"]),
            *["tables"] * bool(found["table_count"]),
        ]
        for name in names:
            groups[name].append(judge.judge(judge.measure(scan, text.language), text.language)[0])
    return {name: (sum(kept), len(kept)) for name, kept in groups.items()}


def removed_shares(sources, count=JUNK_OF_A_KIND):
    judge, scan, shares = Judge(Rules.read()), Scan(), {}
    materials = (Material(text, seed) for seed, text in enumerate(sources))
    usable = [material for material in materials if len(material.sentences) >= 8 and len(material.terms) >= 40]
    for name, make in KINDS.items():
        removed = 0
        for number in range(count):
            junk = make(usable[number * 7919 % len(usable)])
            scan.read(junk.encode())
            removed += not judge.judge(judge.measure(scan, language := identify(junk)[0]), language)[0]
        shares[name] = removed / count
    return shares


if __name__ == "__main__":
    texts = list(good_texts(map(Path, sys.argv[1:])))
    for name, (kept, count) in sorted(kept_shares(texts).items(), key=lambda entry: -entry[1][1]):
        print(f"kept {name}: {kept} of {count}, {kept / count:.1%}")
    for name, share in removed_shares(text.markdown for text in texts).items():
        print(f"removed {name}: {share:.1%}")
