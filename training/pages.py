"""Labelled pages in WCXB's layout."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.support.urls import host_of

FOLDS = 5
DATA = Path(__file__).with_name("data")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


class BlockLabel(NamedTuple):
    """A row of `blocks.tsv`. It knows a block by `block_keys`, and so holds none of the page's text."""

    kind: str
    headline: str
    kept: frozenset[str]


@dataclass(frozen=True)
class LabelledPage:
    collection: str
    name: str
    url: str
    body: bytes
    kind: str
    reference: str | None  # the main text; pages without it have snippets
    wanted: tuple[str, ...]
    unwanted: tuple[str, ...]
    title: str = ""
    author: str = ""
    published: str = ""
    label: str = ""  # good, or a kind of junk
    is_altered: bool = False
    blocks: BlockLabel | None = None

    @property
    def content_type(self) -> str:
        # The HTTP headers are lost, and many pages were saved as UTF-8 under their old declaration.
        is_utf8 = self.body.decode(errors="ignore").encode() == self.body
        return "text/html; charset=utf-8" if is_utf8 else "text/html"

    @property
    def address(self) -> str:
        """Unique, whatever the label says."""
        url = self.url.replace(" ", "%20") if self.url.startswith("http") else f"https://{self.name}.example/"
        return f"{url.partition('#')[0]}#{self.collection}-{self.name}"

    def page(self) -> Page:
        return Page.served(self.body, self.url, {"content-type": self.content_type})

    def fold(self, folds: int, salt: str = "") -> int:
        """All pages of a host are in one fold."""
        host = host_of(self.url).removeprefix("www.") or self.name
        return zlib.crc32(f"{host}{salt}".encode()) // 7 % folds


def read_pages(folders: Iterable[Path]) -> list[LabelledPage]:
    pages = []
    for folder in sorted(folders):
        for path in sorted(folder.glob("ground-truth/*.json")):
            label = json.loads(path.read_bytes())
            truth, kind = label["ground_truth"], (label.get("_internal") or {}).get("page_type", "article")
            blocks = block_labels().get(f"{folder.name}/{path.stem}")
            kind = blocks.kind if blocks else kind
            packed, plain = (folder / "html" / f"{path.stem}{suffix}" for suffix in (".html.gz", ".html"))
            pages.append(
                LabelledPage(
                    folder.name,
                    path.stem,
                    (label.get("url") or "").strip(),
                    gzip.decompress(packed.read_bytes()) if packed.exists() else plain.read_bytes(),
                    kind.get("primary", "article") if isinstance(kind, dict) else kind,
                    truth["main_content"] or "" if "main_content" in truth else None,
                    *(
                        tuple(" ".join(snippet.split()) for snippet in truth.get(side) or ())
                        for side in ("with", "without")
                    ),
                    *(str(truth.get(name) or "") for name in ("title", "author", "publish_date", "label")),
                    blocks=blocks,
                )
            )
    return pages


@cache
def block_labels() -> dict[str, BlockLabel]:
    rows = (line.split("\t") for line in (DATA / "blocks.tsv").read_text().splitlines())
    return {page: BlockLabel(kind, headline, frozenset(kept.split())) for page, kind, headline, kept in rows}


def block_keys(texts: Iterable[str]) -> list[str]:
    """A hash of each block's letters, and of how often they have come before."""
    seen, keys = Counter[str](), []
    for text in texts:
        seen[own := letters(text)] += 1
        keys.append(f"{zlib.crc32(f'{own} {seen[own]}'.encode()) >> 12:05x}")
    return keys


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def letters(text: str) -> str:
    return "".join(words(text))


def word_f1(text: str, reference: str) -> float:
    found, expected = Counter(words(text)), Counter(words(reference))
    return 2 * (found & expected).total() / (found.total() + expected.total()) if expected else float(not found)
