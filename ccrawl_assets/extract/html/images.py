"""Finds an image's real address behind placeholders, lazy loading and `srcset`."""

import re

from selectolax.lexbor import LexborNode

from ccrawl_assets.extract.html.node import Kind, Node, leaf

LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy")
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
PLACEHOLDER = re.compile(r"(?:spacer|blank|pixel|placeholder|transparent|lazy|loading|clear|1x1)[\w-]*\.\w+$", re.I)
# An address may hold commas, so it ends at white space.
CANDIDATE = re.compile(r"[\s,]*(\S+)(?:(?<=,)|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*|$)")


def address(image: Node) -> str:
    """Empty for tracking pixels, placeholders and embedded data."""
    attrs = image.attrs
    for name in LAZY_SOURCES:
        if (lazy := attrs.get(name)) and not lazy.startswith("data:") and ("/" in lazy or "." in lazy):
            return lazy
    source = image.get("src").strip()
    if source and not source.startswith("data:") and not PLACEHOLDER.search(source, max(0, len(source) - 40)):
        return "" if attrs.get("width") in ("0", "1") or attrs.get("height") in ("0", "1") else source
    for name in SOURCE_SETS:
        if (candidates := attrs.get(name)) and not candidates.startswith("data:"):
            return _largest(candidates)
    return ""


def _largest(source_set: str) -> str:
    candidates = CANDIDATE.findall(source_set.strip(", \t\n\r\f"))
    return max(candidates, key=lambda found: float(found[1] or 1), default=[""])[0].rstrip(",")


def from_noscript(noscript: LexborNode, parent: Node) -> Node | None:
    """The fallback image, when the image just before it has no address of its own."""
    before = next((node for node in parent.children[:-3:-1] if node.kind != Kind.TEXT or node.chars), None)
    if before is None or before.kind != Kind.IMAGE or address(before):
        return None
    image = noscript.css_first("img")
    return leaf(Kind.IMAGE, "", image.attributes) if image else None


def inherit_source_set(image: Node, source: LexborNode) -> None:
    """Gives an image inside <picture> the first <source>, in case it has no address itself."""
    alternative = source.css_first("source[srcset], source[data-srcset]")
    if alternative and not address(image):
        image.attrs["srcset"] = alternative.attributes.get("data-srcset") or alternative.attributes.get("srcset")
