"""Common Crawl's own text, unchanged."""

from ccrawl_assets.extract.page import Page, Style


def version(crawl: str) -> str:
    return crawl or "unknown"


def extract(page: Page, style: Style) -> str | None:
    return page.text.strip() or None
