"""An export, a repair and a comparison in a browser. Set SCREENSHOTS to a folder to keep pictures."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.chromium import launch, needs_chromium
from ccrawl_assets_tests.defs.deployment import Deployment
from ccrawl_assets_tests.defs.test_assets import CHAIN
from ccrawl_assets_tests.defs.test_screens import MOSTLY_EMPTY
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import CRAWL, REPO, shards

SELECTION = quote('+key:"hub_commit/raw"', safe="")

pytestmark = needs_chromium


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1500, "height": 950}, reduced_motion="reduce")
        page.set_default_timeout(60_000)
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        yield page


def screenshot(page, ui, name, tmp_path):
    page.goto(f"{ui.url}/assets/hub_commit/raw?view=partitions")
    page.get_by_text(f"{CRAWL}/000002").first.wait_for()
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", tmp_path)) / f"{name}.png")


def type_config(page, config):
    page.locator(".CodeMirror").last.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(config)
    expect(page.get_by_text("No errors")).to_be_visible(timeout=60_000)


def launch_backfill(page, ui, shards, repo=REPO):
    page.goto(f"{ui.url}/locations/ccrawl_assets/asset-groups/export/lineage~{SELECTION}/")
    page.get_by_role("button", name="Materialize all").click()
    expect(page.get_by_text("Launch runs to materialize 3 assets")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name=shards, exact=True).click()
    page.get_by_text("Config", exact=True).click()
    page.get_by_role("button", name="Add config").click()
    page.get_by_role("button", name="Save config").wait_for()
    type_config(page, f"ops: {{shards: {{config: {{repo: {repo}, min_yield: 0}}}}}}")
    page.get_by_role("button", name="Save config").click()
    with page.expect_response(lambda response: "Launch" in response.url):
        page.get_by_role("button", name=re.compile("^Launch (backfill|.*run)")).click()
    page.goto("about:blank")  # an open graph keeps a core busy


@pytest.mark.slow
@pytest.mark.deployment
def test_an_export_a_repair_and_a_comparison_from_the_browser(
    browser, spawn, command, instance, source, hub, out, tmp_path
):
    def wait_for_runs(count):
        eventually(lambda: sum(run.is_finished for run in instance.get_runs()) == count, 240)

    write_crawl(source.root, CRAWL, [shards()[0], MOSTLY_EMPTY, shards()[2]])
    ui = Deployment(spawn, tmp_path / "ui.log", "--source", source.url, "--out", out)
    browser.goto(f"{ui.url}/locations/ccrawl_assets/jobs/export_crawl/playground")
    expect(browser.locator(".CodeMirror").last).to_contain_text("extractor: sift", timeout=60_000)
    type_config(browser, f"ops: {{export_shards: {{config: {{shards: 0-2, extractor: raw, repo: {REPO}}}}}}}")
    with browser.expect_response(lambda response: "Launch" in response.url):
        browser.get_by_role("button", name="Launch Run").click()
    browser.goto("about:blank")
    ui.backfill(CHAIN, eventually(lambda: instance.get_dynamic_partitions("shards")))  # without a repo
    wait_for_runs(2)
    screenshot(browser, ui, "one-shard-failed", tmp_path)
    assert [ui.partitions(asset) for asset in CHAIN] == [[[0, 1, 2], []], [[0, 2], [1]], [[0, 2], [1]]]
    assert ui.checks("markdown_parquet/raw") == {"yield": "FAILED"}

    launch_backfill(browser, ui, "Failed and missing")
    command("--repo", "harbour/other", "--extractor", "sift", "--shards", "0")
    wait_for_runs(3)
    screenshot(browser, ui, "all-done", tmp_path)
    assert ui.partitions("hub_commit/raw") == [[0, 1, 2], []] and hub.datasets[REPO].card_totals() == (3, 9)
    eventually(lambda: ui.checks("markdown_parquet/raw") == ui.checks("markdown_parquet/sift") == {})
    assert not any("did not yield" in entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id))

    command("--repo", "harbour/second", "--shards", "0")
    assert ui.partitions("hub_commit/raw") == [[0], []]
    launch_backfill(browser, ui, "Failed and missing", "harbour/second")
    eventually(lambda: len(hub.datasets["harbour/second"].data_paths) == 3, 240)
    wait_for_runs(4)
    assert ui.partitions("hub_commit/raw") == [[0, 1, 2], []]

    browser.goto(f"{ui.url}/assets/extractor_comparison")
    browser.get_by_role("button", name="Materialize").first.click()
    browser.get_by_role("button", name="Confirm").click()  # that some extractors have not run
    wait_for_runs(5)
    browser.reload()
    browser.goto(browser.get_by_role("link", name=re.compile(r"^http.*\.html")).inner_text())
    assert f"{CRAWL} shard 0." in browser.inner_text("body") and "DEBUG" not in (tmp_path / "ui.log").read_text()
