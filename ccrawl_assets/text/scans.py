"""The words and lines of the documents of a batch, read once however many steps ask."""

from ccrawl_assets.text.scan import Scan

LONGEST_REUSED = 1 << 17  # a scan keeps the memory of the longest text that it has read


class Scans:
    def __init__(self) -> None:
        self._held: dict[int, tuple[str, bytes, Scan]] = {}  # by the text's id
        self._free: list[Scan] = []

    def of(self, text: str) -> tuple[Scan, bytes]:
        """With the text's UTF-8."""
        if id(text) not in self._held:
            scan, encoded = self._free.pop() if self._free else Scan(), text.encode()
            scan.read(encoded)
            self._held[id(text)] = text, encoded, scan
        _, encoded, scan = self._held[id(text)]
        return scan, encoded

    def release(self) -> None:
        """At the end of a batch."""
        self._free += [scan for _, encoded, scan in self._held.values() if len(encoded) <= LONGEST_REUSED]
        self._held = {}


SCANS = Scans()  # for worker processes, which have one thread
