"""The text of a WET record, unchanged."""

from ccrawl_assets.extractors.page import Page

name, version = "wet", ""  # whoever made the crawl extracted the text, so the crawl's id stands for the version


def extract(page: Page) -> str | None:
    return page.html.strip() or None
