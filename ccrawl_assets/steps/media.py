"""Which kinds of record become rows, and how those that are no HTML are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ccrawl_assets.engine.step import InputFile, Step
from ccrawl_assets.support.declare import Column, Use, option
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.warc.capture import MARKDOWN, MEDIA, PDF, Capture

if TYPE_CHECKING:
    from ccrawl_assets.extractors.text import Converted

DESCRIPTIONS = {"html": "HTML pages", "pdf": "the text layer of PDFs", "text": "plain text and Markdown files"}


@dataclass(frozen=True)
class Media(Step):
    media: str = option(
        "html",
        "kinds of record to convert: a comma list of html, pdf and text",
        Use.EXPORT | Use.CONVERT,
        repeatable=True,
    )

    columns = (Column("media_type", "string", "text/html, application/pdf, text/plain or text/markdown"),)
    method, since = "1", 4

    def settings(self) -> dict[str, Any]:
        return {"media": ",".join(kinds_in(self.media))}

    def added(self) -> tuple[Column, ...]:
        return self.columns if self.chosen() else ()

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        return f"Convert {', and '.join(map(DESCRIPTIONS.__getitem__, kinds_in(self.media)))}."


def kinds_in(typed: str) -> list[str]:
    named = set(typed.lower().replace(",", " ").split())
    if not named or named - DESCRIPTIONS.keys():
        raise UsageError(f"--media is {typed!r}, but takes html, pdf and text, or several with commas between them.")
    return [kind for kind in DESCRIPTIONS if kind in named]


def types_in(typed: str) -> frozenset[str]:
    return frozenset(media_type for media_type, kind in MEDIA.items() if kind in kinds_in(typed))


def converted(capture: Capture, body: bytes) -> "Converted":
    """The libraries are imported by the first file that needs them."""
    if capture.media_type == PDF:
        from ccrawl_assets.extractors.pdf import read_pdf

        return read_pdf(body, capture.url, bool(capture.columns.get("truncated")))
    from ccrawl_assets.extractors.text import decoded, read_markdown, read_text

    text = decoded(body, capture.headers.get("content-type", ""), capture.url)
    return read_markdown(text) if capture.media_type == MARKDOWN else read_text(text)
