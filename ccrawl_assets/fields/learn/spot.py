"""A place in a page that may hold a field's value, and what names it there."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ccrawl_assets.fields.learn.sample import TextNode

EXAMPLE, STRUCTURED_DATA, LABEL, GUESS = "example", "structured data", "label", "guess"


class Name(NamedTuple):
    text: str
    weight: float  # how surely such a name describes the value
    kind: str  # as a user would call it, such as "label" or "class name"

    @property
    def source(self) -> str:
        return LABEL if self.kind == "label" else STRUCTURED_DATA if self.kind.endswith("property") else GUESS


@dataclass(eq=False, slots=True)
class Spot:
    values: tuple[str, ...]  # the first, and those of the same markup that follow it
    place: str  # its markup, by which it is known on other pages
    names: list[Name]
    texts: tuple[TextNode, ...] = ()  # none for what a page declares and does not show
    label: Name | None = None
    is_struck: bool = False
    fixity: float = 0.0  # the share of the other pages that have the same value there
    headline: float = 0.0  # how much it looks like the name of what the page is about
    in_title: bool = False
    columns: list[tuple[str, ...]] = field(default_factory=list)
