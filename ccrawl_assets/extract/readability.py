"""readability-lxml finds the article, and our renderer writes it."""

import logging
from importlib.metadata import version as installed_version

from readability import Document

from ccrawl_assets.extract import raw
from ccrawl_assets.extract.page import Page, Style

# It logs a traceback for each page that it also raises on.
logging.getLogger("readability").setLevel(logging.CRITICAL)


def version(crawl: str) -> str:
    return f"{installed_version('readability-lxml')}+r{raw.RENDERER_VERSION}"


def extract(page: Page, style: Style) -> str | None:
    markup = page.lxml_markup
    if not markup.strip():
        return None
    # Given the address, it makes links absolute while <base> is still there.
    article = Document(markup, url=page.url or None, handle_failures="ignore").summary(html_partial=True)
    return raw.extract(Page(article, page.url), style)
