"""How often a field has a value and what those look like, and how that departs from what was learned."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ccrawl_assets.fields.forms import form_of
from ccrawl_assets.fields.runtime import found_texts, typed_values

Json = dict[str, Any]
SAMPLES = 5
SAMPLE_CHARS = 200
LEAST_GAP = 0.15
LEAST_DEVIATIONS = 2.2  # a few pages differ from a few others by chance
LEAST_REPEATS = 5


@dataclass
class Profile:
    pages: int = 0
    forms: Counter[str] = field(default_factory=Counter)  # of each page's first value
    samples: list[Any] = field(default_factory=list)  # the first values that differ

    @property
    def filled(self) -> int:
        return self.forms.total()

    @property
    def fill_rate(self) -> float:
        return self.filled / max(self.pages, 1)

    def add(self, texts: list[str], value: Any) -> None:
        self.pages += 1
        if value not in (None, []):
            self.forms[form_of(texts[0])] += 1
            if len(self.samples) < SAMPLES and (short := _shortened(value)) not in self.samples:
                self.samples.append(short)

    def to_json(self) -> Json:
        return {"samples": self.samples, "pages": self.pages, "forms": dict(self.forms)}

    @classmethod
    def from_json(cls, stored: Json) -> "Profile":
        return cls(stored["pages"], Counter(stored["forms"]), stored["samples"])

    def departures_from(self, learned: "Profile") -> list[str]:
        found = []
        if _differ((self.filled, self.pages), (learned.filled, learned.pages)):
            found.append(
                f"has a value on {self.filled:,} of {self.pages:,} pages, "
                f"and had one on {learned.filled:,} of {learned.pages:,} when it was learned"
            )
        gains = {
            form: count / self.filled - learned.forms[form] / learned.filled
            for form, count in self.forms.items()
            if _differ((count, self.filled), (learned.forms[form], learned.filled))
        }
        if gains and gains[form := max(gains, key=gains.__getitem__)] > 0:
            found.append(
                f'has the form "{form}" in {self.forms[form]:,} of {self.filled:,} values, '
                f'and was learned as "{learned.forms.most_common(1)[0][0]}"'
            )
        if len(self.samples) == 1 and self.filled >= LEAST_REPEATS and len(learned.samples) == SAMPLES:
            found.append(f"is {self.samples[0]!r} on every page, and varied when it was learned")
        return found


class Scraping:
    """Applies a scraper, and keeps a profile of each field."""

    def __init__(self, scraper: Json) -> None:
        self.scraper, self.pages = scraper, 0
        self.profiles = {name: Profile() for name in scraper["schema"]["properties"]}

    def values(self, root: Any) -> Json:
        texts = found_texts(root, self.scraper)
        values = typed_values(texts, self.scraper)
        self.pages += 1
        for name, profile in self.profiles.items():
            profile.add(texts.get(name, []), values[name])
        return values

    def drift(self) -> list[str]:
        """Scrapers of format version 1 do not say what they learned."""
        return [
            f"{name!r} {departure}."
            for name, evidence in self.scraper.get("evidence", {}).items()
            if name in self.scraper["locators"]
            for departure in self.profiles[name].departures_from(Profile.from_json(evidence))
        ]


def _shortened(value: Any) -> Any:
    if isinstance(value, list):
        return [_shortened(item) for item in value[:SAMPLES]]
    return value[:SAMPLE_CHARS] if isinstance(value, str) else value


def _differ(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether two shares, each a count and its total, are further apart than chance explains."""
    if not (one[1] and other[1]):
        return False
    gap, pooled = abs(one[0] / one[1] - other[0] / other[1]), (one[0] + other[0]) / (one[1] + other[1])
    return gap >= max(LEAST_GAP, LEAST_DEVIATIONS * math.sqrt(pooled * (1 - pooled) * (1 / one[1] + 1 / other[1])))
