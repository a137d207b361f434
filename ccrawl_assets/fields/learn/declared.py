"""The values that a page declares without showing them: JSON-LD, microdata, meta tags, links and pictures."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ccrawl_assets.fields.learn.candidates import json_ld_leaves
from ccrawl_assets.fields.learn.sample import SamplePage
from ccrawl_assets.fields.learn.spot import Name, Spot
from ccrawl_assets.fields.runtime import visible_text

# An author is {"name": ...}, and a rating {"ratingValue": ...}.
OWN_VALUE = ("name", "value", "url", "@value")
ABOUT_THE_SITE = ("type", "url", "site_name")


def declared_spots(page: SamplePage) -> Iterator[Spot]:
    by_path = defaultdict(list)
    for path, value in json_ld_leaves(page):
        by_path[path].append(value)
    for path, values in by_path.items():
        if not path[-1].startswith("@") or path[-1] == "@value":
            name = path[-2] if path[1:] and path[-1] in OWN_VALUE else path[-1]
            weight = (1.03 - 0.05 * len(path)) * (0.7 if path[-1] == "url" and path[1:] else 1)
            yield Spot(tuple(values), f"json {path}", [Name(name, weight, "JSON-LD property")])
    properties = defaultdict(list)
    for element in page.anchors("/descendant::*[@itemprop and not(@itemscope)]"):
        held = element.get("content") or visible_text(element) or element.get("href") or element.get("src")
        properties[_property_of(element)].append(" ".join((held or "").split()))
    for name, values in properties.items():
        yield Spot(tuple(values), f"microdata {name}", [Name(name, 0.95, "microdata property")])
    for meta in page.anchors("/descendant::meta[@content]"):
        name = (meta.get("property") or meta.get("name") or "").removeprefix("og:")
        named = Name(name, 0.3 if name in ABOUT_THE_SITE else 0.55, "meta property")
        yield Spot((" ".join(meta.get("content").split()),), f"meta {name}", [named])
    for link in page.anchors("/descendant::a[starts-with(@href, 'http')]"):
        if 0 < len(text := visible_text(link)) < 30:
            yield Spot((link.get("href").strip(),), f"link {text}", [Name(text, 0.55, "link text")])
    for image in page.anchors("/descendant::img[@src]"):
        marks = " ".join(
            filter(None, (element.get(key) for element in (image, image.getparent()) for key in ("id", "class")))
        )
        names = [Name("image", 0.3, "element"), *(Name(mark, 0.4, "class name") for mark in marks.split())]
        yield Spot((image.get("src").strip(),), f"image {marks}", names)


def _property_of(element: Any) -> str:
    scope = next(
        (outer.get("itemprop") for outer in element.iterancestors() if outer.get("itemscope") is not None), None
    )
    return scope if scope and element.get("itemprop") == "name" else element.get("itemprop")
