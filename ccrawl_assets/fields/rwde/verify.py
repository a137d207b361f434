"""Checks a release's layout and formats, and counts what it holds. Scraper code in it is only ever text."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ccrawl_assets.fields.inputs import page_in, read_json, read_json_lines
from ccrawl_assets.fields.rwde.release import VIEWS, Group, Query, groups_in
from ccrawl_assets.fields.scoring import matches
from ccrawl_assets.support.errors import UsageError

STATISTICS = ("Sites", "Groups", "Queries", "Raw HTML pages", "Query-pages", "Extracted HTML files", "Scraper samples")
IDS_FIELDS = {"reasoning": str, "output": str, "useful_item_ids": list}
ITEM_TRUTH_FIELDS = {"answer_item_ids": dict, "support_item_ids": list}
SCRAPER_FIELDS = dict.fromkeys(("uid", "domain", "group", "query_id", "reasoning", "output"), str) | {
    "seed_page_ids": list
}


def verify(root: Path, apply_locators: bool = False) -> dict[str, Counter[str]]:
    """The statistics by split. With `apply_locators`, also the values that the reference locators reproduce."""
    statistics: dict[str, Counter[str]] = defaultdict(Counter)
    sites = set()
    for group in groups_in(root):
        counts, page_ids = statistics[group.split], set(group.page_ids())
        if not page_ids:
            raise UsageError(f"{group.folder / 'raw_html'} holds no pages.")
        for kind, suffix in VIEWS.items():
            _check_names(group.folder / kind, (suffix,), page_ids)
            # A release may come without a view, but not with part of one.
            paths = [group.view(kind, page_id) for page_id in sorted(page_ids) if (group.folder / kind).exists()]
            if missing := next((path for path in paths if not path.is_file()), None):
                raise UsageError(f"{missing} is missing.")
        counts.update({"Sites": (group.split, group.site) not in sites, "Groups": 1, "Raw HTML pages": len(page_ids)})
        sites.add((group.split, group.site))
        for query in group.queries():
            counts.update({"Queries": 1, "Query-pages": len(page_ids)})
            _check_truth(group, query, page_ids)
            counts.update(_check_annotations(group, query, page_ids))
            if apply_locators:
                counts.update(_reproduced(group, query))
    return statistics


def _check_names(folder: Path, suffixes: tuple[str, ...], page_ids: set[str]) -> None:
    for path in folder.glob("[!.]*"):
        if path.name != "scraper.jsonl" and not any(
            path.name.endswith(s) and path.name.removesuffix(s) in page_ids for s in suffixes
        ):
            raise UsageError(f"{path}: expected the id of a raw page, followed by {' or '.join(suffixes)}.")


def _check_fields(entry: dict[str, Any], fields: Mapping[str, type], place: object) -> None:
    if entry.keys() != fields.keys() or not all(isinstance(entry[name], kind) for name, kind in fields.items()):
        expected = ", ".join(f"{name} ({kind.__name__})" for name, kind in fields.items())
        raise UsageError(f"{place}: expected exactly {expected}.")


def _check_truth(group: Group, query: Query, page_ids: set[str]) -> None:
    for name, truth in group.truths(query).items():
        path, expected = group.truth_path(query.query_id, name), group.truth_heading(query.query_id, name)
        if len(truth.heading) == len(expected) and truth.heading != expected:
            raise UsageError(f"{path}, line 1: expected the heading {' '.join(expected)!r}.")
        for line, page_id in enumerate(truth.rows, 3):
            if page_id not in page_ids:
                raise UsageError(f"{path}, line {line}: there is no raw page {page_id}.")


def _check_annotations(group: Group, query: Query, page_ids: set[str]) -> dict[str, int]:
    folder, items = group.extracted(query.query_id), group.extracted(f"{query.query_id}_gt")
    _check_names(folder, ("_extracted.html", "_ids.json"), page_ids)
    _check_names(items, (".json",), page_ids)
    for path in folder.glob("*_ids.json"):
        _check_fields(read_json(path), IDS_FIELDS, f"{path}, line 1")
    for path in items.glob("*.json"):
        _check_fields(entry := read_json(path), ITEM_TRUTH_FIELDS, f"{path}, line 1")
        lists = [*entry["answer_item_ids"].values(), entry["support_item_ids"]]
        if not all(isinstance(ids, list) and all(isinstance(number, int) for number in ids) for ids in lists):
            raise UsageError(f"{path}, line 1: item ids are lists of whole numbers.")
    samples = 0
    for place, entry in read_json_lines(folder / "scraper.jsonl") if (folder / "scraper.jsonl").exists() else ():
        _check_fields(entry, SCRAPER_FIELDS, place)
        samples += 1
    return {"Extracted HTML files": sum(1 for _ in folder.glob("*_extracted.html")), "Scraper samples": samples}


def _reproduced(group: Group, query: Query) -> Counter[str]:
    counts, truths = Counter[str](), group.truths(query)
    for page_id in group.page_ids() if query.locators else ():
        root = page_in(group.view("raw_html", page_id)).root()
        for name, locator in query.locators.items():
            if row := truths[name].rows.get(page_id):
                hits, found, expected = matches(root, locator, row.values, query.schema["properties"][name])
                counts.update({"Locator results": 1, "Reproduced": hits == found == expected})
    return counts
