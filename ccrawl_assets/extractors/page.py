"""What an extractor is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from ccrawl_assets.extractors.html.node import collapse
from ccrawl_assets.extractors.html.slim import Slimmed, slim

MAX_TITLE_CHARS = 1000


def decode(body: bytes, content_type: str) -> str:
    return html_to_unicode(content_type, body)[1]


class Style(NamedTuple):
    """What the Markdown keeps besides text."""

    links: bool = True
    images: bool = True


@dataclass(frozen=True)
class Page:
    """A page as an extractor gets it: decoded, and with its address after any redirects."""

    html: str  # for the `wet` extractor, the record's plain text
    url: str = ""
    style: Style = field(default_factory=Style)
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def slimmed(self) -> Slimmed:
        """The HTML without what no reader sees. Raises PageRefused past the nesting limit."""
        return slim(self.html)

    @property
    def title(self) -> str:
        return collapse(unescape(self.slimmed.title[:MAX_TITLE_CHARS])).strip()
