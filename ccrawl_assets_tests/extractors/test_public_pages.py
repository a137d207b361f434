import json
import runpy

import pytest

from ccrawl_assets.extractors.page import Page, decode
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets_tests.samples import SHARED, needs_shared

pytestmark = needs_shared


@pytest.mark.parametrize(("name", "least"), [("raw", 29), ("sift", 29), ("h2m", 20)])
def test_markdown_cases(name, least):
    folder, failures = SHARED / "cases/markdown", runpy.run_path(str(SHARED / "tools/check_markdown.py"))["failures"]
    cases, failed = json.loads((folder / "cases.json").read_bytes()), {}
    for case in cases:
        page = Page(decode((folder / f"{case['name']}.html").read_bytes(), case["content_type"]), case["url"])
        if problems := failures(case, built_in(name).extract(page)):
            failed[case["name"]] = problems
    assert len(cases) - len(failed) >= least, failed


@pytest.mark.parametrize(
    "name",
    ["noscript-unclosed", "svg-unclosed", "map-unclosed", "style-overridden", "implied-ends", "hidden-after-fonts"],
)
def test_reading_cases(name):
    folder, failures = SHARED / "cases/reading", runpy.run_path(str(SHARED / "tools/check_markdown.py"))["failures"]
    case = next(case for case in json.loads((folder / "cases.json").read_bytes()) if case["name"] == name)
    page = Page(decode((folder / f"{name}.html").read_bytes(), case["content_type"]), case["url"])
    assert [
        problem for one in case["extractors"] for problem in failures(case, built_in(one).extract(page) or "")
    ] == []
