from ccrawl_assets.extract.html.node import Node
from ccrawl_assets.extract.html.slim import Slimmed

def parse(page: Slimmed) -> Node: ...
