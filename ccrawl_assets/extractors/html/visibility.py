"""Tells hidden elements, which a reader never sees, from collapsed ones, which a click opens."""

import re
from functools import cached_property

from ccrawl_assets.extractors.html.attributes import Attributes
from ccrawl_assets.extractors.html.node import Node

HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
COLLAPSIBLE = re.compile(
    r"accordion|collaps|spoiler|expandable|faq|toggle[-_]?(?:content|body|container)|read[-_]?more"
    r"|tab(?<![a-z]tab)(?:s|bed)?(?:[-_]*(?:pane|content|body|item|\d)|(?![a-z]))",
)
# React streams finished parts of a page as hidden elements and moves them into place.
STREAMED_ID = re.compile(r"S:[0-9a-f]+$")
# Icon fonts' names for their glyphs, and the second copies and scratch text that code widgets keep.
NEVER_READ = re.compile(
    r"\b(?:material-(?:icons|symbols)|(?:crayon|highlighter)-plain\b|enlighter-default|CodeMirror-measure|pre-numbering)"
)


class Visibility:
    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes

    @cached_property
    def _controlled_ids(self) -> set[str]:
        return {name for names in self._attributes.values("aria-controls") for name in names.split()}

    def hides(self, node: Node, parent: Node) -> bool:
        if node.tag == "dialog":
            return not node.has("open")
        is_hidden = (
            node.get("hidden") != "until-found" if node.has("hidden") else HIDING_STYLE.search(node.get("style"))
        )
        return bool(is_hidden) and not self._is_collapsed(node, parent)

    def _is_collapsed(self, node: Node, parent: Node) -> bool:
        role, element_id = node.get("role"), node.get("id")
        if role in ("dialog", "alert", "alertdialog", "tooltip"):
            return False
        names = f"{node.get('class')} {element_id}"
        if node.tag in ("div", "section", "dd"):
            names += f" {parent.get('class')} {parent.get('id')}"
        return bool(
            role == "tabpanel"
            or (role == "region" and node.has("aria-labelledby"))
            or COLLAPSIBLE.search(names.lower())
            or (element_id and (STREAMED_ID.match(element_id) or element_id in self._controlled_ids))
        )
