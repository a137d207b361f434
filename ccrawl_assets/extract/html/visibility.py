"""Tells hidden elements, which a reader never sees, from collapsed ones, which a click opens."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets.extract.html.node import Node

HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
COLLAPSIBLE = re.compile(
    r"accordion|collaps|spoiler|expandable|faq|toggle[-_]?(?:content|body|container)|read[-_]?more"
    r"|(?<![a-z])tab(?:s|bed)?(?:[-_]*(?:pane|content|body|item|\d)|(?![a-z]))",
    re.I,
)
# React streams finished parts of a page as hidden elements and moves them into place.
STREAMED_ID = re.compile(r"S:[0-9a-f]+$")


class Visibility:
    def __init__(self, document: LexborHTMLParser) -> None:
        self._document = document

    @cached_property
    def _controlled_ids(self) -> set[str]:
        controls = self._document.css("[aria-controls]")
        return {name for control in controls for name in (control.attributes["aria-controls"] or "").split()}

    def hides(self, tag: str, attrs: dict[str, str | None], parent: Node) -> bool:
        if tag == "dialog":
            return "open" not in attrs
        if "hidden" in attrs:
            if attrs["hidden"] == "until-found":
                return False
        elif not HIDING_STYLE.search(attrs.get("style") or ""):
            return False
        return not self._is_collapsed(tag, attrs, parent)

    def _is_collapsed(self, tag: str, attrs: dict[str, str | None], parent: Node) -> bool:
        role, element_id = attrs.get("role"), attrs.get("id") or ""
        if role in ("dialog", "alert", "alertdialog", "tooltip"):
            return False
        return bool(
            role == "tabpanel"
            or (role == "region" and "aria-labelledby" in attrs)
            or COLLAPSIBLE.search(f"{attrs.get('class')} {element_id}")
            or (tag in ("div", "section", "dd") and COLLAPSIBLE.search(f"{parent.get('class')} {parent.get('id')}"))
            or (element_id and (STREAMED_ID.match(element_id) or element_id in self._controlled_ids))
        )
