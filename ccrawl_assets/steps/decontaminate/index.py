"""The strings of the evaluation files, as a worker holds them."""

from bisect import bisect_right

from ccrawl_assets.text.quotations import Quotations
from ccrawl_assets.text.scan import Scan


class Index:
    def __init__(self, quotations: Quotations, files: list[str], ends: list[int], openings: list[str]) -> None:
        self._quotations, self._files, self._ends, self._openings = quotations, files, ends, openings

    def find(self, scan: Scan) -> tuple[str, str] | None:
        """The file's name, and how the quoted string starts."""
        number = self._quotations.find(scan)
        return None if number is None else (self._files[bisect_right(self._ends, number)], self._openings[number])
