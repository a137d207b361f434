"""A page's headline, date, author, canonical address and description. None of them is ever guessed."""

import re
from html import unescape
from typing import NamedTuple
from urllib.parse import urljoin

from ccrawl_assets.extractors.metadata.authors import author_of
from ccrawl_assets.extractors.metadata.dates import published_on
from ccrawl_assets.extractors.metadata.linked_data import LinkedData
from ccrawl_assets.extractors.native.memory import collapse
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift import sifted
from ccrawl_assets.extractors.sift.selection import Selection
from ccrawl_assets.support.urls import host_of

MAX_CHARS = 2000
DESCRIPTIONS = ("description", "og:description", "twitter:description", "dc.description", "dcterms.description")
BELOW_A_FOLDER = re.compile(r"(?!index\.|amp\b|[?#]|$)")


class PageMetadata(NamedTuple):
    headline: str | None
    published: str | None
    author: str | None
    canonical_url: str | None
    description: str | None


def metadata_of(page: Page, selection: Selection | None = None) -> PageMetadata:
    selection = selection or page.once(sifted).selection
    named, linked = page.declared.first, LinkedData(page.declared.linked_data)
    description = next(filter(None, map(named.get, DESCRIPTIONS)), "") or linked.text("description")
    return PageMetadata(
        headline=_line(selection.headline or linked.text("headline")),
        published=published_on(page, linked, selection),
        author=_line(author_of(page, linked, selection)),
        canonical_url=_canonical(page),
        description=_line(unescape(description[:MAX_CHARS])),
    )


def _line(text: str) -> str | None:
    return collapse(text[:MAX_CHARS]).strip() or None


def _may_name(page: Page, address: str) -> bool:
    """Many sites give their front page, or a section's, as the `og:url` of every page."""
    own, named = (url.strip().partition("//")[2].removeprefix("www.") for url in (page.url, address))
    folder = named.rstrip("/") + "/"
    return bool(named) and not (own.startswith(folder) and BELOW_A_FOLDER.match(own, len(folder)))


def _canonical(page: Page) -> str | None:
    shared = page.declared.first.get("og:url", "")
    for reference in filter(None, (page.declared.first.get("canonical"), shared if _may_name(page, shared) else "")):
        address = reference.strip()
        try:
            if not address.startswith(("https://", "http://")):
                address = urljoin(urljoin(page.url, page.declared.base), address)
        except ValueError:
            continue
        is_clean = address.isprintable() and len(address) <= MAX_CHARS
        if is_clean and address.lower().startswith(("https://", "http://")) and host_of(address):
            return address.replace(" ", "%20")
    return None
