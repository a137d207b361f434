"""The extractor contract and the engines that meet it. An engine is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from ccrawl_assets.errors import UsageError

if TYPE_CHECKING:
    from ccrawl_assets.extract.page import Page, Style


class Extractor(Protocol):
    """A module of this package, named as in ENGINES."""

    def version(self, crawl: str) -> str:
        """Changes whenever the output can."""

    def extract(self, page: "Page", style: "Style") -> str | None:
        """Markdown, or None for a page without content. Raises on failure and does no I/O."""


class Engine(NamedTuple):
    source_kind: str
    description: str


ENGINES = {
    "sift": Engine("warc", "main content, chosen block by block by a small learned model"),
    "h2m": Engine("warc", "main content, found by trafilatura in recall mode"),
    "readability": Engine("warc", "the article, found by readability-lxml"),
    "raw": Engine("warc", "the whole visible document"),
    "wet": Engine("wet", "Common Crawl's own plain text"),
}
DEFAULT_EXTRACTOR = "sift"


def extractor(name: str) -> Extractor:
    if name not in ENGINES:
        raise UsageError(f"There is no extractor {name!r}. Choose from {', '.join(ENGINES)}.")
    return cast(Extractor, import_module(f"ccrawl_assets.extract.{name}"))


def html_extractor(name: str) -> Extractor:
    if name in ENGINES and ENGINES[name].source_kind != "warc":
        raise UsageError(f"Extractor {name!r} passes on the text of WET files and cannot read HTML. Choose another.")
    return extractor(name)


def stamp(name: str, crawl: str) -> str:
    """The value of the `extractor` column."""
    return f"{name}@{extractor(name).version(crawl)}"
