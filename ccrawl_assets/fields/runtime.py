"""Applies locators to a parsed page. It needs only lxml, because it is also the body of an exported scraper."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lxml import etree

from ccrawl_assets.fields.amounts import CURRENCY, number_in

UNSEEN = frozenset(("script", "style", "template", "noscript"))
BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "form h1 h2 h3 h4 h5 h6 head header hr html li main nav ol option p pre section summary table tbody td tfoot th "
    "thead title tr ul".split()
)
SMALL_FIGURES = re.compile(rf"\d\d?(?: ?{CURRENCY})?\*?")
CENTS_CLASS = re.compile("cent(?!er|re|ral)|fraction|decimal|penn|pence", re.I)
SEAM, RAISED = "\ufdd0", "\ufdd1"  # no text has these; they mark where an element of small figures starts
SPLIT_PRICE = re.compile(
    rf"(?P<lead>{CURRENCY}[. {SEAM}]*)?(?<![\d.,])(?P<whole>\d[\d.,'’]*+(?: \d{{3}}(?!\d))*+)"
    rf"(?:{SEAM}| ?{RAISED})[ {SEAM}{RAISED}]*(?P<cents>\d\d?)(?![\d.,]\d|\d)(?=(?P<trail> ?{CURRENCY})?)"
)
NEXT_LABEL = re.compile(r"[^\d:]{0,99}:[^\d:]{0,99}[|,;·•/–-] [^\d:]{1,40}:")  # Price: Free | Shipping: $7.99
BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

compiled = lru_cache(maxsize=4096)(etree.XPath)


def parse_html(text: str) -> Any:
    # Given as bytes, since lxml refuses text that has an XML declaration.
    root = etree.fromstring(text.encode(errors="replace"), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    return etree.Element("html") if root is None else root


def visible_text(element: Any) -> str:
    if len(element) == 0:
        return " ".join((element.text or "").split())
    parts, has_figures = [], False
    for event, node in etree.iterwalk(element, ("start", "end", "comment", "pi")):
        parts.append(" " if node.tag in BLOCKS else "")
        if event == "start":
            if node.text and len(node.text) < 40 and SMALL_FIGURES.fullmatch(" ".join(node.text.split())):
                is_raised = node.tag in ("sup", "small", "sub") or CENTS_CLASS.search(node.get("class", ""))
                parts.append(RAISED if is_raised else SEAM)
                has_figures = True
            parts.append("" if node.tag in UNSEEN else node.text or "")
        elif node is not element:
            parts.append(node.tail or "")
    text = " ".join("".join(parts).split())
    if has_figures:
        text = " ".join(SPLIT_PRICE.sub(_mended, text).replace(SEAM, "").replace(RAISED, "").split())
    return text


def _mended(split: re.Match[str]) -> str:
    """Cents in an element of their own get the decimal mark that the page leaves to their size."""
    whole, cents = split["whole"], split["cents"]
    is_alone = RAISED in split[0] and split[0] == split.string.lstrip(SEAM + RAISED + " ")
    if whole[-1] in ".," or not (split["lead"] or split["trail"] or is_alone):
        return split[0]
    if len(cents) == 2 and not re.search(r"[.,]\d\d?$", whole):
        return f"{split['lead'] or ''}{whole}{',' if '.' in whole else '.'}{cents}"
    return f"{split['lead'] or ''}{whole} {cents}" if RAISED in split[0] else split[0]  # a footnote's number


def json_values(value: Any, path: list[str]) -> Iterator[str]:
    """Lists and JSON-LD's @graph are looked through."""
    if isinstance(value, list):
        for item in value:
            yield from json_values(item, path)
    elif isinstance(value, dict):
        if path and path[0] in value:
            yield from json_values(value[path[0]], path[1:])
        elif "@graph" in value:
            yield from json_values(value["@graph"], path)
    elif not path and value is not None:
        yield value if isinstance(value, str) else json.dumps(value)


def first_thing(value: Any, key: str) -> Any:
    """Of JSON-LD that lists several things of one type, the first: the page is about that one."""
    things = value.get("@graph") if isinstance(value, dict) and key not in value else value
    things = [thing for thing in things if isinstance(thing, dict)] if isinstance(things, list) else []
    if not (holder := next((thing for thing in things if key in thing), None)):
        return value
    first = next(thing for thing in things if thing.get("@type") == holder.get("@type"))
    return holder if "@type" not in holder or first.get("name") in (None, holder.get("name")) else first


