"""Finds an image's real address behind placeholders, lazy loading and `srcset`."""

import re

from ccrawl_assets.extractors.html.dom import Element
from ccrawl_assets.extractors.html.parser import parse

LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-actualsrc", "file")
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
PLACEHOLDER = re.compile(
    r"(?:lazy[_-]?|img[_-]|image[_-])?(?:spacer|blank|pixel|placeholder|transparent|lazy|load|loading|clear|none|gr[ae]y|1x1)"
    r"[\d_x-]*\.(?:gif|png|svg|jpg)$",
    re.I,
)
# An address may hold commas, so it ends at white space.
CANDIDATE = re.compile(r"[\s,]*(\S+)(?:(?<=,)|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*|$)")


def address_and_text(image: Element) -> tuple[str, str]:
    """The address is empty for tracking pixels, placeholders and embedded data."""
    if address := _own_address(image) or _picture_address(image):
        return address, image.get("alt")
    noscript = image.next
    fallback = parse(noscript.text().encode()).root.first("img") if noscript and noscript.tag == "noscript" else None
    return (_own_address(fallback), fallback.get("alt")) if fallback else ("", "")


def _picture_address(image: Element) -> str:
    picture = image.parent
    source = picture.first_child if picture and picture.tag == "picture" else None
    if source and source.tag == "noscript":
        source = source.next
    return _own_address(source) if source and source.tag == "source" else ""


def _own_address(image: Element) -> str:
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
