"""The public types: what extractors and stages are given, and what they must be."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from ccrawl_assets.extractors.page import Page

MAX_REASON_CHARS = 100


@dataclass(slots=True)  # so that setting a mistyped attribute raises
class Document:
    """A page's Markdown, and the other values of its row by column name."""

    url: str
    markdown: str
    columns: dict[str, Any] = field(default_factory=dict)
    drop_reason: str | None = None

    def drop(self, reason: str) -> None:
        """Leaves the document out of the corpus and of later stages. It is counted under `reason`."""
        if not (isinstance(reason, str) and reason.isprintable() and 0 < len(reason) <= MAX_REASON_CHARS):
            raise ValueError(f"a reason is one line of up to {MAX_REASON_CHARS} characters, not {reason!r:.200}")
        self.drop_reason = self.drop_reason or str(reason)


class Extractor(Protocol):
    """Turns a page into Markdown. The first line of its docstring goes on the dataset card."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever the output can."""

    def extract(self, page: "Page", /) -> str | None:
        """None for a page without content."""


class Stage(Protocol):
    """Changes, measures or drops documents. The first line of its docstring goes on the dataset card.

    It may also have `columns`, a mapping from the names of the columns that it adds to their pyarrow types.
    """

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str:
        """Changes whenever the output can."""

    def apply(self, documents: list[Document], /) -> None:
        """Works on a batch in place."""
