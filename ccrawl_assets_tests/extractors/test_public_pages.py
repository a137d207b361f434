import json
import runpy
from pathlib import Path

import pytest

from ccrawl_assets.extractors.page import Page, decode
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets.extractors.sift import markdown_of, sifted
from ccrawl_assets.extractors.sift.model import Model
from ccrawl_assets_tests.samples import SHARED, needs_shared
from training.pages import FOLDS, read_pages
from training.quality import quality

LOST_BY_TRAFILATURA = {
    "code-indent",
    "code-gutter",
    "list-nested",
    "list-start",
    "data-uri",
    "after-html-end",
    "deep-nesting",
}

pytestmark = needs_shared


@pytest.mark.parametrize(("name", "known"), [("raw", set()), ("sift", set()), ("h2m", LOST_BY_TRAFILATURA)])
def test_markdown_cases(name, known):
    folder, failures = SHARED / "cases/markdown", runpy.run_path(str(SHARED / "tools/check_markdown.py"))["failures"]
    cases, failed = json.loads((folder / "cases.json").read_bytes()), {}
    for case in cases:
        page = Page(decode((folder / f"{case['name']}.html").read_bytes(), case["content_type"]), case["url"])
        if problems := failures(case, built_in(name).extract(page)):
            failed[case["name"]] = problems
    assert {case: problems for case, problems in failed.items() if case not in known} == {}


def test_reading_cases():
    folder, failures = SHARED / "cases/reading", runpy.run_path(str(SHARED / "tools/check_markdown.py"))["failures"]
    failed = {}
    for case in json.loads((folder / "cases.json").read_bytes()):
        page = Page(decode((folder / f"{case['name']}.html").read_bytes(), case["content_type"]), case["url"])
        for name in case["extractors"]:
            failed[case["name"], name] = failures(case, built_in(name).extract(page))
    assert {case: problems for case, problems in failed.items() if problems} == {}


# The tests' own weights have not seen these hosts: fold 0, or all of a set that is never trained on.
@pytest.mark.parametrize(
    ("folder", "floors"),
    [
        ("pages/wcxb", {"all": 0.865, "opens": 0.89, "whole": 0.87}),
        ("pages/multilingual", {"all": 0.955, "blocks": 0.91, "headline": 0.91}),
        ("pages/news", {"all": 0.91}),
        ("pages/forums", {"all": 0.85}),
        ("unselected/crawl", {"all": 0.94}),
        ("eval-only/daniel", {"all": 0.9}),
    ],
)
@pytest.mark.slow
def test_quality_on_unseen_hosts_stays_above_its_floors(folder, floors):
    model = Model.decode(Path(__file__).with_name("weights_without_fold_0.bin").read_bytes())
    pages = [page for page in read_pages([SHARED / folder]) if not page.fold(FOLDS) or page.collection == "daniel"]
    documents = [markdown_of(page := labelled.page(), sifted(page, model)) or "" for labelled in pages]
    (scores,) = quality(pages, documents).values()
    assert {name: scores[name] for name, floor in floors.items() if scores[name] < floor} == {}
