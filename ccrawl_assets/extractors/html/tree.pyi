from ccrawl_assets.extractors.html.node import Node
from ccrawl_assets.extractors.html.slim import Slimmed

def parse(page: Slimmed) -> Node: ...
