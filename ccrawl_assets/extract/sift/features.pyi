from ccrawl_assets.extract.sift.layout import Layout

ROW_WIDTH: int
FIRST_PASS_WIDTH: int
LEXICON_SLOTS: int

def token_scales(layout: Layout) -> list[float]: ...
def describe(layout: Layout, lexicon: memoryview[float]) -> memoryview[float]: ...
