from ccrawl_assets.extractors.html.dom import Dom

class Declarations:
    title: str
    base: str
    named: list[tuple[str, str]]
    description: str
    open_graph_type: str
    def __init__(self, dom: Dom) -> None: ...
