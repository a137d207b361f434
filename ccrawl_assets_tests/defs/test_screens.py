"""What the UI shows of checks, partitions and comparisons, after runs in this process."""

import json

import dagster as dg
import lxml.html
import pytest

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.failures import for_the_ui
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.shown import show_repo_of
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets_tests.defs.test_assets import CHAIN, KEYS, key, materialized
from ccrawl_assets_tests.samples import CRAWL, REPO, page, shards
from ccrawl_assets_tests.servers.base import status

MOSTLY_EMPTY = [page(f"blank-{n}", "") for n in range(19)] + [page("text")]

pytestmark = pytest.mark.slow


def shown(instance, extractor, name):
    """A check's latest result, which the UI hides unless it is of the latest file."""
    asset = key(f"markdown_parquet/{extractor}")
    evaluation = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(asset, name)).evaluation
    assert (
        evaluation.target_materialization_data.storage_id
        == instance.fetch_materializations(asset, 1).records[0].storage_id
    )
    return evaluation


def colours(instance, asset):
    states = instance.get_status_by_partition(key(asset), KEYS, partitions.SHARDS)
    return "".join({"MATERIALIZED": "g", "FAILED": "r"}[states[name].value] if states[name] else "-" for name in KEYS)


def message(result):
    return result.get_step_failure_events()[0].step_failure_data.error.message


def test_a_check_stays_failed_over_later_runs_until_its_shard_is_mended(backfill, command, instance, source):
    write_crawl(source.root, CRAWL, [MOSTLY_EMPTY, *shards(2)])
    assert "`min_yield` 0.5" in message(backfill(CHAIN[:2], span=(0, 1)))
    source.fault("00000.warc", status(503))
    for later in (
        lambda: command("--shards", "2"),
        lambda: backfill(CHAIN[:2], span=(1, 2)),
        lambda: backfill(CHAIN[:2]),
    ):
        later()
        check = shown(instance, "raw", "yield")
        assert (check.passed, check.metadata["files"].value, shown(instance, "raw", "schema").passed) == (
            False,
            3,
            True,
        )
        assert f"{KEYS[0]}: 1 row from 20 pages" in check.description
    again = backfill(CHAIN[:2]).run_id  # a backfill counts only its own events
    assert History(instance).latest(key(CHAIN[0]), KEYS)[KEYS[0]].run_id == again
    assert (
        backfill(CHAIN[:2], min_yield=0).success
        and shown(instance, "raw", "yield").description == "All 3 files so far pass."
    )


def test_both_extractors_are_compared_on_every_shard_with_the_same_filters(command, instance):
    command()
    command("--extractor", "wet")
    assert "beside wet on 3 shards" in shown(instance, "raw", "doc_id_overlap").description
    command("--shards", "1", "--overwrite", "--lang", "eng")
    assert all("on 2 shards" in shown(instance, name, "row_counts_agree").description for name in ("raw", "wet"))


def test_finished_work_stays_green_and_keeps_its_time(backfill, command, instance, hub, cli, waits):
    command("--repo", REPO, "--shards", "0-1")
    times, rate = (
        History(instance).latest(key(CHAIN[2]), KEYS),
        json.loads(cli("status", "--json").out)[0]["shards_per_hour"],
    )
    assert "needs `repo`" in message(backfill(CHAIN))
    hub.fault("/api/", status(503), times=99)
    assert "raise `retries`" in message(backfill(CHAIN, repo=REPO))
    assert [colours(instance, asset) for asset in CHAIN] == ["gg-"] * 3 and shown(instance, "raw", "yield").passed
    hub.faults.clear()
    assert backfill(CHAIN, span=(0, 1), repo=REPO).success
    assert all(
        record.timestamp == times[name].timestamp
        for name, record in History(instance).latest(key(CHAIN[2]), KEYS).items()
    )
    assert json.loads(cli("status", "--json").out)[0]["shards_per_hour"] == rate
    hub.fault("/commit/", status(500), times=99)
    backfill(CHAIN, repo=REPO)
    backfill(CHAIN)
    assert [colours(instance, asset) for asset in CHAIN] == ["ggg", "ggg", "ggr"]
    (record,) = instance.fetch_observations(key(CHAIN[2]), 5).records
    assert "the Hub answered 500" in record.asset_observation.metadata["reason"].value