def cut(text: str, selector: dict[str, Any]) -> list[str]:
    """The part of a text that a selector asks for; nothing if a marker is missing."""
    for rule, split, side in (
        ("after", str.partition, 2),
        ("after_last", str.rpartition, 2),
        ("before", str.partition, 0),
        ("before_last", str.rpartition, 0),
    ):
        if selector.get(rule):
            parts = split(text, selector[rule])
            text = parts[side] if parts[1] else ""
    pieces = text.split(selector["split"]) if selector.get("split") else [text]
    return [piece.strip() for piece in pieces if piece.strip()]


def node_values(node: Any, selector: dict[str, Any], is_one_place: bool = False) -> list[str]:
    if not etree.iselement(node):
        texts = [node if isinstance(node, str) else json.dumps(node).removesuffix(".0")]
    elif selector.get("json_path"):
        try:
            data, path = json.loads(node.text or "", strict=False), selector["json_path"]
            found = json_values(first_thing(data, path[0]) if is_one_place else data, path)
            texts = [text.encode(errors="ignore").decode() for text in found]  # JSON can spell half a character
        except (ValueError, RecursionError):
            texts = []
    else:
        texts = [
            node.get(selector["attribute"], "") if selector.get("value_mode") == "attribute" else visible_text(node)
        ]
    return [value for text in texts for value in cut(" ".join(text.split()), selector)]


def selected(root: Any, selector: dict[str, Any]) -> list[Any]:
    found = compiled(selector["xpath"])(root.getroottree())
    return found if isinstance(found, list) else [found]


def first_place(found: list[tuple[Any, str]]) -> list[tuple[Any, str]]:
    """Of nodes with their texts: the first that is no label, and its siblings. Later ones are about other things."""
    start = next((at for at, (_, text) in enumerate(found) if not text.endswith(":")), 0)
    return [(node, text) for node, text in found[start:] if _parent(node) is _parent(found[start][0])]


def _parent(node: Any) -> Any:
    parent = node.getparent() if hasattr(node, "getparent") else None
    return parent.getparent() if parent is not None and getattr(node, "is_tail", False) else parent


def located(root: Any, locator: dict[str, Any], schema: dict[str, Any] | None = None) -> list[str]:
    """A number or a boolean is looked for in one place. Where that holds none, the next match must not stand in."""
    is_one_place = type_of(schema or {}) in ("number", "integer", "boolean") and locator.get("combine") != "join"
    values: list[str] = []
    for selector in locator["selectors"]:
        found = [
            (node, value) for node in selected(root, selector) for value in node_values(node, selector, is_one_place)
        ]
        values += [value for _, value in (first_place(found) if is_one_place else found)]
        if values and (is_one_place or locator.get("combine") == "first"):
            break
    if values and locator.get("combine") == "join":
        return [(" " if locator.get("separator") is None else locator["separator"]).join(values)]
    return values


def type_of(schema: dict[str, Any]) -> str:
    named = schema.get("type", "string")
    return next((name for name in named if name != "null"), "string") if isinstance(named, list) else named


def item_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Of one value. Locators give flat lists, so an array of arrays is read as one."""
    while type_of(schema) == "array":
        schema = schema["items"] if isinstance(schema.get("items"), dict) else {}
    return schema


def typed(texts: list[str], schema: dict[str, Any], decimal_mark: str = "") -> Any:
    """A list without repeats for an array, else the first text that fits the type, or None."""
    kind = type_of(schema)
    if kind == "array":
        kind = type_of(item_schema(schema))
        items = (scalar(text, kind, decimal_mark) for text in texts)
        return list(dict.fromkeys(item for item in items if item is not None))
    return next((value for text in texts if (value := scalar(text, kind, decimal_mark)) is not None), None)


def scalar(text: str, kind: str, decimal_mark: str = "") -> Any:
    if kind == "boolean":
        return BOOLEANS.get(text.lower())
    if kind in ("integer", "number") and NEXT_LABEL.match(text):
        return None
    if kind == "integer":
        number = number_in(text, decimal_mark)
        return int(number) if number is not None and number.is_integer() and abs(number) < 2**63 else None
    return number_in(text, decimal_mark) if kind == "number" else text


def found_texts(root: Any, scraper: dict[str, Any]) -> dict[str, list[str]]:
    properties = scraper["schema"]["properties"]
    return {name: located(root, locator, properties[name]) for name, locator in scraper["locators"].items()}


def typed_values(texts: dict[str, list[str]], scraper: dict[str, Any]) -> dict[str, Any]:
    locators = scraper["locators"]
    return {
        name: typed(texts[name], schema, locators[name].get("decimal_mark", "")) if name in locators else None
        for name, schema in scraper["schema"]["properties"].items()
    }


def scrape(root: Any, scraper: dict[str, Any]) -> dict[str, Any]:
    return typed_values(found_texts(root, scraper), scraper)
