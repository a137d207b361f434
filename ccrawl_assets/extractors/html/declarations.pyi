from ccrawl_assets.extractors.html.dom import Dom

class Declarations:
    title: str
    base: str
    language: str
    named: list[tuple[str, str]]
    first: dict[str, str]
    linked_data: list[str]
    description: str
    shared_title: str
    site_name: str
    open_graph_type: str
    def __init__(self, dom: Dom) -> None: ...
