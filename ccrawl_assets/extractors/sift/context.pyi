from array import array

from ccrawl_assets.extractors.sift.layout import Layout

def add_context(layout: Layout, rows: memoryview[float], scores: array[float]) -> None: ...
