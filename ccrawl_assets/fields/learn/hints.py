"""What a property's `enum`, `pattern` and `examples` say of its values."""

import re
from contextlib import suppress
from typing import Any

from ccrawl_assets.fields.runtime import item_schema

MAX_MATCHED_CHARS = 300


def shape(value: Any) -> set[str]:
    """Pairs of character classes: `$1,200` and `$980` are alike, and unlike `In stock`."""
    classes = re.sub(r"\d+", "9", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", f"^{str(value)[:200]}~"))
    return {classes[at : at + 2] for at in range(len(classes) - 1)}


def likeness(value: Any, other: Any) -> float:
    """In shape and length, from about 0.3 to 1."""
    one, two, sizes = shape(value), shape(other), (len(str(value)), len(str(other)))
    return (0.35 + 0.65 * len(one & two) / len(one | two)) * (min(sizes) / max(*sizes, 1)) ** 0.15


def _scalars(given: Any) -> list[str]:
    listed = given if isinstance(given, list) else []
    flat = (item for entry in listed for item in (entry if isinstance(entry, list) else [entry]))
    return [str(item) for item in flat if isinstance(item, str | int | float) and item != ""]


class Hints:
    def __init__(self, schema: dict[str, Any]) -> None:
        keys = schema | item_schema(schema)
        self.examples, options = _scalars(keys.get("examples"))[:20], _scalars(keys.get("enum"))
        self.rule, self._whole, self._part = "", None, None
        self.faults = {
            key: "is no list of texts or numbers"
            for key, read in (("enum", options), ("examples", self.examples))
            if keys.get(key) and not read
        }
        if options:
            listed = "|".join(map(re.escape, sorted(options, key=len, reverse=True)))
            self._whole, self._part = (
                re.compile(f"^(?:{listed})$", re.I),
                re.compile(rf"(?<![\w-])(?:{listed})(?![\w-])"),
            )
            self.rule = "enum"
        elif pattern := keys.get("pattern"):
            with suppress(re.error, TypeError, OverflowError, RecursionError):
                self._whole = re.compile(pattern)
                self._part = re.compile(rf"(?<!\w)(?:{pattern.removeprefix('^').removesuffix('$')})(?!\w)")
                self.rule = "pattern"
            if not self.rule:
                self.faults["pattern"] = "is no regular expression that Python reads"

    def allows(self, text: str) -> bool:
        return not (self.rule and self._whole) or bool(self._whole.search(text[:MAX_MATCHED_CHARS]))

    def allowed_part(self, text: str) -> str:
        if self.allows(text):
            return text
        found = self._part and self._part.search(text[:MAX_MATCHED_CHARS])
        return found[0] if found else ""
