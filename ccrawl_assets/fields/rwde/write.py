"""Writes one query's files into a group of a release."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn.examples import as_list
from ccrawl_assets.fields.learn.scrapers import Learned
from ccrawl_assets.fields.program import as_program
from ccrawl_assets.fields.runtime import scrape
from ccrawl_assets.fields.rwde.release import Group, Query
from ccrawl_assets.fields.rwde.truth import Truth, TruthRow, write_truth
from ccrawl_assets.fields.views import Views

NO_MODEL = "No model was asked: these items follow from the reference locators."


def page_id(index: int) -> str:
    return f"{index:04d}"


def _write(path: Path, content: str | dict[str, Any], mode: str = "w") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8", errors="replace", newline="") as file:
        file.write(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False) + "\n")


def write_page(group: Group, index: int, page: HtmlPage) -> None:
    views = Views(page.root())
    # The charset may have been in an HTTP header, which a release does not keep.
    _write(group.view("raw_html", page_id(index)), page.text if page.text.isascii() else "\ufeff" + page.text)
    _write(group.view("simplified_html", page_id(index)), views.simplified())
    _write(group.view("mapped_html", page_id(index)), views.mapped())


def write_query(group: Group, query: Query, learned: Learned, pages: Sequence[HtmlPage]) -> None:
    locators, folder = learned.scraper["locators"], group.extracted(query.query_id)
    entry = {"query_id": query.query_id, "query": query.text, "schema": query.schema, "reference_xpath": locators}
    _write(group.folder / "query.jsonl", entry, "a")
    truths = {name: Truth(group.truth_heading(query.query_id, name), {}) for name in query.schema["properties"]}
    for index, page in enumerate(pages):
        root, name = page.root(), page_id(index)
        for field, value in scrape(root, learned.scraper).items():
            truths[field].rows[name] = TruthRow(
                page.name, [item if isinstance(item, str) else json.dumps(item) for item in as_list(value)]
            )
        views = Views(root)
        answers = {field: views.answer_items(locator) for field, locator in locators.items()}
        answer_ids = {number for numbers in answers.values() for number in numbers}
        support = views.support_items(list(locators.values()), answer_ids)
        useful = answer_ids | set(support)
        _write(folder / f"{name}_extracted.html", views.extracted(useful))
        derived = {"reasoning": NO_MODEL, "output": "", "useful_item_ids": list(map(str, sorted(useful)))}
        _write(folder / f"{name}_ids.json", learned.ids_records.get(index, derived))
        if group.split == "RFT":
            _write(
                group.extracted(f"{query.query_id}_gt") / f"{name}.json",
                {"answer_item_ids": answers, "support_item_ids": support},
            )
    for field, truth in truths.items():
        write_truth(group.truth_path(query.query_id, field), truth)
    if group.split == "SFT":
        _write(folder / "scraper.jsonl", _scraper_sample(group, query, learned))


def _scraper_sample(group: Group, query: Query, learned: Learned) -> dict[str, Any]:
    seeds = list(map(page_id, learned.seeds))
    return {
        "uid": f"{group.site}/{group.group_id}/{query.query_id}/{'-'.join(seeds)}",
        "domain": group.site,
        "group": group.group_id,
        "query_id": query.query_id,
        "seed_page_ids": seeds,
        "reasoning": f"Generated from the locators by ccrawl-assets. Labels: {learned.scraper['labels']}.",
        "output": as_program(learned.scraper),
    }
