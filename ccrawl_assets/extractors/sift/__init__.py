"""Main content: the page is cut into blocks, a small learned model scores them, and what is kept is rendered."""

from ccrawl_assets.extractors.html.tree import parse
from ccrawl_assets.extractors.markdown.render import render
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.raw import RENDERER_VERSION
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.model import Model, shipped_digest, shipped_model
from ccrawl_assets.extractors.sift.selection import prune

# Raise this with any change to the blocks, the features or the selection.
ENGINE_VERSION = "1"

name, version = "sift", f"{ENGINE_VERSION}.{shipped_digest()}+r{RENDERER_VERSION}"


def extract(page: Page, model: Model | None = None) -> str | None:
    root = parse(page.slimmed)
    if not root.chars:
        return None
    layout = Layout(root, page)
    prune(layout, (model or shipped_model()).scores(layout))
    return render(root, page.url, page.slimmed.base, *page.style) or None
