from ccrawl_assets.extractors.html.dom import Dom

MAX_NESTING: int

def parse(page: bytes, scripting: bool = True, shortcuts: bool = True) -> Dom: ...
