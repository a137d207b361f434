"""The words and lines of the documents of a batch, read once however many steps ask."""

from ccrawl_assets.text.scan import Scan

HELD, LONGEST_HELD = 64, 1 << 17


class Scans:
    def __init__(self) -> None:
        self._held: dict[int, tuple[str, Scan]] = {}
        self._with_letters = False

    def keep_letters(self) -> None:
        self._held, self._with_letters = {}, True

    def of(self, text: str) -> Scan:
        if held := self._held.get(id(text)):
            return held[1]
        is_held = len(text) <= LONGEST_HELD
        is_full = is_held and len(self._held) >= HELD
        scan = self._held.pop(next(iter(self._held)))[1] if is_full else Scan(self._with_letters)
        scan.read(text.encode())
        if is_held:
            self._held[id(text)] = text, scan
        return scan


SCANS = Scans()  # for worker processes, which have one thread
