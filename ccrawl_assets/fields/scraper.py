"""A scraper: versioned JSON that holds a schema and RWDE locators."""

import json
import re
from pathlib import Path
from typing import Any

from lxml import etree

from ccrawl_assets.fields.inputs import read_json
from ccrawl_assets.fields.runtime import parse_html, selected, type_of
from ccrawl_assets.support.errors import UsageError

SCRAPER_VERSION = 2  # version 1 has no `evidence` and no `decimal_mark`
COMBINE_RULES = ("direct", "first", "join")
TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
CUTS = ("after", "after_last", "before", "before_last", "split")
LATE_NAME = re.compile(r"\$[\w-]*|[a-zA-Z][\w-]*:(?!:)|[a-zA-Z][\w-]*(?=\s*\()")  # variables, prefixes, functions
XPATH_NAMES = frozenset(
    "and or div mod node text comment processing-instruction last position count id local-name namespace-uri name "  # noqa: SIM905
    "string concat starts-with contains substring-before substring-after substring string-length normalize-space "
    "translate boolean not true false lang number sum floor ceiling round xml:".split()
)

Json = dict[str, Any]


def new_scraper(schema: Json, locators: dict[str, Json], labels: str) -> Json:
    """`labels` says where the examples came from."""
    return {"format_version": SCRAPER_VERSION, "labels": labels, "schema": schema, "locators": locators}


def check_schema(schema: Any, place: str) -> Json:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(properties, dict) or not all(
        isinstance(field, dict) and isinstance(field.get("items", {}), dict) for field in properties.values()
    ):
        raise UsageError(
            f'{place}: a schema looks like {{"type": "object", "properties": {{"price": {{"type": "number"}}}}}}.'
        )
    for name, field in properties.items():
        for kind in (type_of(field), type_of(field.get("items", {}))):
            if kind not in TYPES:
                raise UsageError(f"{place}: field {name!r} has the type {kind!r}. Known are {', '.join(TYPES)}.")
    return schema


def check_example(entry: Any, schema: Json, place: str) -> tuple[str, Json | None]:
    """The page's name, and its values unless it is unlabelled."""
    if (
        not isinstance(entry, dict)
        or not isinstance(entry.get("page"), str)
        or not isinstance(entry.get("values"), dict | None)
    ):
        raise UsageError(f'{place}: an example looks like {{"page": "a.html", "values": {{"price": "$5"}}}}.')
    if "values" not in entry and "values" in map(str.lower, entry):
        raise UsageError(f'{place}: write the key "values" in lower case.')
    for name, value in (entry.get("values") or {}).items():
        if name not in schema["properties"]:
            raise UsageError(f"{place}: the schema has no field {name!r}. It has {', '.join(schema['properties'])}.")
        if any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
            raise UsageError(f"{place}: {name!r} takes a value or a list of values.")
    return entry["page"], entry.get("values") or None


def check_locators(locators: Any, schema: Json, place: str) -> dict[str, Json]:
    if not isinstance(locators, dict):
        raise UsageError(f"{place}: locators are an object with an entry for each field.")
    for name, locator in locators.items():
        where = f"{place}, field {name!r}"
        if name not in schema["properties"]:
            raise UsageError(f"{where}: the schema has no such field.")
        if not isinstance(locator, dict) or not isinstance(locator.get("selectors"), list):
            raise UsageError(f"{where}: a locator needs a list of selectors.")
        if (rule := locator.get("combine") or "direct") not in COMBINE_RULES:
            raise UsageError(f"{where}: the combine rule {rule!r} is unknown. Known are {', '.join(COMBINE_RULES)}.")
        if not isinstance(locator.get("separator"), str | None):
            raise UsageError(f"{where}: the separator must be text or null.")
        if locator.get("decimal_mark", "") not in ("", ".", ","):
            raise UsageError(f'{where}: the decimal_mark is "." or ",".')
        for selector in locator["selectors"]:
            _check_selector(selector, where)
    return locators


def _check_selector(selector: Any, place: str) -> None:
    if not isinstance(selector, dict) or not isinstance(selector.get("xpath"), str):
        raise UsageError(f"{place}: a selector needs an xpath.")
    mode, path = selector.get("value_mode", "text"), selector.get("json_path") or []
    if mode not in ("text", "attribute"):
        raise UsageError(f"{place}: the value_mode {mode!r} is unknown. Known are text and attribute.")
    if mode == "attribute" and not (
        isinstance(selector.get("attribute"), str) and selector["attribute"].isprintable() and selector["attribute"]
    ):
        raise UsageError(f"{place}: value_mode attribute needs the attribute's name.")
    if not isinstance(path, list) or not all(
        isinstance(text, str) for text in (*path, *(selector.get(cut) or "" for cut in CUTS))
    ):
        raise UsageError(f"{place}: {', '.join(CUTS)} take text, and json_path a list of keys.")
    try:
        selected(parse_html("<p>text"), selector)
        # libxml2 looks up a predicate's names only on a page that reaches it.
        names = LATE_NAME.findall(re.sub("'[^']*'|\"[^\"]*\"", "", selector["xpath"]))
        if unknown := [name for name in names if name not in XPATH_NAMES]:
            raise ValueError(f"XPath 1.0 has no {unknown[0]}")
    except (etree.XPathError, ValueError) as error:
        raise UsageError(f"{place}: invalid XPath {selector['xpath']!r} ({error}).") from error


def read_scraper(path: Path) -> Json:
    scraper = read_json(path)
    if scraper.get("format_version") not in (1, SCRAPER_VERSION):
        raise UsageError(f"{path} is no scraper of format 1 or 2. Make one with `fields learn`, or upgrade.")
    check_locators(scraper.get("locators"), check_schema(scraper.get("schema"), str(path)), str(path))
    evidence = scraper.get("evidence", {})
    if not isinstance(evidence, dict) or not all(map(_is_evidence, evidence.values())):
        raise UsageError(f'{path}: its "evidence" is not as `fields learn` writes it. Remove that key, or learn again.')
    return scraper


def _is_evidence(entry: Any) -> bool:
    match entry:
        case {"samples": list(), "pages": int(pages), "forms": dict(forms), "warning": str()}:
            return (
                all(isinstance(count, int) and count > 0 for count in forms.values()) and sum(forms.values()) <= pages
            )
    return False


def weaknesses(scraper: Json) -> list[str]:
    return [
        f"{name!r} {entry['warning']}. Check its values."
        for name, entry in scraper.get("evidence", {}).items()
        if entry["warning"] and name in scraper["locators"]
    ]


def evidence_rows(scraper: Json) -> list[Json]:
    """A row for each field of a scraper that has just been learned."""
    nothing = {"source": "not found", "clue": "", "confidence": 0.0, "samples": []}
    entries = {name: scraper["evidence"].get(name, nothing) for name in scraper["schema"]["properties"]}
    return [
        {
            "field": name,
            "found by": entry["source"],
            "clue": entry["clue"],
            "confidence": float(entry["confidence"]),
            "samples": " | ".join(shorten(value) for value in entry["samples"][:3]),
        }
        for name, entry in entries.items()
    ]


def shorten(value: Any, chars: int = 30) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return text if len(text) <= chars else f"{text[: chars - 3]}..."


def write_scraper(scraper: Json, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(scraper, indent=2, ensure_ascii=False) + "\n", "utf-8")
