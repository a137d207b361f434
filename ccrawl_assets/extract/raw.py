"""The whole visible document."""

from ccrawl_assets.extract.html.tree import parse
from ccrawl_assets.extract.markdown.render import render
from ccrawl_assets.extract.page import Page, Style

# Raise this with any change to the Markdown that `html/` or `markdown/` produce.
RENDERER_VERSION = "1"


def version(crawl: str) -> str:
    return RENDERER_VERSION


def extract(page: Page, style: Style) -> str | None:
    root, base = parse(page.markup)
    return render(root, page.url, base, style.links, style.images) or None
