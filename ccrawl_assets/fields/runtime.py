"""Applies locators to a parsed page. It needs only lxml, because it is also the body of an exported scraper."""

import json
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lxml import etree

UNSEEN = frozenset(("script", "style", "template", "noscript"))
BLOCKS = frozenset(
    "address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer "  # noqa: SIM905
    "form h1 h2 h3 h4 h5 h6 head header hr html li main nav ol option p pre section summary table tbody td tfoot th "
    "thead title tr ul".split()
)
NUMBER = re.compile(
    r"(?P<minus>(?<!\w)[-−][$€£¥₹]?)?"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<!\w)\.\d+)"
    r"(?P<power>[eE][-+]\d{1,3}\b)?"
)
BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

compiled = lru_cache(maxsize=4096)(etree.XPath)


def parse_html(text: str) -> Any:
    # Given as bytes, since lxml refuses text that has an XML declaration.
    root = etree.fromstring(text.encode(errors="replace"), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    return etree.Element("html") if root is None else root


def visible_text(element: Any) -> str:
    if len(element) == 0:
        return " ".join((element.text or "").split())
    parts = []
    for event, node in etree.iterwalk(element, ("start", "end", "comment", "pi")):
        parts.append(" " if node.tag in BLOCKS else "")
        if event == "start":
            parts.append("" if node.tag in UNSEEN else node.text or "")
        elif node is not element:
            parts.append(node.tail or "")
    return " ".join("".join(parts).split())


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


def node_values(node: Any, selector: dict[str, Any]) -> list[str]:
    if not etree.iselement(node):
        texts = [node if isinstance(node, str) else json.dumps(node).removesuffix(".0")]
    elif selector.get("json_path"):
        try:
            found = json_values(json.loads(node.text or "", strict=False), selector["json_path"])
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


def located(root: Any, locator: dict[str, Any]) -> list[str]:
    values: list[str] = []
    for selector in locator["selectors"]:
        values += [value for node in selected(root, selector) for value in node_values(node, selector)]
        if values and locator.get("combine") == "first":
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


def number_in(text: str) -> float | None:
    found = NUMBER.search(text)
    if not found:
        return None
    digits = "-" * bool(found["minus"]) + re.sub("[ ']", "", found["digits"])
    mark = max(digits.rfind(","), digits.rfind("."))
    whole, separator, fraction = digits[: max(mark, 0)], digits[mark], digits[mark + 1 :]
    # The last mark is the decimal one, unless it repeats or is a lone comma before three digits.
    groups = separator in whole or (separator == "," and len(fraction) == 3 and "." not in whole and whole.strip("-0"))
    number = float(re.sub("[.,]", "", digits) if mark < 0 or groups else f"{re.sub('[.,]', '', whole)}.{fraction}")
    number = float(f"{number:.17f}{found['power']}") if found["power"] else number
    return number if math.isfinite(number) else None


def typed(texts: list[str], schema: dict[str, Any]) -> Any:
    """A list without repeats for an array, else the first text that fits the type, or None."""
    kind = type_of(schema)
    if kind == "array":
        items = (typed([text], item_schema(schema)) for text in texts)
        return list(dict.fromkeys(item for item in items if item is not None))
    return next((value for text in texts if (value := scalar(text, kind)) is not None), None)


def scalar(text: str, kind: str) -> Any:
    if kind == "boolean":
        return BOOLEANS.get(text.lower())
    if kind == "integer":
        number = number_in(text)
        return int(number) if number is not None and number.is_integer() and abs(number) < 2**63 else None
    return number_in(text) if kind == "number" else text


def scrape(root: Any, scraper: dict[str, Any]) -> dict[str, Any]:
    locators = scraper["locators"]
    return {
        name: typed(located(root, locators[name]), schema) if name in locators else None
        for name, schema in scraper["schema"]["properties"].items()
    }