def test_the_sensor_mends_what_a_killed_run_leaves(command, definitions, instance):
    command("--shards", "0-1")
    built = definitions()
    built.resolve_job_def("register_crawl").execute_in_process(instance=instance)
    span = {"dagster/asset_partition_range_start": KEYS[0], "dagster/asset_partition_range_end": KEYS[2]}
    job = built.resolve_job_def("export").get_subset(asset_selection={*map(key, CHAIN[:2])})
    instance.report_run_failed(instance.create_run_for_job(job, tags=span, asset_selection=job.asset_selection))
    assert colours(instance, CHAIN[0]) == "rrr"
    built.resolve_sensor_def("dead_runs")(dg.build_sensor_context(instance))
    assert [colours(instance, asset) for asset in CHAIN[:2]] == ["gg-"] * 2 and shown(instance, "raw", "yield").passed


def test_one_job_exports_and_publishes_without_registering(launch, definitions, instance, hub):
    filled_in = definitions(repo=REPO).resolve_job_def("export_crawl").run_config["ops"]["export_shards"]["config"]
    assert filled_in == {"crawl": "latest", "shards": "0", "extractor": "sift", "repo": REPO}
    result = launch("export_crawl", shards=1, extractor="raw", repo=REPO)
    assert (
        result.success
        and instance.get_dynamic_partitions("shards") == KEYS[1:2]
        and shown(instance, "raw", "yield").passed
    )
    file, commit = (materialized(result, asset)[KEYS[1]] for asset in CHAIN[1:])
    assert (
        commit["url"].value
        == f"{hub.url}/datasets/{REPO}/blob/{hub.datasets[REPO].head}/data/crawl={CRAWL}/000001.parquet"
    )
    assert "path" not in file and len(file["summary"].value["sample"]) == 4
    assert "`shards`" in message(launch("export_crawl", shards="some"))


def test_a_finished_range_is_retired_and_keeps_its_history(launch, command, instance, cli):
    launch("register_crawl")
    command("--shards", "0")
    assert "These have some: CC-MAIN-2026-30" in message(launch("retire_crawl", crawl="2026-03"))
    assert f"not done: {KEYS[1]}, {KEYS[2]}." in message(launch("retire_crawl", crawl="2026-30"))
    assert (
        launch("retire_crawl", crawl="2026-30", shards=0).success
        and instance.get_dynamic_partitions("shards") == KEYS[1:]
    )
    command()
    assert launch("retire_crawl", crawl=CRAWL).success and instance.get_dynamic_partitions("shards") == []
    assert json.loads(cli("status", "--json").out)[0]["done"] == 3
    assert command().counts == "0 written, 3 skipped, 0 failed of 3"


def test_published_extractors_are_compared_on_the_shards_in_common(command, definitions, instance, hub, out):
    command("--repo", "harbour/{extractor}", "--shards", "0-2")
    command("--repo", "harbour/{extractor}", "--shards", "1-2", "--extractor", "sift")
    built, config = definitions(), {"ops": {"extractor_comparison": {"config": {"files": 1}}}}
    result = dg.materialize([built.resolve_assets_def("extractor_comparison")], config, instance)
    metadata = materialized(result, "extractor_comparison")[None]
    assert [(row.data["Shards"], row.data["Rows"]) for row in metadata["extractors"].records] == [("2", "8")] * 2
    assert metadata["documents_in_both"].records[0].data == {"extractor": "sift", "sift": 4, "raw": 4}
    assert all(
        words in metadata["compared"].value
        for words in (f"{CRAWL} shards 1-2", "raw has done 3", "the defaults", "on 1 of them")
    )
    report = lxml.html.parse(out / "report.html")
    assert "no row" not in report.getroot().text_content() and "Home" in report.xpath("string(//pre/mark)")


@pytest.mark.parametrize(
    ("flags", "keys"),
    [
        ("Pass --overwrite, or choose another --out.", "Set `overwrite`, or choose another `out`."),
        ("Set HF_TOKEN, or pass --push=false.", "Set HF_TOKEN, or set `push: false`."),
        ("a--out and --unknown stay", "a--out and --unknown stay"),
    ],
)
def test_messages_name_configuration_keys(flags, keys):
    assert for_the_ui(flags) == keys


def test_a_shard_that_failed_for_another_repo_is_green_again_for_its_own(launch, instance, source, hub, cli):
    export = {"shards": "0", "extractor": "raw"}
    assert launch("export_crawl", repo=REPO, **export).success
    source.fault("00000.warc", status(503))
    assert not launch("export_crawl", repo="harbour/other", **export).success
    assert launch("export_crawl", repo=REPO, **export).success
    assert [colours(instance, asset)[0] for asset in CHAIN[1:]] == ["g", "g"]
    assert [(row["done"], row["failed"]) for row in json.loads(cli("status", "--json").out)] == [(1, 0)]
    assert launch("retire_crawl", crawl=CRAWL).success


