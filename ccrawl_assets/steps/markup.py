"""Leaves out link targets or images."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ccrawl_assets.document import Document
from ccrawl_assets.steps.base import BuiltInStage, Phase
from ccrawl_assets.steps.signals import WITH_LINKS
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.text.markup import without_markup
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.scan import Scan

# The quality rules tell a list of links by these measures, which cannot be taken once the targets are gone.
LINK_MEASURES = {
    "link_share": Column("former_link_share", "float64", "Share of the words that stood in links", True),
    "teaser_share": Column("former_teaser_share", "float64", "Share of the words in teasers between links", True),
}
LINK_SHARES = ("former_link_share", "link_text_share")  # an export of version 0.2 has the second, with --signals


@dataclass(frozen=True)
class Markup(BuiltInStage):
    links: bool = option(True, "keep link targets")
    images: bool = option(True, "keep images")

    phase, columns = Phase.MARKUP, tuple(LINK_MEASURES.values())

    @classmethod
    def columns_with(cls, settings: Mapping[str, Any]) -> tuple[Column, ...]:
        return cls.columns if "links" in settings else ()

    def sentence(self) -> str:
        steps = {"Keep the text of links without their targets.": self.links, "Leave out images.": self.images}
        return " ".join(step for step, is_kept in steps.items() if not is_kept)

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            if not self.links:
                document.columns |= link_measures(document.markdown) | {WITH_LINKS: document.markdown}
            document.markdown = self.rewritten(document.markdown, document.columns["extractor"])

    def rewritten(self, markdown: str, extractor: str) -> str:
        """The text of a WET file is no Markdown, whatever it looks like."""
        return markdown if extractor.startswith("wet@") else without_markup(markdown, self.links, self.images)


def link_measures(markdown: str) -> dict[str, Any]:
    scan = Scan()
    scan.read(markdown.encode())
    measures = Meter().measure(scan)
    return {column.name: measures[name] for name, column in LINK_MEASURES.items()}
