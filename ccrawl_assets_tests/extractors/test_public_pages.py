import json
import runpy

import pytest

from ccrawl_assets.extractors.page import Page, decode
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets_tests.samples import SHARED, needs_shared
from training.pages import read_pages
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


# The weights were trained on all these sets but the last, so their floors catch a broken rule and not a worse model.
@pytest.mark.parametrize(
    ("folder", "step", "floors"),
    [
        ("pages/wcxb", 6, {"all": 0.89, "opens": 0.9, "whole": 0.87}),
        ("pages/news", 1, {"all": 0.96, "opens": 0.92, "whole": 0.94}),
        ("pages/forums", 1, {"all": 0.86, "whole": 0.85}),
        ("eval-only/daniel", 1, {"all": 0.89}),
    ],
)
@pytest.mark.slow
def test_quality_stays_above_its_floors(folder, step, floors):
    pages = read_pages([SHARED / folder])[::step]
    (scores,) = quality(pages, [built_in("sift").extract(page.page()) or "" for page in pages]).values()
    assert {name: scores[name] for name, floor in floors.items() if scores[name] < floor} == {}
