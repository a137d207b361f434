"""The whole visible document."""

from ccrawl_assets.extract.html.tree import parse
from ccrawl_assets.extract.markdown.render import render
from ccrawl_assets.extract.page import Page, Style

# Raise this with any change to the Markdown that `html/` or `markdown/` produce.
RENDERER_VERSION = "1"


def version(crawl: str) -> str:
    return RENDERER_VERSION


def extract(page: Page, style: Style) -> str | None:
    return render(parse(page.slimmed), page.url, page.slimmed.base, style.links, style.images) or None
