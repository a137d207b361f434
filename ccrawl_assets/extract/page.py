"""What an extractor is given."""

import html
from dataclasses import dataclass
from functools import cached_property

from w3lib.encoding import html_to_unicode

from ccrawl_assets.extract.html.node import collapse
from ccrawl_assets.extract.html.slim import Slimmed, slim

MAX_TITLE_CHARS = 1000


def decode(body: bytes, content_type: str) -> str:
    return html_to_unicode(content_type, body)[1]


@dataclass(frozen=True)
class Style:
    """What the Markdown keeps besides text."""

    links: bool = True
    images: bool = True


@dataclass
class Page:
    """A decoded document: HTML, or the plain text of a WET record."""

    text: str
    url: str

    @cached_property
    def slimmed(self) -> Slimmed:
        """The HTML without what no reader sees. Raises PageRefused past the nesting limit."""
        return slim(self.text)

    @property
    def title(self) -> str:
        return collapse(html.unescape(self.slimmed.title[:MAX_TITLE_CHARS])).strip()
