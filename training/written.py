"""Model-written training data: whole pages that mark their own content, and the wordings of clutter."""

import json
import zlib
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets.text.language_codes import standard_code
from training.pages import DATA, LabelledPage, letters


class Wording(NamedTuple):
    """In `text`, a line is a paragraph, `# ` starts a heading, [this] is a link and {this} a button."""

    kind: str
    language: str
    text: str

    @property
    def is_content(self) -> bool:
        """Such a wording only sounds like clutter."""
        return self.kind == "content"

    def fold(self, folds: int) -> int:
        return zlib.crc32(self.text.encode()) % folds


@cache
def wordings() -> list[Wording]:
    rows = map(json.loads, (DATA / "wordings.jsonl").read_bytes().splitlines())
    return [Wording(row["kind"], standard_code(row["language"]), row["text"]) for row in rows]


@cache
def content_wordings() -> set[str]:
    return {letters(wording.text) for wording in wordings() if wording.is_content}


@cache
def pointer_openings() -> tuple[str, ...]:
    """Such as "read more:"."""
    openings = (wording.text.partition("[*]")[0].strip().lower() for wording in wordings() if wording.kind == "pointer")
    return tuple({opening for opening in openings if opening.endswith((":", "：", "|"))})


def written_pages() -> list[LabelledPage]:
    """`data-main` and `data-headline` mark the content, and `data-clutter` what is left out of it."""
    pages = []
    for number, row in enumerate(map(json.loads, (DATA / "pages.jsonl").read_bytes().splitlines())):
        document = LexborHTMLParser(row["html"])
        for node in document.css("[data-clutter]")[::-1]:
            node.decompose()
        marked = document.css("[data-main], [data-headline]")
        inner = {node.mem_id for outer in marked for node in outer.css("*") if node.mem_id != outer.mem_id}
        outermost = {node.mem_id: node for node in marked if node.mem_id not in inner}.values()
        reference = "\n".join(node.text(separator="\n") for node in outermost)
        title = "".join(node.text() for node in document.css("[data-headline]")[:1])
        url, body = f"https://written{number}.example/", row["html"].encode()
        pages.append(LabelledPage("written", str(number), url, body, row["kind"], reference, (), (), title))
    return pages
