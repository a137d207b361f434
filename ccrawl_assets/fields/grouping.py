"""Groups a site's pages by structure, one page at a time and without comparing all pairs."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from typing import Any

from ccrawl_assets.fields.runtime import BLOCKS

SKETCH_SIZE = 192
SAME_STRUCTURE = 0.55  # least estimated Jaccard similarity to a group's page
PROBES = 24  # of a sketch's lowest hashes, by which it finds pages worth comparing
POSTINGS = 64
CANDIDATES = 8
VARIABLE_PARTS = re.compile(r"[\d_-]+")

Sketch = frozenset[int]


def sketch(root: Any) -> Sketch:
    """The lowest hashes of the page's distinct chains of three elements, so repeats and text do not count."""
    chains, hashes = {root: ("", "")}, set()
    for element in root.iterdescendants("*"):
        mark = element.get("class") or element.get("id") or ""
        step = f"{element.tag}.{VARIABLE_PARTS.sub('', mark.partition(' ')[0])}"
        above = chains.get(element.getparent(), ("", ""))
        chains[element] = above[1], step
        if mark or element.tag in BLOCKS:
            hashes.add(zlib.crc32(f"{above} {step}".encode()) * 2654435761 % 2**32)
    return frozenset(heapq.nsmallest(SKETCH_SIZE, hashes or {0}))


def similarity(one: Sketch, other: Sketch) -> float:
    lowest = heapq.nsmallest(SKETCH_SIZE, one | other)
    return len(one.intersection(other, lowest)) / len(lowest)


class Grouper:
    """Keeps only the pages that are unlike all before them in their group, so memory follows the templates."""

    def __init__(self) -> None:
        self._exemplars: list[tuple[Sketch, int]] = []
        self._index: dict[tuple[str, int], list[int]] = defaultdict(list)
        self._parents: list[int] = []
        self._pages: list[tuple[str, int]] = []

    def add(self, site: str, page: Sketch) -> None:
        probes = [(site, value) for value in heapq.nsmallest(PROBES, page)]
        votes = Counter(exemplar for probe in probes for exemplar in self._index.get(probe, ()))
        alike = [
            (similarity(page, known), group)
            for known, group in (self._exemplars[n] for n, _ in votes.most_common(CANDIDATES))
        ]
        groups = {self._root(group) for score, group in alike if score >= SAME_STRUCTURE}
        own = min(groups, default=len(self._parents))
        self._parents += [] if groups else [own]
        for group in groups:
            self._parents[group] = own
        if max(alike, default=(0, 0))[0] < (1 + SAME_STRUCTURE) / 2:
            for probe in probes:
                self._index[probe] = [*self._index[probe][1 - POSTINGS :], len(self._exemplars)]
            self._exemplars.append((page, own))
        self._pages.append((site, own))

    def _root(self, group: int) -> int:
        while self._parents[group] != group:
            self._parents[group] = group = self._parents[self._parents[group]]
        return group

    def group_ids(self) -> list[str]:
        """For each page added. A site's groups are numbered from the largest."""
        pages = [(site, self._root(group)) for site, group in self._pages]
        names, used = {}, Counter[str]()
        for (site, group), _ in Counter(pages).most_common():
            names[site, group] = f"group{used[site]:03d}"
            used[site] += 1
        return [names[page] for page in pages]
