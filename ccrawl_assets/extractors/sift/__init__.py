"""Main content: the page is cut into blocks, a small learned model scores them, and what is kept is rendered."""

from ccrawl_assets.extractors.markdown.render import render
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.raw import RENDERER_VERSION
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.model import Model, shipped_digest, shipped_model
from ccrawl_assets.extractors.sift.selection import prune

# Raise this with any change to the blocks, the features or the selection.
ENGINE_VERSION = "2"

name, version = "sift", f"{ENGINE_VERSION}.{shipped_digest()}+r{RENDERER_VERSION}"


def extract(page: Page, model: Model | None = None) -> str | None:
    tree = page.tree()
    prune((model or shipped_model()).scored(Layout(tree, page.declared)))
    return render(tree, page.url, page.declared.base, *page.style) or None
