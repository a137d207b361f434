"""The extractors that a run can have. A built-in one is a module of this package, imported only when it is used."""

from importlib import import_module
from typing import NamedTuple, cast

from ccrawl_assets.document import Extractor
from ccrawl_assets.engine.plugins import Plugin
from ccrawl_assets.support.errors import UsageError


class Engine(NamedTuple):
    """What a run knows of an extractor without holding it."""

    name: str
    description: str
    source_kind: str = "warc"
    version: str | None = None  # None for a built-in one, whose module knows it

    @classmethod
    def of(cls, plugin: Plugin) -> "Engine":
        if plugin.name.lower() in ENGINES:
            raise UsageError(f"A built-in extractor is named {plugin.name!r}. Give yours another `name`.")
        return cls(plugin.name, plugin.description, version=plugin.version)

    def stamp(self, crawl: str) -> str:
        """The value of the `extractor` column."""
        return f"{self.name}@{self.version or built_in(self.name).version or crawl or 'unknown'}"


ENGINES = {
    engine.name: engine
    for engine in (
        Engine("sift", "Main content, chosen block by block by a small learned model."),
        Engine("h2m", "Main content, found by trafilatura in recall mode."),
        Engine("readability", "The article, found by readability-lxml."),
        Engine("raw", "The whole visible document."),
        Engine("wet", "The plain text of WET files, unchanged.", source_kind="wet"),
    )
}
DEFAULT_EXTRACTOR = "sift"


def built_in(name: str) -> Extractor:
    return cast(Extractor, import_module(f"{__package__}.{name}"))


def source_kind_of(name: str) -> str:
    return ENGINES[name].source_kind if name in ENGINES else "warc"
