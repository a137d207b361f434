"""The schedule's ticks, with their runs in this process."""

import dagster as dg
import pytest

from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.batch_runs import BATCH_TAG
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.defs.test_screens import MOSTLY_EMPTY, shown
from ccrawl_assets_tests.samples import CRAWL, REPO, shards
from ccrawl_assets_tests.servers.base import status

LATER = ["CC-MAIN-2026-34", "CC-MAIN-2026-38"]

pytestmark = pytest.mark.slow


@pytest.fixture
def tick(definitions, instance, monkeypatch, waits):
    """Gives the shards of each run that it launched, or else what it said."""
    monkeypatch.setenv("CCRAWL_ASSETS_BACKOFF", "0")

    def evaluate(runs=True, **options):
        built = definitions(**{"shards": "0", "extractor": "raw"} | options)
        with dg.build_schedule_context(instance, repository_def=built.get_repository_def()) as context:
            result = built.resolve_schedule_def("new_crawls").evaluate_tick(context)
        job = built.resolve_job_def("export")
        for request in result.run_requests:
            if runs:
                selection = {"asset_selection": request.asset_selection, "tags": request.tags}
                job.execute_in_process(request.run_config, instance, raise_on_error=False, **selection)
            else:
                instance.create_run_for_job(job, run_config=request.run_config, tags=request.tags)
        keys = (request.run_config["ops"]["shards"]["config"]["shard_keys"] for request in result.run_requests)
        return [
            key.removeprefix("CC-MAIN-2026-").replace("/00000", "/") for listed in keys for key in listed
        ] or result.skip_message

    return evaluate


def test_crawls_that_appear_while_it_cannot_work_are_exported_later(tick, command, source, hub, monkeypatch):
    command("--repo", REPO, "--shards", "0")
    assert tick(repo=REPO) == f"{CRAWL} is done."
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        for crawl in LATER:
            write_crawl(source.root, crawl, shards(1))
            assert "must wait: Publishing needs a Hub token" in tick(repo=REPO)
    assert "is no repo name" in tick(repo="mistyped")
    assert tick(repo=REPO) == ["34/0", "38/0"] and tick(repo=REPO).count("is done") == 2
    assert tick(repo=REPO) == f"{LATER[1]} is done." and len(hub.datasets[REPO].data_paths) == 3


def test_an_outage_waits_with_backoff_and_uses_up_no_attempt(tick, source, monkeypatch):
    source.fault("00000.warc", status(503), times=4)
    assert [tick() for _ in range(4)] == [["30/0"]] * 4
    with monkeypatch.context() as patch:
        patch.setenv("CCRAWL_ASSETS_BACKOFF", "1000")
        said = tick()
    assert "1 of 1 shard to do. It pauses for 2h1" in said and "the server answered 503" in said
    assert (tick(), tick()) == (["30/0"], f"{CRAWL} is done.")


def test_bad_content_is_set_aside_and_tried_again_with_another_threshold(tick, source):
    write_crawl(source.root, CRAWL, [MOSTLY_EMPTY, *shards(1)])
    assert [tick(shards="all") for _ in range(3)] == [["30/0", "30/1"], ["30/0"], ["30/0"]]
    assert "Set aside after failing three runs: 000000. The file failed its checks (yield" in tick(shards="all")
    assert tick(shards="all", min_yield=0.01) == ["30/0"]


def test_the_queue_is_bounded_and_a_crawl_without_files_waits(tick, instance, source, monkeypatch):
    monkeypatch.setattr(partitions, "SHARDS_PER_RUN", 1)
    monkeypatch.setenv("CCRAWL_ASSETS_MAX_BATCHES", "2")
    listing = (source.root / "collinfo.json").read_text()
    (source.root / "collinfo.json").write_text("[]")
    assert "crawl" in tick()
    (source.root / "collinfo.json").write_text(listing)
    assert tick(runs=False, shards="0-99") == ["30/0", "30/1"]
    assert "2 of its batches are queued or running" in tick(shards="0-99")
    instance.report_run_canceled(instance.get_runs(dg.RunsFilter(tags={BATCH_TAG: "0"}))[0])
    assert [tick(shards="0-99") for _ in range(2)] == [["30/2"], ["30/0"]]
    (source.root / "collinfo.json").write_text(listing.replace("[", '[{"id": "CC-MAIN-2026-99"}, '))
    assert "CC-MAIN-2026-99 must wait" in tick(shards="0-99")


def test_what_is_retired_stays_retired_and_an_outage_of_the_list_is_told(tick, launch, instance, source, cli):
    write_crawl(source.root, CRAWL, [*shards(1), MOSTLY_EMPTY])
    assert tick(shards="all") == ["30/0", "30/1"] and launch("retire_crawl", crawl=CRAWL, shards=0).success
    assert tick(shards="all") == ["30/1"] and instance.get_dynamic_partitions("shards") == [f"{CRAWL}/000001"]
    assert launch("retire_crawl", crawl=CRAWL, force=True).success and shown(instance, "raw", "yield").passed
    assert "000001" not in cli("status").out
    source.fault("collinfo", status(503), times=99)
    said = tick(shards="all")
    assert "collinfo.json, which cannot be read now" in said and f"{CRAWL} is done." in said


@pytest.mark.parametrize(("export_repo", "refine_repo"), [(REPO, "harbour/set-{crawl}"), ("", "harbour/set")])
def test_each_finished_crawl_is_refined_against_the_earlier_ones(
    tick, definitions, instance, source, hub, monkeypatch, export_repo, refine_repo
):
    def refine():
        built = definitions(shards="0", extractor="raw", repo=export_repo)
        with dg.build_sensor_context(instance, repository_def=built.get_repository_def()) as context:
            result = built.resolve_sensor_def("finished_crawls").evaluate_tick(context)
        for request in result.run_requests:
            job = built.resolve_job_def("refine")
            return job.execute_in_process(request.run_config, instance, tags=request.tags, raise_on_error=False).success
        return result.skip_message

    assert "Refine has no repo" in refine()
    for name, value in {"REPO": refine_repo, "QUALITY": "false", "MIN_FREE_GB": "0", "WORKERS": "1"}.items():
        monkeypatch.setenv(f"CCRAWL_ASSETS_REFINE_{name}", value)
    assert tick(repo=export_repo) == ["30/0"] and "has finished no crawl" in refine()
    tick(repo=export_repo)
    hub.fault("/commit/", status(403))
    assert (refine(), refine(), refine()) == (False, True, "Every finished crawl is refined.")
    write_crawl(source.root, LATER[0], shards(1, pages=6))
    assert tick(repo=export_repo) == ["34/0"] and "is done" in tick(repo=export_repo) and refine() is True
    sizes = [len(dataset.rows()) for name, dataset in sorted(hub.datasets.items()) if "/set" in name]
    assert sizes == ([4, 2] if export_repo else [6])
