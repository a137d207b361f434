from collections.abc import Iterable, Sequence

from ccrawl_assets.text.scan import Scan

MAX_LISTS: int

class Lexicon:
    def __init__(self, lists: Sequence[Iterable[str]]) -> None: ...
    def mark(self, scan: Scan) -> list[tuple[float, int]]: ...
