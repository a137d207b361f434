"""What a page's JSON-LD says about the page itself, and not about its site, its comments or its products' reviews."""

import json
import re
from html import unescape
from itertools import chain
from typing import Any

WORK = re.compile(r"Article|Posting|Recipe|Report|Review\b|HowTo|Question|Blog$|CreativeWork|Episode|Course")
PAGE = re.compile(r"Page$")
TELLING = ('"datePublished"', '"author"', '"headline"', '"dateCreated"')
NAME_KEYS = ("name", "givenName", "additionalName", "familyName")
MAX_SCRIPT_CHARS = 1 << 20

_decoder = json.JSONDecoder(strict=False)  # pages leave raw line ends in strings


class LinkedData:
    def __init__(self, scripts: list[str]) -> None:
        self._things = [thing for script in scripts for thing in _things_in(script)]
        kinds = [(_kind(thing), thing) for thing in self._things]
        self._about_page = [thing for pattern in (WORK, PAGE) for kind, thing in kinds if pattern.search(kind)]

    def text(self, name: str) -> str:
        values = (thing.get(name) for thing in self._about_page)
        return (
            unescape(next((value for value in values if value and isinstance(value, str)), ""))
            .encode(errors="ignore")
            .decode()
        )

    def authors(self) -> list[str]:
        given: object = next((thing["author"] for thing in self._about_page if thing.get("author")), [])
        return [unescape(name).encode(errors="ignore").decode() for name in map(self._name, _listed(given)) if name]

    def _name(self, author: object) -> str:
        if isinstance(author, dict):
            same = (thing for thing in self._things if "@id" in author and thing.get("@id") == author["@id"])
            return next(filter(None, map(_name_of, chain([author], same))), "")
        return author if isinstance(author, str) else ""


def _name_of(person: dict[str, Any]) -> str:
    whole, *parts = (next(iter(_listed(person.get(key))), None) for key in NAME_KEYS)
    return whole if whole and isinstance(whole, str) else " ".join(part for part in parts if isinstance(part, str))


def _listed(value: object) -> list[Any]:
    return value[:100] if isinstance(value, list) else [value]


def _kind(thing: dict[str, Any]) -> str:
    return " ".join(kind for kind in _listed(thing.get("@type")) if isinstance(kind, str))


def _things_in(script: str) -> list[dict[str, Any]]:
    if len(script) > MAX_SCRIPT_CHARS or not any(key in script for key in TELLING):
        return []
    start = min(found for found in (script.find("{"), script.find("["), len(script)) if found >= 0)
    try:
        things = _listed(_decoder.raw_decode(script, script.find("{") if "CDATA[" in script[:40] else start)[0])
    except (ValueError, RecursionError):
        return []
    for key in ("@graph", "mainEntity"):
        things += [
            inner for thing in things if isinstance(thing, dict) and key in thing for inner in _listed(thing[key])
        ]
    return [thing for thing in things if isinstance(thing, dict)]
