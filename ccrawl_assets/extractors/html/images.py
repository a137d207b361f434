"""Finds an image's real address behind placeholders, lazy loading and `srcset`."""

import re

from ccrawl_assets.extractors.html.fragment import Fragment
from ccrawl_assets.extractors.html.node import Kind, Node, leaf

LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-actualsrc", "file")
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
PLACEHOLDER = re.compile(
    r"(?:lazy[_-]?|img[_-]|image[_-])?(?:spacer|blank|pixel|placeholder|transparent|lazy|load|loading|clear|none|gr[ae]y|1x1)"
    r"[\d_x-]*\.(?:gif|png|svg|jpg)$",
    re.I,
)
# An address may hold commas, so it ends at white space.
CANDIDATE = re.compile(r"[\s,]*(\S+)(?:(?<=,)|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*|$)")


def address(image: Node) -> str:
    """Empty for tracking pixels, placeholders and embedded data."""
    for name in LAZY_SOURCES:
        if (lazy := image.get(name)) and not lazy.startswith("data:") and ("/" in lazy or "." in lazy):
            return lazy
    source = image.get("src").strip()
    if source and not source.startswith("data:") and not PLACEHOLDER.match(source, source.rfind("/") + 1):
        return "" if image.get("width") in ("0", "1") or image.get("height") in ("0", "1") else source
    for name in SOURCE_SETS:
        if (candidates := image.get(name)) and not candidates.startswith("data:"):
            return _largest(candidates)
    return ""


def _largest(source_set: str) -> str:
    candidates = CANDIDATE.findall(source_set.strip(", \t\n\r\f"))
    return max(candidates, key=lambda found: float(found[1] or 1), default=[""])[0].rstrip(",")


def from_noscript(noscript: Fragment, parent: Node) -> Node | None:
    """The fallback image, when the image just before it has no address of its own."""
    before = next((node for node in parent.children[:-3:-1] if node.kind != Kind.TEXT or node.chars), None)
    if before is None or before.kind != Kind.IMAGE or address(before):
        return None
    image = noscript.element.css_first("img")
    return leaf(Kind.IMAGE, "", image.attributes) if image else None


def inherit_source_set(image: Node, source: Node) -> None:
    """Gives an image inside <picture> the <source> before it, if it has no address itself."""
    if not address(image):
        image.set("srcset", source.get("data-srcset") or source.get("srcset"))