def test_shards_of_another_repo_show_as_missing_until_this_one_has_them(backfill, command, definitions, instance, hub):
    command("--repo", "harbour/first", "--shards", "0-1")
    result = backfill(CHAIN, span=(2, 2), repo=REPO)
    assert any("as missing 2 shards" in entry.user_message for entry in instance.all_logs(result.run_id))
    assert [colours(instance, asset) for asset in CHAIN[1:]] == ["ggg", "--g"]
    History(instance).register([f"{CRAWL}/000007"])
    assert colours(instance, CHAIN[2]) == "--g"
    instance.wipe_asset_cached_status([key(CHAIN[2])])
    definitions().resolve_sensor_def("dead_runs")(dg.build_sensor_context(instance))
    assert colours(instance, CHAIN[2]) == "--g"
    assert backfill(CHAIN, span=(0, 1), repo=REPO).success
    assert colours(instance, CHAIN[2]) == "ggg" and len(hub.datasets[REPO].data_paths) == 3


def test_a_repo_keeps_its_shards_when_another_has_had_them_too(command, instance, cli):
    command("--repo", "harbour/first")
    command("--repo", "harbour/first_", "--shards", "0-1")
    assert colours(instance, CHAIN[2]) == "gg-"
    assert f"harbour/first_ has 2 of the 3 shards of {CRAWL}." in cli("status").out
    assert "as missing" not in command("--repo", "harbour/first", "--shards", "0").err
    assert colours(instance, CHAIN[2]) == "ggg"
    assert [(row["repo"], row["committed"]) for row in json.loads(cli("status", "--json").out)] == [
        ("harbour/first", 3)
    ]


def test_a_trial_of_another_recipe_leaves_the_repo_green(command, instance):
    command("--repo", REPO)
    assert "as missing 3 shards" in command("--images=false", "--shards", "1", "--out", "trial").err
    assert [colours(instance, asset) for asset in CHAIN[1:]] == ["-g-", "ggg"]
    assert command("--repo", REPO, "--shards", "0").counts.startswith("0 committed, 1 skipped")
    assert [colours(instance, asset) for asset in CHAIN[1:]] == ["ggg", "ggg"]


def test_a_deployment_shows_its_own_repo(command, instance):
    command("--repo", "harbour/{crawl}", "--images=false")
    for repo, expected in (("", "ggg"), ("harbour/{crawl}", "ggg"), (REPO, "---")):
        show_repo_of(Plan(Options(extractor="raw", repo=repo), EXPORT), History(instance))
        assert colours(instance, CHAIN[2]) == expected


def test_a_run_whose_commits_are_refused_does_not_say_where_the_files_are(launch, instance, hub, waits):
    hub.fault("/commit/", status(500), times=99)
    result = launch("export_crawl", shards="0", extractor="raw", repo=REPO)
    assert not result.success and not any("The files are" in e.user_message for e in instance.all_logs(result.run_id))


def test_a_threshold_stands_until_another_is_given(command, backfill, instance, source):
    write_crawl(source.root, CRAWL, [pages[:3] for pages in shards()], kinds=["wet"])
    command("--extractor", "raw,wet", "--min-overlap", "0.7")
    backfill(CHAIN[:2])
    assert shown(instance, "raw", "doc_id_overlap").passed
    command("--min-overlap", "0.95")
    assert not shown(instance, "raw", "doc_id_overlap").passed


def test_the_comparison_does_without_a_deleted_repo_and_chooses_crawls(command, definitions, instance, source, hub):
    write_crawl(source.root, "CC-MAIN-2020-05", shards(1))
    for crawl in ("CC-MAIN-2020-05", CRAWL):
        command("--crawl", crawl, "--extractor", "raw,wet", "--repo", "harbour/{crawl}-{extractor}")
    del hub.datasets["harbour/CC-MAIN-2020-05-raw"]

    def compared(**config):
        job = definitions().resolve_implicit_global_asset_job_def()
        settings = {"ops": {"extractor_comparison": {"config": config | {"files": 4}}}}
        result = job.execute_in_process(settings, instance, asset_selection=[key("extractor_comparison")])
        return materialized(result, "extractor_comparison")[None]["compared"].value

    assert "Documents are compared on 3 of them" in compared()
    assert f"Compared on {CRAWL} shards 0-2." in compared(crawls="2026-30")
