"""How each score is spread in each language, with pages from every tenth, for the report."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.refine.examples import Example, example_at
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.judging import REPORTED
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.work_files import Item

SAMPLES = "samples"
SAMPLED_ROWS, SAMPLED_PAGES = 1000, 60  # of a file, for each score and language. The pages are some of those rows
MOST_FILES, MOST_LANGUAGES = 50, 20
PAGES_OF_A_TENTH, SHOWN_CHARS, BARS = 2, 600, 40


class Tenth(NamedTuple):
    number: int  # from the best
    most: float
    least: float
    pages: list[Example]


class Distribution(NamedTuple):
    score: str
    language: str
    rows: int  # that the sample stands for
    histogram: list[float]
    tenths: list[Tenth]


class Samples:
    """Of one input file: the rows with the lowest doc_id, which is a hash."""

    def __init__(self, scores: Sequence[str]) -> None:
        self._scores, self._counts = scores, Counter[tuple[str, str]]()
        self._held: dict[tuple[str, str], list[tuple[str, float, Example | None]]] = defaultdict(list)

    def offer(self, verdicts: pa.Table) -> None:
        for score in (score for score in self._scores if REPORTED + score in verdicts.schema.names):
            values = verdicts[REPORTED + score].cast(pa.float64(), safe=False)
            rows = pa.table({"id": verdicts["doc_id"], "value": values, "at": pa.arange(0, len(values))})
            for language in verdicts["language"].unique().to_pylist():
                own = rows.filter(pc.and_(pc.equal(verdicts["language"], language), pc.is_finite(values)))
                self._counts[language, score] += len(own)
                self._add(self._held[language, score], own, verdicts)

    def _add(self, held: list[Any], rows: pa.Table, verdicts: pa.Table) -> None:
        if len(held) == SAMPLED_ROWS:
            rows = rows.filter(pc.less(rows["id"], held[-1][0]))
        held += zip(*rows.to_pydict().values(), strict=True)
        held.sort(key=lambda row: row[:2])
        del held[SAMPLED_ROWS:]
        for place, (name, value, page) in enumerate(held):
            if isinstance(page, int) and place < SAMPLED_PAGES:
                held[place] = (
                    name,
                    value,
                    example_at(verdicts, page, 0, SHOWN_CHARS)._replace(step="", reason="", value=figure(value)),
                )
            elif page is not None and place >= SAMPLED_PAGES:
                held[place] = name, value, None

    def tables(self) -> Iterator[tuple[str, pa.Table]]:
        for (language, score), held in sorted(self._held.items()):
            weight = self._counts[language, score] / max(1, len(held))
            rows = [{"score": score, "value": v, "weight": weight, "page": p and p._asdict()} for _, v, p in held]
            yield from [(language, pa.Table.from_pylist(rows))] * bool(rows)


def figure(value: float) -> str:
    """Probabilities crowd below 1, so they get more digits there."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.8g}" if 0.999 < value < 1 else f"{value:.4g}"


def distributions(space: Workspace, funnel: Funnel, stored: Iterable[Item]) -> list[Distribution]:
    """`stored` has the rows of each input file, in no meaningful order."""
    languages = [one.name for one in sorted(funnel.languages, key=lambda one: -one.rows)[:MOST_LANGUAGES]]
    rows, files = defaultdict(list), Counter[str]()
    for item in stored if space.scores else ():
        for language in languages:
            if files[language] < MOST_FILES and (chunks := item.labelled(f"{SAMPLES}/{language}")):
                files[language] += 1
                for row in (row for table in space.store.tables(item.name, chunks) for row in table.to_pylist()):
                    rows[row["score"], language].append(row)
    return [_spread(s, name, rows[s, name]) for s in space.scores for name in languages if (s, name) in rows]


def _spread(score: str, language: str, rows: list[dict[str, Any]]) -> Distribution:
    rows.sort(key=lambda row: -row["value"])
    total, least, most = sum(row["weight"] for row in rows), rows[-1]["value"], rows[0]["value"]
    histogram, tenths = [0.0] * BARS, defaultdict(list)
    for row, above in zip(rows, accumulate((row["weight"] for row in rows), initial=0), strict=False):
        tenths[min(9, math.floor(10 * above / total + 1e-9))].append(row)
        histogram[min(BARS - 1, int(BARS * (row["value"] / 2 - least / 2) / (most / 2 - least / 2 or 1)))] += row[
            "weight"
        ]
    return Distribution(score, language, round(total), histogram, [_tenth(*entry) for entry in tenths.items()])


def _tenth(number: int, rows: list[dict[str, Any]]) -> Tenth:
    pages = sorted((Example(**row["page"]) for row in rows if row["page"]), key=lambda page: page.doc_id)
    return Tenth(number, rows[0]["value"], rows[-1]["value"], pages[:PAGES_OF_A_TENTH])
