"""Removes rows that have no text, or more than any page has."""

from ccrawl_assets.document import Document
from ccrawl_assets.engine.runner import EMPTY, is_blank
from ccrawl_assets.engine.step import Step

MAX_TEXT_BYTES = 32 << 20


class TextSize(Step):
    always_runs, is_stored = True, False
    reasons = {"empty": "no text", "too_large": "over 32 MiB of text", "bad_line": "a line that is no JSON document"}

    def measure(self, document: Document) -> None:
        if is_blank(text := document.markdown):
            document.drop(EMPTY.reason)
        elif len(text) > MAX_TEXT_BYTES // 4 and len(text.encode()) > MAX_TEXT_BYTES:
            document.drop("too_large")
