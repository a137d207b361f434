"""Learns from a release's seed pages and scores on the others."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from ccrawl_assets.errors import UsageError
from ccrawl_assets.fields.inputs import page_in
from ccrawl_assets.fields.learn.examples import as_list
from ccrawl_assets.fields.learn.model import Labeller
from ccrawl_assets.fields.learn.scrapers import learn
from ccrawl_assets.fields.runtime import located, typed
from ccrawl_assets.fields.rwde.release import Group, Query, groups_in


@dataclass(frozen=True)
class FieldScore:
    site: str
    group: str
    query_id: str
    field: str
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    precision: float
    recall: float
    f1: float
    perfect_pages: float
    pages: int
    fields: list[FieldScore]


def matches(found: list[str], truth: list[str], schema: dict[str, Any]) -> tuple[int, int, int]:
    """Counts of right, found and expected values. They must be equal but for white space."""
    expected = set(as_list(typed([" ".join(value.split()) for value in truth], schema)))
    values = set(as_list(typed(found, schema)))
    return len(values & expected), len(values), len(expected)


def evaluate(root: Path, seeds: int, from_query: bool, labeller: Labeller | None) -> Evaluation:
    """Averages over the fields that have a true or a found value on some scored page."""
    fields: list[FieldScore] = []
    perfect: list[bool] = []
    for group in groups_in(root):
        for query in group.queries():
            by_page = _score_pages(group, query, seeds, from_query, labeller)
            perfect += [all(right == found == expected for right, found, expected in page.values()) for page in by_page]
            for name in query.schema["properties"]:
                right, found, expected = (
                    sum(page[name][index] for page in by_page if name in page) for index in range(3)
                )
                if found or expected:
                    shares = right / max(found, 1), right / max(expected, 1), 2 * right / (found + expected)
                    fields.append(FieldScore(group.site, group.group_id, query.query_id, name, *shares))
    if not fields:
        raise UsageError(f"No group has a value on a page beyond its first {seeds}. Lower --seeds.")
    means = (mean(getattr(score, name) for score in fields) for name in ("precision", "recall", "f1"))
    return Evaluation(*means, perfect_pages=mean(perfect), pages=len(perfect), fields=fields)  # type: ignore[misc]


def _score_pages(
    group: Group, query: Query, seeds: int, from_query: bool, labeller: Labeller | None
) -> list[dict[str, tuple[int, int, int]]]:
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
            found = {name: located(root, locators[name]) if name in locators else [] for name in values[index]}
            scored.append(
                {
                    name: matches(found[name], truth, query.schema["properties"][name])
                    for name, truth in values[index].items()
                }
            )
    return scored
