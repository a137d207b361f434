"""What an element's role or inline style makes of it, where that is not what its tag says."""

import re

from ccrawl_assets.extractors.html.node import Kind, Node, branch, leaf

ROLES = {
    "table": (Kind.TABLE, "table"),
    "grid": (Kind.TABLE, "table"),
    "row": (Kind.ROW, "tr"),
    "cell": (Kind.CELL, "td"),
    "gridcell": (Kind.CELL, "td"),
    "columnheader": (Kind.CELL, "th"),
    "rowheader": (Kind.CELL, "th"),
}
AS_BLOCK = re.compile(r"display\s*:\s*(?:block|flex|grid|table|list-item)", re.I)
SPREADS_CHILDREN = re.compile(r"display\s*:\s*(?:inline-)?(?:flex|grid)", re.I)
NOT_BOLD = re.compile(r"font-weight\s*:\s*(?:normal|400)", re.I)
KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.I)
ICONS = {"✓": re.compile(r"\b(?:fa|bi|icon)-(?:check|tick)"), "✗": re.compile(r"\b(?:fa|bi|icon)-(?:times|xmark|x)\b")}


def apply_role(node: Node) -> None:
    if node.kind in (Kind.SPAN, Kind.BLOCK) and (meaning := ROLES.get(node.get("role"))):
        node.kind, node.tag = meaning


def apply_style(node: Node) -> Node:
    """For an element whose content is known."""
    style = node.get("style")
    if node.kind == Kind.STRONG and NOT_BOLD.search(style):
        node.kind = Kind.SPAN
    if node.kind == Kind.SPAN and AS_BLOCK.search(style):
        node.kind = Kind.BLOCK
    if len(node.children) > 1 and SPREADS_CHILDREN.search(style):
        node.children = [part for child in node.children for part in (leaf(Kind.TEXT, " "), child)][1:]
    return _with_breaks(node) if KEEPS_LINES.search(style) else node


def _with_breaks(node: Node) -> Node:
    children: list[Node] = []
    for child in node.children:
        if child.kind == Kind.TEXT:
            lines = child.text.split("\n")
            children += [part for line in lines for part in (leaf(Kind.BREAK, ""), leaf(Kind.TEXT, line))][1:]
        else:
            is_settled = not child.children or child.dropped or KEEPS_LINES.search(child.get("style"))
            children.append(child if is_settled else _with_breaks(child))
    return branch(node.kind, children, node)


def icon_text(icon: Node) -> str:
    """What a mark that is only drawn says, for a table cell that holds nothing else."""
    named = (text for text, pattern in ICONS.items() if pattern.search(icon.get("class")))
    return icon.get("aria-label") or icon.get("title") or next(named, "")
