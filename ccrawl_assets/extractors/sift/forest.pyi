from ccrawl_assets.extractors.sift.features import Rows

TREE_DEPTH: int

class Forest:
    def __init__(self, features: bytes, thresholds: bytes, leaves: bytes) -> None: ...
    def score(self, rows: Rows, least: float = 0) -> None: ...
