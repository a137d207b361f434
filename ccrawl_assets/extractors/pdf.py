"""A PDF's text layer as Markdown. Nothing is read from pictures."""

import re
from collections.abc import Iterable
from contextlib import closing

import pypdfium2
from liteparse import LiteParse, ParseError
from markdown_it import MarkdownIt

from ccrawl_assets.extractors import raw
from ccrawl_assets.extractors.metadata.days import day_in
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.text import Converted
from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.warc.payload import pdf_start

MAX_PAGES = 3000
END_MARK, END_BYTES = b"%%EOF", 4096
LEAST_PAGE_CHARS = 40  # a scanned page may bear a stamp or its number as text
LEAST_SHARE_OF_PAGES = 0.5
NEEDS_A_KEY = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
OPEN_SENTENCE = re.compile(r"[^\W\d_][,;-]?\Z")
# What programs write where the author gave no title.
NO_TITLE = re.compile(r"untitled.*|microsoft \w+ - .*|.*\.[a-z]{3,4}|(?:document|slide|title) ?\d*", re.I)

_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def read_pdf(body: bytes, url: str, is_truncated: bool = False) -> Converted:
    if (start := pdf_start(body)) is None:
        raise PageRefused("bad_pdf")
    facts, pages = _facts(body[start:], is_truncated), _pages(body[start:])
    if sum(len(page) >= LEAST_PAGE_CHARS for page in pages) < LEAST_SHARE_OF_PAGES * len(pages):
        raise PageRefused("scanned_pdf")
    # The library escapes little, so its Markdown is written again by the renderer of pages.
    html = _markdown.render(_joined(pages)).replace("<hr />", "")
    title = "" if NO_TITLE.fullmatch(facts["Title"]) else facts["Title"]
    published = day_in(facts["CreationDate"].removeprefix("D:"))
    return Converted(raw.extract(Page(html, url)) or "", title, published)


def _facts(body: bytes, is_truncated: bool) -> dict[str, str]:
    if is_truncated or END_MARK not in body.rstrip(b"\0 \r\n")[-END_BYTES:]:
        raise PageRefused("cut_off_pdf")
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        raise PageRefused("encrypted_pdf" if error.err_code in NEEDS_A_KEY else "bad_pdf") from error
    with closing(document):
        if len(document) > MAX_PAGES:
            raise PageRefused("too_large")
        return {name: " ".join(document.get_metadata_value(name).split()) for name in ("Title", "CreationDate")}


def _pages(body: bytes) -> list[str]:
    parser = LiteParse(ocr_enabled=False, output_format="markdown", image_mode="off", max_pages=MAX_PAGES, quiet=True)
    try:
        return [page.markdown.strip() for page in parser.parse(body).pages]
    except ParseError as error:
        raise PageRefused("bad_pdf") from error


def _joined(pages: Iterable[str]) -> str:
    """A sentence that runs on over the end of a page stays in its paragraph."""
    parts: list[str] = []
    for page in filter(None, pages):
        runs_on = parts and OPEN_SENTENCE.search(parts[-1][-2:]) and page[0].islower()
        parts += ["\n" if runs_on else "\n\n", page]
    return "".join(parts)
