"""The definitions as the UI and the daemon run them, in this process."""

import json
import os
import signal
from pathlib import Path

import dagster as dg
import pytest

from ccrawl_assets.definitions import Hub, Source, build_definitions
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.runs import HEARTBEAT_TAG, PROCESS_TAG, fail_dead_runs, process_tags
from ccrawl_assets.demo.crawl import archive, shard_path, write_crawl, write_manifest
from ccrawl_assets.options import Options
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import HubServer

CHAIN = ["warc_shard", "markdown_parquet/raw", "hub_commit/raw"]
KEYS = [f"{CRAWL}/{number:06d}" for number in range(3)]


def key(name):
    return dg.AssetKey.from_user_string(name)


def materialized(result, asset):
    events = (event.materialization for event in result.get_asset_materialization_events())
    return {event.partition: event.metadata for event in events if event.asset_key == key(asset)}


def recorded(instance, result, asset):
    """With what the run said again of earlier work."""
    entries = instance.all_logs(result.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    events = (entry.asset_materialization for entry in entries)
    return {event.partition: event.metadata for event in events if event.asset_key == key(asset)}


def failed_checks(result):
    return {f"{e.asset_key.path[1]} {e.check_name}" for e in result.get_asset_check_evaluations() if not e.passed}


def test_the_definitions_load_and_describe_themselves():
    built = build_definitions(Options())
    dg.Definitions.validate_loadable(built)
    specs = {spec.key: spec for spec in built.resolve_all_asset_specs()}
    assert all(spec.description for spec in specs.values())
    assert [dep.asset_key for dep in specs[key("markdown_parquet/wet")].deps] == [key("wet_shard")]
    assert specs[key("markdown_parquet/h2m")].metadata["dagster/column_schema"].columns[0].name == "doc_id"
    assert built.resolve_schedule_def("new_crawls").default_status == dg.DefaultScheduleStatus.STOPPED


@pytest.mark.parametrize("name", ["dagster.yaml", "workspace.yaml"])
def test_the_package_carries_the_top_level_configuration(name):
    assert (Path(__file__).parents[2] / name).read_bytes() == Path(partitions.__file__).with_name(name).read_bytes()


@pytest.mark.slow
def test_a_backfill_skips_the_commands_work_and_fails_only_the_bad_shard(backfill, instance, command, source, hub):
    command("--repo", REPO, "--shards", "0")
    source.fault("00001.warc", status(503))
    result = backfill(CHAIN, repo=REPO)
    assert not result.success
    assert all(sorted(recorded(instance, result, asset)) == [KEYS[0], KEYS[2]] for asset in CHAIN)
    assert len(source.requested("00000.warc")) == 1
    for metadata in recorded(instance, result, CHAIN[1]).values():
        assert (metadata["rows"].value, metadata["languages"].value) == (4, {"eng": 4})
        assert "# Note 0" in metadata["preview"].value
        assert {"convert_seconds", "parquet_bytes", "skipped"} <= metadata.keys()
    assert command("--repo", REPO).counts == "1 committed, 2 skipped, 0 failed of 3"


@pytest.mark.slow
def test_parts_of_the_chain_run_alone(backfill, source, hub, out):
    assert (
        materialized(backfill(["wet_shard"]), "wet_shard")[KEYS[1]]["bytes"].value
        == (source.root / shard_path(CRAWL, 1, "wet")).stat().st_size
    )
    assert backfill(CHAIN[1:2], repo=REPO).success
    assert (hub.requests, len(list(out.glob("*.parquet")))) == ([], 3)
    assert "needs `repo`" in backfill(CHAIN[2:]).get_step_failure_events()[0].step_failure_data.error.message
    assert backfill(CHAIN[2:], repo=REPO).success
    assert hub.datasets[REPO].card_totals() == (3, 12)


@pytest.mark.slow
def test_checks_compare_extractors_that_ran_apart_and_whose_files_are_gone(
    backfill, definitions, instance, source, hub, out
):
    texts = [page(n)._replace(body=prose(n).encode()) for n in range(300)]
    write_crawl(source.root, CRAWL, [texts + [page(f"blank{n}", "") for n in range(100)]])
    assert failed_checks(backfill(["markdown_parquet/raw", "hub_commit/raw"], repo=REPO)) == set()
    assert not list(out.glob("*.parquet"))
    result = backfill(["markdown_parquet/wet"])
    assert result.success
    assert failed_checks(result) == {"wet doc_id_overlap", "wet row_counts_agree", "wet identical_text"}
    overlap = next(e for e in result.get_asset_check_evaluations() if e.check_name == "doc_id_overlap")
    assert overlap.metadata["extractors"].records[0].data["doc_id_overlap"] == pytest.approx(0.75, abs=0.06)
    lenient = definitions(min_row_ratio=0.7).resolve_job_def("export")
    checks = {dg.AssetCheckKey(key("markdown_parquet/wet"), name) for name in ("row_counts_agree", "schema")}
    rerun = lenient.get_subset(asset_selection=set(), asset_check_selection=checks).execute_in_process(
        instance=instance
    )
    assert [e.passed for e in rerun.get_asset_check_evaluations()] == [True, True]


def test_the_report_is_an_asset(command, definitions, instance, out):
    command("--extractor", "raw,wet")
    built = definitions()
    assert dg.materialize([built.resolve_assets_def("extractor_comparison")], None, instance).success
    assert (out / "report.html").exists()


def test_only_dead_runs_are_failed(definitions, instance):
    job = definitions().resolve_job_def("register_crawl")
    here = process_tags()[PROCESS_TAG]
    processes = {"alive": here, "dead": here.rpartition(":")[0] + ":4194000", "elsewhere": "other:1"}
    for name, process in processes.items():
        instance.create_run_for_job(
            job, status=dg.DagsterRunStatus.STARTED, tags={PROCESS_TAG: process, HEARTBEAT_TAG: "0", "name": name}
        )
    assert fail_dead_runs(instance) == 1
    assert [run.tags["name"] for run in instance.get_runs() if run.is_failure] == ["dead"]


def test_another_projects_silent_runs_are_left_alone(instance, monkeypatch):
    monkeypatch.setenv("CCRAWL_ASSETS_HEARTBEAT_TIMEOUT", "-1")
    for name in ("sales_parquet", "hub_commit", "markdown_parquet/mine", "hub_commit/refetch/raw"):
        run = dg.DagsterRun(
            "job", status=dg.DagsterRunStatus.NOT_STARTED, asset_selection={key(name)}, tags={"name": name}
        )
        instance.add_run(run)
    fail_dead_runs(instance)
    assert {run.tags["name"] for run in instance.get_runs() if not run.is_failure} == {"sales_parquet", "hub_commit"}


@pytest.mark.slow
def test_a_backfill_converts_nothing_that_a_command_has_meanwhile_committed(
    backfill, instance, spawn, export_arguments, source, hub
):
    def run_a_command(exchange):
        assert spawn(*export_arguments, "--repo", REPO, "--shards", "1-2", "--out", "elsewhere").wait() == 0
        source.answer(exchange)

    source.fault("00000.warc", run_a_command)
    result = backfill(CHAIN, repo=REPO, parallel=1)
    assert (result.success, sorted(recorded(instance, result, CHAIN[2]))) == (True, KEYS)
    assert (len(source.requested(r"\d\.warc\.gz")), hub.datasets[REPO].card_totals()) == (3, (3, 12))


def test_history_has_the_summary_of_every_published_shard(command, instance, hub, export):
    """One commit lands as its run is stopped. Another was made with a history that is lost."""

    def stop_and_land(exchange):
        os.kill(os.getpid(), signal.SIGINT)
        hub.land_and_lose_reply(exchange)

    export(repo=REPO, shards="0")
    hub.fault("/commit/", stop_and_land)
    assert command("--repo", REPO).code == 1
    assert [summary.rows for summary in History(instance).summaries(key(CHAIN[1]), KEYS).values()] == [4, 4, 4]
    assert command("--repo", REPO).counts == "0 committed, 3 skipped, 0 failed of 3"


def test_a_temporary_history_is_warned_of(definitions, capfd):
    config = {"ops": {"shards": {"config": {"shard_keys": KEYS[:1]}}}}
    definitions().resolve_job_def("export").execute_in_process(config, asset_selection=[key("wet_shard")])
    assert "Set DAGSTER_HOME" in capfd.readouterr().err


@pytest.mark.slow
def test_a_crawl_of_100000_shards_is_registered_only_when_asked_and_counted(
    command, definitions, cli, source, instance
):
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number % 3) for number in range(100_000)])
    assert command("--shards", "5,99999").code == 0
    assert instance.get_dynamic_partitions("shards") == [f"{CRAWL}/000005", f"{CRAWL}/099999"]
    definitions().resolve_job_def("register_crawl").execute_in_process(instance=instance)
    rest = [f"{CRAWL}/{number:06d}" for number in range(99_999) if number != 5]
    assert instance.get_dynamic_partitions("shards")[2:] == rest
    (state,) = json.loads(cli("status", "--json").out)
    assert (state["done"], state["pending"], state["seconds_left"] > 0) == (2, 99_998, True)


