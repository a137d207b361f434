"""Keeps the input's measures of a text true once a step has changed it."""

from dataclasses import dataclass
from typing import Self

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import AS_READ, REWRITE, Choices, Step
from ccrawl_assets.steps.signals import Signals, signals
from ccrawl_assets.steps.tokens import TOKEN_COUNT
from ccrawl_assets.text.simhash import simhash

SIGNALS = tuple(column.name for column in Signals.columns)


@dataclass(frozen=True)
class Remeasure(Step):
    is_markdown: bool = True  # or else the other columns describe another text

    name, follows_text, is_stored = REWRITE, True, False
    reads = (AS_READ, TOKEN_COUNT, "markdown_length", "simhash", *SIGNALS)

    @classmethod
    def of(cls, choices: Choices) -> list[Self]:
        return [cls(choices.options["text_column"] == "markdown")]

    def measure(self, document: Document) -> None:
        columns, text = document.columns, document.markdown
        if text == columns[AS_READ]:
            return
        values: dict[str, object] = {TOKEN_COUNT: None}
        if self.is_markdown:
            values |= {"markdown_length": len(text.encode())}
            values |= {"simhash": simhash(text)} if "simhash" in columns else {}
            values |= signals(text) if columns.keys() >= {*SIGNALS} else {}
            values.pop("link_text_share", None)  # it stays true of the page without link targets, as in an export
        columns |= {name: value for name, value in values.items() if isinstance(columns.get(name), int | float)}
