from ccrawl_assets.text.scan import Scan

SLOTS: int
KINDS: tuple[str, ...]
WEIGHT_SCALE: int

class Tokens:
    def of(self, scan: Scan, kind: int) -> list[list[int]]: ...
    def scores(self, scan: Scan, kind: int, weights: bytes) -> list[float]: ...

def form_of(scan: Scan) -> list[float]: ...
