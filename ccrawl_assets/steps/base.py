"""What a built-in stage declares: its options, its columns, its sentence on the card, and its work."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar

from ccrawl_assets.document import Document
from ccrawl_assets.support.declare import Column
from ccrawl_assets.warc.capture import Capture

if TYPE_CHECKING:
    from ccrawl_assets.extractors.page import Page

Screen = Callable[[Capture], str]  # the reason for dropping a capture, or nothing


class Phase(Enum):
    """When a stage works, and through which method."""

    CAPTURE = auto()  # `screen`, before a page is decoded or fetched
    PAGE = auto()  # `read`, before the extractor
    MARKUP = auto()  # `apply`, between the extractor and users' stages
    TEXT = auto()  # `apply`, after users' stages


@dataclass(frozen=True)
class BuiltInStage:
    """The fields of a subclass are its options. Each becomes a flag, a configuration key and part of the recipe."""

    phase: ClassVar[Phase] = Phase.TEXT
    columns: ClassVar[tuple[Column, ...]] = ()
    always_runs: ClassVar[bool] = False  # the others run when one of their options is set
    is_filter: ClassVar[bool] = False  # its options change which pages give a row
    method: ClassVar[str] = ""  # raised when the stage does more than before, so that a card can tell older files

    @classmethod
    def columns_with(cls, settings: Mapping[str, Any]) -> tuple[Column, ...]:
        """For a recipe with these settings."""
        return cls.columns if cls.always_runs or any(option.name in settings for option in fields(cls)) else ()

    @property
    def is_set(self) -> bool:
        return any(getattr(self, declared.name) != declared.default for declared in fields(self))

    @property
    def code(self) -> str:
        """What a file records of it."""
        return self.method and f"{fields(self)[0].name} {self.method}"

    def settings(self) -> dict[str, Any]:
        """The options as the recipe holds them: in one spelling, and with a file's content in place of its path."""
        return asdict(self)

    def chosen(self) -> dict[str, Any]:
        """The settings that are not the defaults. Only these are stored, so a new option changes no stored recipe."""
        defaults = {declared.name: declared.default for declared in fields(self)}
        return {name: value for name, value in self.settings().items() if value != defaults[name]}

    def warnings(self) -> list[str]:
        """What a user should hear before the run."""
        return []

    def sentence(self) -> str:
        """What it does with these options, in Markdown for the card."""
        raise NotImplementedError

    def screen(self) -> Screen:
        """Made anew for each shard, and shown its captures in order."""
        raise NotImplementedError

    def read(self, page: "Page", document: Document) -> None:
        raise NotImplementedError

    def apply(self, documents: list[Document]) -> None:
        raise NotImplementedError