@pytest.mark.slow
def test_plug_ins_get_assets_and_checks_and_run_from_configuration(backfill, definitions, installed, out):
    built = definitions(extractor="own:Linked")
    assets = {asset.to_user_string() for asset in built.resolve_all_asset_keys()}
    assert {"markdown_parquet/shout", "hub_commit/refetch/shout", "hub_commit/linked"} <= assets
    result = backfill(["markdown_parquet/shout", "markdown_parquet/raw"], stage="scorer")
    assert (result.success, failed_checks(result)) == (True, set())
    assert materialized(result, "markdown_parquet/shout")[KEYS[0]]["stages"].value == "score@2"
    assert sum(e.asset_key.path[1] == "shout" for e in result.get_asset_check_evaluations()) == 9
    assert {row["score"] for row in rows_in(out)} == {4}


def test_the_source_and_the_hub_are_resources(instance, source, out, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "hf_of_the_team")
    with HubServer() as other:
        other.write_token = "hf_of_the_team"
        resources = {"source": Source(location=source.url), "hub": Hub(endpoint=other.url, token_variable="TEAM_TOKEN")}
        config = {"shard_keys": KEYS, "repo": REPO, "out": str(out), "min_free_gb": 0, "workers": 1}
        job = build_definitions(**resources).resolve_job_def("export")
        job.execute_in_process({"ops": {"shards": {"config": config}}}, instance, asset_selection=list(map(key, CHAIN)))
    assert (other.datasets[REPO].card_totals(), len(source.requested(r"\d.warc.gz"))) == ((3, 12), 3)


