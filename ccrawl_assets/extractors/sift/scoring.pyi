from ccrawl_assets.extractors.native.forest import Forest
from ccrawl_assets.extractors.sift.features import Rows

def score(forest: Forest, rows: Rows) -> None: ...
