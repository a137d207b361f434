"""Plain text as Markdown that renders as that text. A file that is Markdown already passes through."""

import re
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from w3lib.encoding import html_encoding, to_unicode

from ccrawl_assets.extractors.markdown.escape import escaped_paragraph
from ccrawl_assets.extractors.markdown.fences import fenced
from ccrawl_assets.support.errors import PageRefused

BLANK_LINES = re.compile(r"\n\n+")
CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x01-\x08\x0e-\x1f\x7f-\x9f]")  # with a terminal's colours
COLUMN_GAP = re.compile(r"[^\s.!?:] {3,}+\S")
OPENING_HEADING = re.compile(r"^(?:# +(.{1,300})|(.{1,300})\n={3,})$", re.M)
OPENING_CHARS = 2000  # after front matter or a logo


class Converted(NamedTuple):
    """What a file that is no HTML gives."""

    markdown: str
    title: str = ""
    published: str | None = None


def decoded(body: bytes, content_type: str, url: str) -> str:
    """As a page is, but a tag that the text mentions declares nothing."""
    encoding = html_encoding(content_type, body.replace(b"<", b" "), url=url or None)
    return to_unicode(body, encoding).removeprefix("\ufeff")


def read_markdown(text: str) -> Converted:
    markdown = _lines_of(text)
    heading = OPENING_HEADING.search(markdown[:OPENING_CHARS].partition("```")[0])
    return Converted(markdown, (heading[1] or heading[2]).strip() if heading else "")


def read_text(text: str) -> Converted:
    """Lines stay lines. Paragraphs whose white space means something, as in a table or a program, become code."""
    blocks = []
    for is_laid_out, paragraphs in groupby(
        BLANK_LINES.split(_without_blank_ends(_lines_of(text).expandtabs())), _is_laid_out
    ):
        if is_laid_out:
            blocks.append(fenced(dedent("\n\n".join(paragraphs))))
        else:
            blocks += [escaped_paragraph(_collapsed(paragraph)) for paragraph in paragraphs]
    return Converted("\n\n".join(filter(None, blocks)))


def _without_blank_ends(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def _collapsed(paragraph: str) -> str:
    return "\n".join(" ".join(line.split()) for line in paragraph.strip().split("\n"))


def _lines_of(text: str) -> str:
    if "\0" in text:
        raise PageRefused("not_text")
    return CONTROLS.sub("", "\n".join(text.splitlines())).strip("\n")


def _is_laid_out(paragraph: str) -> bool:
    """Prose may indent its first line, or all the others."""
    lines = paragraph.split("\n")
    indents = {len(line) - len(line.lstrip()) for line in lines[1:]}
    return len(indents) > 1 or sum(bool(COLUMN_GAP.search(line)) for line in lines) > len(lines) // 2 > 0
