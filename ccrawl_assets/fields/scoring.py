"""Learns from a release's seed pages and scores on the others."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from ccrawl_assets.fields.inputs import page_in
from ccrawl_assets.fields.learn.examples import as_list, typed_labels
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import located, typed
from ccrawl_assets.fields.rwde.release import Group, Query, groups_in
from ccrawl_assets.support.errors import UsageError

CONFIDENCES = (0.0, 0.4, 0.6, 0.8, 0.9)


@dataclass(frozen=True)
class FieldScore:
    site: str
    group: str
    query_id: str
    field: str
    precision: float
    recall: float
    f1: float
    confidence: float
    values: int  # that were found


@dataclass(frozen=True)
class Band:
    """The fields that gave values with at least some confidence."""

    least: float
    fields: int
    precision: float


@dataclass(frozen=True)
class Evaluation:
    precision: float
    recall: float
    f1: float
    perfect_pages: float
    pages: int
    fields: list[FieldScore]
    by_confidence: list[Band]


def evaluate(root: Path, seeds: int, from_query: bool, labeller: Labeller | None) -> Evaluation:
    """Averages over the fields that have a true or a found value on some scored page."""
    fields: list[FieldScore] = []
    perfect: list[bool] = []
    for group in groups_in(root):
        for query in group.queries():
            evidence, by_page = _score_pages(group, query, seeds, from_query, labeller)
            perfect += [all(right == found == expected for right, found, expected in page.values()) for page in by_page]
            for name in query.schema["properties"]:
                right, found, expected = (
                    sum(page[name][index] for page in by_page if name in page) for index in range(3)
                )
                if found or expected:
                    shares = right / max(found, 1), right / max(expected, 1), 2 * right / (found + expected)
                    confidence = evidence[name]["confidence"] if name in evidence else 0.0
                    fields.append(
                        FieldScore(group.site, group.group_id, query.query_id, name, *shares, confidence, found)
                    )
    if not fields:
        raise UsageError(f"No group has a value on a page beyond its first {seeds}. Lower --seeds.")
    precision, recall, f1 = (mean(getattr(score, name) for score in fields) for name in ("precision", "recall", "f1"))
    above = {least: [s.precision for s in fields if s.values and s.confidence >= least] for least in CONFIDENCES}
    bands = [Band(least, len(shares), mean(shares)) for least, shares in above.items() if shares]
    return Evaluation(precision, recall, f1, mean(perfect), len(perfect), fields, bands)


def _score_pages(
    group: Group, query: Query, seeds: int, from_query: bool, labeller: Labeller | None
) -> tuple[dict[str, Any], list[dict[str, tuple[int, int, int]]]]:
    """The first pages are the seeds. The others help the learner only as unlabelled pages."""
    page_ids, truths = group.page_ids(), group.truths(query)
    pages = [page_in(group.view("raw_html", page_id)) for page_id in page_ids]
    values = [
        {name: truth.rows[page_id].values for name, truth in truths.items() if page_id in truth.rows}
        for page_id in page_ids
    ]
    learned = learn(pages, {} if from_query else dict(enumerate(values[:seeds])), query.schema, query.text, labeller)
    scored = []
    for index, page in enumerate(pages):
        if index >= seeds and index not in learned.ids_records and values[index]:
            root, locators = page.root(), learned.scraper["locators"]
            scored.append(
                {
                    name: matches(root, locators.get(name, {"selectors": []}), truth, query.schema["properties"][name])
                    for name, truth in values[index].items()
                }
            )
    return learned.scraper["evidence"], scored


def matches(root: Any, locator: dict[str, Any], truth: list[str], schema: dict[str, Any]) -> tuple[int, int, int]:
    """Counts of right, found and expected values. They must be equal but for white space."""
    mark = locator.get("decimal_mark", "")
    values, expected = (
        set(as_list(typed(located(root, locator, schema), schema, mark))),
        set(typed_labels(truth, schema, mark)),
    )
    return len(values & expected), len(values), len(expected)
