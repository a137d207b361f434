"""Tells hidden elements, which a reader never sees, from collapsed ones, which a click opens."""

import re
from functools import cached_property

from ccrawl_assets.extractors.html.dom import Dom, Element

COLLAPSIBLE = re.compile(
    r"accordion|collaps|spoiler|expandable|faq|toggle[-_]?(?:content|body|container)|read[-_]?more"
    r"|tab(?<![a-z]tab)(?:s|bed)?(?:[-_]*(?:pane|content|body|item|\d)|(?![a-z]))",
)
# A part of the page that React has streamed, and for which no placeholder was found.
STREAMED_ID = re.compile(r"S:[0-9a-f]+$")
# Icon fonts' names for their glyphs, and the second copies and scratch text that code widgets keep.
NEVER_READ = re.compile(
    r"\b(?:material-(?:icons|symbols)|(?:crayon|highlighter)-plain\b|enlighter-default|CodeMirror-measure|pre-numbering)"
)


class Visibility:
    def __init__(self, dom: Dom) -> None:
        self._dom = dom

    @cached_property
    def _controlled_ids(self) -> set[str]:
        controls = self._dom.root.select(having="aria-controls")
        return {name for control in controls for name in control.get("aria-controls").split()}

    def is_collapsed(self, element: Element) -> bool:
        """For an element that a browser does not show at first."""
        role, element_id = element.get("role"), element.get("id")
        if role in ("dialog", "alert", "alertdialog", "tooltip"):
            return False
        names = f"{element.get('class')} {element_id}"
        if element.tag in ("div", "section", "dd") and (parent := element.parent):
            names += f" {parent.get('class')} {parent.get('id')}"
        return bool(
            role == "tabpanel"
            or (role == "region" and element.has("aria-labelledby"))
            or COLLAPSIBLE.search(names.lower())
            or (element_id and (STREAMED_ID.match(element_id) or element_id in self._controlled_ids))
        )
