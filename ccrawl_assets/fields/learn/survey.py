"""The spots of a group's pages side by side: which stay the same, which belong together, and which is the headline."""

import math
import re
from collections import Counter, defaultdict
from itertools import islice, product
from statistics import fmean

from ccrawl_assets.fields.learn.declared import declared_spots
from ccrawl_assets.fields.learn.regions import is_link
from ccrawl_assets.fields.learn.sample import Sample, label_key
from ccrawl_assets.fields.learn.shown import Shown
from ccrawl_assets.fields.learn.spot import Name, Spot

LEAST_PAGES, MOST_PAGES, SURVEYED_TEXTS = 5, 10, 5000
HEADINGS = {"h1": 0.35, "h2": 0.22, "h3": 0.12, "big": 0.1, "font": 0.05, "b": 0.05, "strong": 0.05}
TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W_]+")  # scripts without spaces are compared by character
OPENING = re.compile(r"(?:[^\W\d]+\.? ){1,3}")


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text.casefold())


class SiteSurvey:
    def __init__(self, sample: Sample) -> None:
        size = max(1, round(fmean(len(page.texts) for page in sample.pages)))
        pages = sample.pages[: min(MOST_PAGES, max(LEAST_PAGES, SURVEYED_TEXTS // size))]
        self.spots = [[*declared_spots(page), *Shown(sample, page).spots()] for page in pages]
        self._others = max(len(pages) - 1, 1)
        self._split_openings()
        alike = Counter(held for spots in self.spots for held in {(spot.place, spot.values[0]) for spot in spots})
        titles = [_tokens(page.root.findtext(".//title") or "")[:100] for page in pages]
        common = Counter(token for title in titles for token in set(title))
        for spots, title in zip(self.spots, titles, strict=True):
            own = [token for token in title if (common[token] - 1) / self._others < 0.8]
            for spot in spots:
                spot.fixity = (alike[spot.place, spot.values[0]] - 1) / self._others
                if spot.values[1:] and spot.fixity < 1:  # a list ends before a link such as `See more`
                    fixed = (n for n, value in enumerate(spot.values) if n and alike[spot.place, value] > self._others)
                    spot.values = spot.values[: next(fixed, None)]
                spot.columns = [("place", spot.place)]
                spot.columns += (
                    [("label", label_key(spot.label.text))] if spot.label and spot.label.weight > 0.5 else []
                )
                if spot.texts:
                    _compare_with_title(spot, title, own)
            _prefer_bare_name(spots, {token for token in title if token not in own})
        self.labels = [{spot.label.text for spot in spots if spot.label} for spots in self.spots]
        self._shown = [{spot.values[0] for spot in spots if spot.texts} for spots in self.spots]
        self._headlines = self._find_headlines()

    def _split_openings(self) -> None:
        """Words that open a place's changing text on most pages are its label, as in `Posted on 3 May`."""
        found: dict[tuple[str, str], list[tuple[int, Spot]]] = defaultdict(list)
        for number, spots in enumerate(self.spots):
            for spot in spots:
                if spot.texts and (opening := OPENING.match(spot.values[0])):
                    words = opening[0].split()
                    for count in range(len(words)):
                        found[spot.place, " ".join(words[: count + 1])].append((number, spot))
        longest: dict[tuple[int, Spot], str] = {}
        for (_, opening_words), holders in found.items():
            is_usual = len({number for number, _ in holders}) >= max(3, 0.7 * len(self.spots))
            if is_usual and len({spot.values[0] for _, spot in holders}) > 0.3 * len(holders) + 0.5:
                longest |= {key: max(longest.get(key, ""), opening_words, key=len) for key in holders}
        for (number, spot), text in longest.items():
            label, rest = Name(text, 0.75, "label"), spot.values[0][len(text) + 1 :]
            marks = [name for name in spot.names if name.kind != "label"]
            self.spots[number].append(Spot((rest,), f"{spot.place} {text}", [label, *marks], spot.texts[:1], label))

    def _find_headlines(self) -> dict[int, Spot]:
        by_place: dict[str, dict[int, Spot]] = defaultdict(dict)
        for number, spots in enumerate(self.spots):
            for spot in sorted(spots, key=lambda spot: -spot.headline)[:10]:
                if spot.headline > 0.25:
                    by_place[spot.place].setdefault(number, spot)
        return max(by_place.values(), key=lambda found: sum(spot.headline for spot in found.values()), default={})

    def headline_text(self, number: int) -> str:
        return self._headlines[number].values[0] if number in self._headlines else ""

    def nearness(self, number: int, spot: Spot) -> float:
        """From 1 beside the headline to 0. A page's own facts follow its headline, and other things' come later."""
        if not spot.texts:
            return 1.0 if spot.values[0] in self._shown[number] else 0.0
        if number not in self._headlines:
            return math.exp(-spot.texts[0].position / 200)
        distance = spot.texts[0].position - self._headlines[number].texts[0].position
        return math.exp(-distance / 80 if distance >= 0 else distance / 15)


def _compare_with_title(spot: Spot, title: list[str], own: list[str]) -> None:
    """`own` are the words of the title that the other pages' titles lack."""
    text, tokens = spot.texts[0], _tokens(spot.values[0][:300])
    if not tokens or len(spot.values[0]) > 300 or (spot.fixity == 1 and tokens[0] not in title):
        return
    contained = sum(token in title for token in tokens) / len(tokens)
    cover = fmean(token in tokens for token in own) if own and contained else 0
    spot.in_title = contained == 1 and any(map(str.isalpha, spot.values[0]))
    size = max(HEADINGS.get(outer.tag, 0) for outer in (text.parent, *islice(text.parent.iterancestors(), 2)))
    looks = size + 0.25 * contained + 0.25 * cover + 0.1 * (own[:1] == tokens[:1] or title[:1] == tokens[:1])
    spot.headline = (
        looks * (1 - spot.fixity**2) * (0.8 if is_link(text) else 1) * (1 if spot.values[0] == text.text else 0.8)
    )


def _prefer_bare_name(spots: list[Spot], template: set[str]) -> None:
    """Where the headline is `Deck Lamp Review`, all titles say `Review`, and the page also has `Deck Lamp`."""
    best = sorted(spots, key=lambda spot: -spot.headline)[:5]
    for top, other in product(best[:1], best[1:]):
        whole, part = top.values[0], other.values[0]
        if (
            other.headline
            and part in whole
            and (rest := {*_tokens(whole.replace(part, " "))})
            and rest <= template
            and not any(map(str.isdigit, rest))
        ):
            top.headline, other.headline = other.headline, top.headline
            return
