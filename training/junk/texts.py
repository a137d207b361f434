"""Labelled texts: public pages and excerpts, and pages that a model wrote. rubric.md says what the labels mean."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import ccrawl_assets
from ccrawl_assets.document import Document
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.text.language_codes import standard_code
from training.pages import LabelledPage, read_pages

HERE = Path(__file__).parent
FOLDS = 5
GOOD, UNSURE, ADULT = "good", "unsure", "adult"


@dataclass(frozen=True)
class Text:
    source: str
    name: str
    document: Document
    label: str
    group: str  # its host, or else its id: a group is never split between training and scoring
    page: LabelledPage | None = None
    second_label: str = ""  # a model's, where `label` is people's

    @property
    def language(self) -> str:
        return self.document.columns.get("language", "")

    @property
    def fold(self) -> int:
        return zlib.crc32(self.group.encode()) // 7 % FOLDS


def read_texts(data: Path) -> list[Text]:
    """`data` holds the folders `pages` and `unselected`."""
    labels = dict(line.split() for line in (HERE / "labels.tsv").read_text().splitlines())
    return [
        *_excerpts("people", data / "unselected/excerpts/labelled.jsonl.gz", labels),
        *_excerpts("languages", data / "unselected/excerpts/languages.jsonl.gz", labels),
        *pages("crawl", [data / "unselected/crawl"], labels),
        *pages("pages", list(data.glob("pages/*")), labels),
        *written(HERE / "written.jsonl"),
    ]


def pages(source: str, folders: list[Path], labels: dict[str, str]) -> Iterator[Text]:
    """As an export gives them. A page without content is an empty text."""
    for page in read_pages(folders):
        url, name = page.address.partition("#")[0], f"{page.collection}/{page.name}"
        document = ccrawl_assets.extract(page.page().html, url) or Document(url, "")
        yield Text(
            source, name, document, page.label or labels.get(name, UNSURE), host_of(url).removeprefix("www."), page
        )


def written(path: Path) -> Iterator[Text]:
    for row in map(json.loads, path.read_bytes().splitlines()):
        document = Document(row["url"], row["markdown"], {"language": row["language"]})
        yield Text("written", row["url"], document, row["label"], row["url"])


def _excerpts(source: str, path: Path, labels: dict[str, str]) -> Iterator[Text]:
    for row in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if label := labels.get(name := row["id"]):
            columns = {"language": standard_code(row["language"]), "language_and_script": row["language"]}
            first = label if "unnatural" not in row else "unnatural" if row["unnatural"] else GOOD
            yield Text(source, name, Document("", row["text"], columns), first, name, second_label=label)
