"""Main content: the page is cut into blocks, a small learned model scores them, and what is kept is rendered."""

from ccrawl_assets.extract.html.tree import parse
from ccrawl_assets.extract.markdown.render import render
from ccrawl_assets.extract.page import Page, Style
from ccrawl_assets.extract.raw import RENDERER_VERSION
from ccrawl_assets.extract.sift.layout import Layout
from ccrawl_assets.extract.sift.model import Model, shipped_digest, shipped_model
from ccrawl_assets.extract.sift.selection import prune

# Raise this with any change to the blocks, the features or the selection.
ENGINE_VERSION = "1"


def version(crawl: str) -> str:
    return f"{ENGINE_VERSION}.{shipped_digest()}+r{RENDERER_VERSION}"


def extract(page: Page, style: Style, model: Model | None = None) -> str | None:
    root = parse(page.slimmed)
    if not root.chars:
        return None
    layout = Layout(root, page)
    prune(layout, (model or shipped_model()).scores(layout))
    return render(root, page.url, page.slimmed.base, style.links, style.images) or None
