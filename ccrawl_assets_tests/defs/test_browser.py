"""A user registers a crawl and launches a backfill in the browser. Set SCREENSHOTS to a folder to keep pictures."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright

from ccrawl_assets_tests.chromium import launch, needs_chromium
from ccrawl_assets_tests.defs.deployment import Deployment
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import CRAWL, REPO
from ccrawl_assets_tests.servers.base import status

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


def launch_backfill(page, ui, shards):
    page.goto(f"{ui.url}/locations/ccrawl_assets/asset-groups/export/lineage~{SELECTION}/")
    page.get_by_role("button", name="Materialize all").click()
    expect(page.get_by_text("Launch runs to materialize 3 assets")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name=shards, exact=True).click()
    page.get_by_text("Config", exact=True).click()
    page.get_by_role("button", name="Add config").click()
    page.get_by_role("button", name="Save config").wait_for()
    type_config(page, f"ops: {{shards: {{config: {{repo: {REPO}, retries: 1}}}}}}")
    page.get_by_role("button", name="Save config").click()
    with page.expect_response(lambda response: "Launch" in response.url):
        page.get_by_role("button", name=re.compile("^Launch (backfill|.*run)")).click()
    page.goto("about:blank")  # an open graph keeps a core busy


@pytest.mark.deployment
def test_a_backfill_from_the_browser(browser, spawn, command, instance, source, hub, out, tmp_path):
    def finished_runs():
        return sum(run.is_finished for run in instance.get_runs())

    ui = Deployment(spawn, tmp_path / "ui.log", "--source", source.url, "--out", out)
    browser.goto(f"{ui.url}/locations/ccrawl_assets/jobs/register_crawl/playground")
    type_config(browser, "ops: {register: {config: {crawl: 2026-30, shards: 0-2}}}")
    browser.get_by_role("button", name="Launch Run").click()
    eventually(lambda: instance.get_dynamic_partitions("shards") == [f"{CRAWL}/00000{n}" for n in range(3)])
    command("--repo", REPO, "--shards", "0")

    source.fault("00001.warc", status(503))
    launch_backfill(browser, ui, "All")
    eventually(lambda: finished_runs() == 2, 240)
    screenshot(browser, ui, "one-shard-failed", tmp_path)
    assert ui.partitions("hub_commit/raw") == [[0, 2], [1]]

    launch_backfill(browser, ui, "Failed and missing")
    eventually(lambda: finished_runs() == 3, 240)
    screenshot(browser, ui, "all-done", tmp_path)
    assert ui.partitions("hub_commit/raw") == [[0, 1, 2], []]
    assert [len(source.requested(f"0000{n}.warc")) for n in range(3)] == [1, 2, 1]
    assert hub.datasets[REPO].card_totals() == (3, 12)
    assert command("--repo", REPO).counts == "0 committed, 3 skipped, 0 failed of 3"
