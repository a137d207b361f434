"""The whole visible document."""

from ccrawl_assets.extractors.markdown.render import render
from ccrawl_assets.extractors.page import Page

# Raise this with any change to the Markdown that `html/` or `markdown/` produce.
RENDERER_VERSION = "3"

name, version = "raw", RENDERER_VERSION


def extract(page: Page) -> str | None:
    return render(page.tree(), page.url, page.declared.base) or None
