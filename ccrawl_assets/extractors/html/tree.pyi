from ccrawl_assets.extractors.html.dom import Dom
from ccrawl_assets.extractors.html.node import Tree

def visible_tree(dom: Dom, source: bytes) -> Tree: ...
