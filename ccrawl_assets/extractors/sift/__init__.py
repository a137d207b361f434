"""Main content: the page is cut into blocks, a small learned model scores them, and what is kept is rendered."""

from collections.abc import Collection
from typing import NamedTuple

from ccrawl_assets.extractors.html.node import Tree
from ccrawl_assets.extractors.markdown.render import render
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.raw import RENDERER_VERSION
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.model import Model, shipped_digest, shipped_model
from ccrawl_assets.extractors.sift.selection import Selection

# Raise this with any change to the blocks, the features or the selection.
ENGINE_VERSION = "3"

name, version = "sift", f"{ENGINE_VERSION}.{shipped_digest()}+r{RENDERER_VERSION}"


class Sifted(NamedTuple):
    tree: Tree
    selection: Selection


def sifted(page: Page, model: Model | None = None, without: Collection[str] = ()) -> Sifted:
    """`without` names rules to leave out, which shows what each is worth."""
    tree = page.tree()
    return Sifted(tree, Selection(*(model or shipped_model()).scored(Layout(tree, page.declared)), without))


def markdown_of(page: Page, main: Sifted) -> str | None:
    return render(main.tree, page.url, page.declared.base) or None


def extract(page: Page) -> str | None:
    return markdown_of(page, page.once(sifted))
