"""Leaves out link targets or images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import REWRITE, Choices, InputFile, Step
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.text.markup import without_markup
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.scan import Scan

# The quality rules tell a list of links by these measures, which cannot be taken once the targets are gone.
LINK_MEASURES = {
    "link_share": Column("former_link_share", "float64", "Share of the words that stood in links", True),
    "teaser_share": Column("former_teaser_share", "float64", "Share of the words in teasers between links", True),
}
UNREWRITTEN = "_unrewritten"  # a note: the text before its links were left out or its addresses masked
LINK_SHARES = ("former_link_share", "link_text_share")  # an export of version 0.2 has the second, with --signals


@dataclass(frozen=True)
class Markup(Step):
    links: bool = option(True, "keep link targets")
    images: bool = option(True, "keep images")

    is_judged: bool = False  # by the quality rules already, so that no later refine needs to know of the links

    name, rewrites, is_stored, since = REWRITE, True, False, 2
    columns = tuple(LINK_MEASURES.values())
    reads = ("extractor", *(column.name for column in columns))

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        return [replace(step, is_judged=choices.options.get("quality", False)) for step in super().of(choices)]

    def added(self) -> tuple[Column, ...]:
        return () if self.links or self.is_judged else self.columns

    def sentence(self, files: Sequence[InputFile] = ()) -> str:
        steps = {"Keep the text of links without their targets.": self.links, "Leave out images.": self.images}
        return " ".join(step for step, is_kept in steps.items() if not is_kept)

    def measure(self, document: Document) -> None:
        columns, text = document.columns, document.markdown
        for name, value in link_measures(text).items() if self.added() else ():
            columns[name] = value if columns.get(name) is None else max(value or 0, columns[name])
        columns.setdefault(UNREWRITTEN, text)
        if not str(columns.get("extractor")).startswith("wet@"):  # that is no Markdown, whatever it looks like
            document.markdown = without_markup(text, self.links, self.images)


def link_measures(markdown: str) -> dict[str, Any]:
    scan = Scan()
    scan.read(markdown.encode())
    measures = Meter().measure(scan)
    return {column.name: measures[name] for name, column in LINK_MEASURES.items()}
