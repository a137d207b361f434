"""What becomes of a page."""

from typing import Any, NamedTuple


class NoRow(NamedTuple):
    reason: str
    filtered: bool = False  # by the user's choice: counted, not listed
    language: str | None = None
    detail: str = ""  # for the user, where their code raised


Result = dict[str, Any] | NoRow
