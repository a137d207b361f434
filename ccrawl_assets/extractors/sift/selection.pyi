from array import array

from ccrawl_assets.extractors.sift.layout import Layout

def prune(layout: Layout, scores: array[float]) -> None: ...
