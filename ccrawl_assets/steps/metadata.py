"""The headline, date, author, canonical address and description of a page."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Step
from ccrawl_assets.support.declare import Column

if TYPE_CHECKING:
    from ccrawl_assets.extractors.page import Page


@dataclass(frozen=True)
class Metadata(Step):
    columns = (
        Column("headline", "string", "The page's own heading, without the site's name", nullable=True),
        Column("published", "string", "Day of first publication, YYYY-MM-DD", nullable=True),
        Column("author", "string", "Names, joined by commas", nullable=True),
        Column("canonical_url", "string", "The absolute address that the page gives as its own", nullable=True),
        Column("description", "string", "The page's own summary", nullable=True),
    )
    always_runs, since = True, 1
    summary = "Read the headline, date, author, canonical address and description."

    def study(self, page: "Page") -> None:
        page.once(_library().sifted)

    def read(self, page: "Page", document: Document) -> None:
        if not document.drop_reason:
            document.columns |= _library().metadata_of(page)._asdict()


@cache
def _library() -> Any:
    """Too slow to import for `--help`."""
    return import_module("ccrawl_assets.extractors.metadata")