@pytest.mark.slow
def test_own_archives_are_registered_backfilled_and_retired_like_a_crawl(definitions, instance, cli, tmp_path, out):
    (tmp_path / "warcs").mkdir()
    for name in ("a [1]...warc.gz", "b.warc.gz"):
        (tmp_path / "warcs" / name).write_bytes(archive([page(name[0])]))
    built = definitions()
    config = {"ops": {"register": {"config": {"archives": "warcs", "name": "mine"}}}}
    built.resolve_job_def("register_crawl").execute_in_process(config, instance)
    first, second = instance.get_dynamic_partitions("shards")
    assert second == "mine/b.warc.gz"
    built.resolve_job_def("export").execute_in_process(
        instance=instance, asset_selection=list(map(key, CHAIN[:2])), partition_key=first
    )
    assert [(row["crawl"], row["done"], row["pending"]) for row in json.loads(cli("status", "--json").out)] == [
        ("mine", 1, 1)
    ]
    flags = ["--archives", "warcs", "--name", "mine", "--extractor", "raw", "--out", out, "--min-free-gb", "0"]
    assert cli("markdown", "export", *flags).counts == "1 written, 1 skipped, 0 failed of 2"
    built.resolve_job_def("retire_crawl").execute_in_process(
        {"ops": {"retire": {"config": {"crawl": "mine"}}}}, instance
    )
    assert instance.get_dynamic_partitions("shards") == []


def test_a_commands_failed_shard_is_red_and_its_checks_are_shown(command, source, instance):
    source.fault("00001.warc", status(503))
    command("--retries", "1")
    states = instance.get_status_by_partition(key(CHAIN[1]), KEYS, partitions.SHARDS)
    assert [states[name].value for name in KEYS] == ["MATERIALIZED", "FAILED", "MATERIALIZED"]
    latest = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key(CHAIN[1]), "yield"))
    assert latest.evaluation.metadata["files"].value == 2
