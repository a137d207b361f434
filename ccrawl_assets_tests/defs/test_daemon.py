"""The schedule under a real daemon, and batches on Celery workers."""

import glob
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import dagster as dg
import psutil
import pytest

from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.due import EXPORT_TAG
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.instance import open_instance
from ccrawl_assets.defs.keys import refine_key
from ccrawl_assets.defs.runs import PROCESS_TAG
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.defs.deployment import AGAIN, CANCEL, START_SCHEDULE, Deployment
from ccrawl_assets_tests.defs.test_schedule import LATER
from ccrawl_assets_tests.defs.test_screens import MOSTLY_EMPTY
from ccrawl_assets_tests.processes import end_tree, eventually
from ccrawl_assets_tests.samples import CRAWL, REPO, shards
from ccrawl_assets_tests.servers.base import free_port, status
from ccrawl_assets_tests.servers.s3 import needs_rclone

DEPLOY = Path(__file__).parents[2] / "deploy"
INITDB = shutil.which("initdb") or next(iter(glob.glob("/usr/lib/postgresql/*/bin/initdb")), None)
needs_cluster = pytest.mark.skipif(
    not (INITDB and shutil.which("redis-server") and importlib.util.find_spec("dagster_celery")),
    reason="needs PostgreSQL, Redis and the cluster extra",
)


def published(hub):
    return len(hub.datasets[REPO].data_paths) if REPO in hub.datasets else 0


@pytest.mark.slow
@pytest.mark.deployment
def test_the_schedule_exports_each_crawl_once_through_a_missing_token_a_restart_an_outage_and_a_kill(
    spawn, command, instance, source, hub, out, tmp_path, monkeypatch
):
    monkeypatch.setenv("CCRAWL_ASSETS_BACKOFF", "1")
    flags = ["--source", source.url, "--out", out, "--repo", REPO, "--extractor", "raw", "--shards", "0-1"]
    write_crawl(source.root, CRAWL, [*shards(1), MOSTLY_EMPTY])
    for _ in range(3):
        command("--repo", REPO, "--shards", "1")
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        ui = Deployment(spawn, tmp_path / "first.log", *flags)
    assert ui.ask(START_SCHEDULE)["startSchedule"]["__typename"] == "ScheduleStateResult"
    eventually(lambda: f"{CRAWL} must wait: Publishing needs a Hub token" in ui.ticks(), 150)
    assert "Set aside after failing three runs: 000001" in ui.ticks()
    assert "there is no Hub token" in (tmp_path / "first.log").read_text() and ui.stop() == 0

    for crawl in LATER:
        write_crawl(source.root, crawl, shards())
    source.requests.clear()
    source.fault("2026-34.*00001.warc", status(503))
    source.fault("2026-38.*00000.warc", source.stall)
    ui = Deployment(spawn, tmp_path / "ui.log", *flags, "--retries", 1, "--min-yield", 0)
    eventually(lambda: source.requested("2026-38.*00000.warc"), 300)
    (stalled,) = (run for run in instance.get_runs() if run.tags.get(EXPORT_TAG, "").startswith(LATER[1]))
    end_tree(psutil.Process(int(stalled.tags[PROCESS_TAG].rpartition(":")[2])))
    eventually(lambda: published(hub) == 6 and all(run.is_finished for run in instance.get_runs()), 400)
    assert ui.partitions("hub_commit/raw") == [[0, 0, 0, 1, 1, 1], []] and ui.checks("markdown_parquet/raw") == {}
    assert (len(source.requested(r"2026-3[04].*\d\.warc\.gz")), hub.datasets[REPO].card_totals()) == (5, (6, 21))

    retiring = ui.launch("retire_crawl", "retire", crawl=CRAWL, shards=1)
    eventually(lambda: instance.get_run_by_id(retiring).is_finished, 120)
    assert ui.partitions("hub_commit/raw") == [[0, 0, 0, 1, 1], []]
    members = ui.process.children(recursive=True)
    assert ui.stop() == 0
    eventually(
        lambda: not any(member.is_running() and member.status() != psutil.STATUS_ZOMBIE for member in members), 60
    )


@pytest.mark.slow
@pytest.mark.deployment
def test_a_cancelled_backfill_is_executed_again_for_only_the_rest(spawn, command, instance, source, hub, out, tmp_path):
    write_crawl(source.root, CRAWL, shards(4))
    History(instance).register(keys := [f"{CRAWL}/{number:06d}" for number in range(4)])
    ui = Deployment(spawn, tmp_path / "ui.log", "--source", source.url, "--parallel", 1)
    source.fault("00001.warc", source.stall)
    config = {"ops": {"shards": {"config": {"repo": REPO, "out": "relative"}}}}
    backfill = ui.backfill(["warc_shard", "markdown_parquet/raw", "hub_commit/raw"], keys, runConfigData=config)
    eventually(lambda: source.requested("00001.warc"), 180)
    ui.ask(CANCEL, id=backfill)
    eventually(lambda: instance.get_backfill(backfill).status.value == "CANCELED", 180)
    assert len(list(Path("relative").glob("*.parquet"))) == 1
    command("--repo", REPO, "--shards", "1-2")
    source.requests.clear()
    finish(instance, ui.ask(AGAIN, id=backfill)["reexecutePartitionBackfill"]["backfillId"])
    assert [route[-13:] for route, _ in source.requests if route.endswith(".warc.gz")] == ["00003.warc.gz"]
    assert published(hub) == 4 and not list(Path("relative").glob("*.parquet"))
    assert ui.partitions("hub_commit/raw") == [[0, 1, 2, 3], []]


@pytest.fixture
def start(tmp_path):
    started = []

    def run(*command, **settings):
        with (tmp_path / f"process-{len(started)}.log").open("w") as log:
            started.append(psutil.Popen(list(map(str, command)), stdout=log, stderr=subprocess.STDOUT, **settings))
        return started[-1]

    yield run
    for process in reversed(started):
        end_tree(process)


@pytest.fixture
def servers(start, monkeypatch):
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
    postgres_port, redis_port, programs = free_port(), free_port(), Path(INITDB).resolve().parent
    with tempfile.TemporaryDirectory() as data:
        if owner:
            shutil.chown(data, "postgres")
        subprocess.run(
            [INITDB, "-D", data, "-U", "dagster", "-A", "trust", "--no-sync"],
            check=True,
            capture_output=True,
            cwd=data,
            **owner,
        )
        postgres = start(
            programs / "postgres",
            "-D",
            data,
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            postgres_port,
            "-k",
            data,
            cwd=data,
            **owner,
        )
        start("redis-server", "--bind", "127.0.0.1", "--port", redis_port, "--save", "")
        eventually(
            lambda: not subprocess.call([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(postgres_port)])
        )
        monkeypatch.setenv(
            "CCRAWL_ASSETS_POSTGRES_URL", f"postgresql+psycopg2://dagster@127.0.0.1:{postgres_port}/postgres"
        )
        monkeypatch.setenv("CCRAWL_ASSETS_REDIS_URL", f"redis://127.0.0.1:{redis_port}/0")
        yield
        end_tree(postgres)


@pytest.fixture
def worker(start, tmp_path):
    """Starts a Celery worker that shares no folder with the others."""

    def start_worker(name):
        shutil.copytree(DEPLOY, tmp_path / name)
        own = dict.fromkeys(("DAGSTER_HOME", "XDG_DATA_HOME"), str(tmp_path / name))
        own["PYTHONPATH"] = f"{tmp_path / name}:{os.environ['PYTHONPATH']}"
        flags = ["-A", "dagster_celery.app", "worker", "-P", "solo", "-Q", "dagster", "-n", name]
        return start(sys.executable, "-m", "celery", *flags, env=os.environ | own)

    return start_worker


def finish(instance, backfill):
    eventually(lambda: instance.get_backfill(backfill).status.value.startswith("COMPLETED"), 300)
    assert instance.get_backfill(backfill).status.value == "COMPLETED_SUCCESS"


@needs_cluster
@needs_rclone
@pytest.mark.slow
@pytest.mark.deployment
def test_backfills_of_an_export_and_of_refine_each_survive_a_killed_worker(
    servers, bucket, worker, spawn, source, hub, home, installed, tmp_path, monkeypatch
):
    count = partitions.SHARDS_PER_RUN + 5
    write_crawl(source.root, CRAWL, shards(count, 1))
    shutil.copytree(DEPLOY, home)
    settings = {"SOURCE": source.url, "REPO": REPO, "COMMIT_BATCH": "20", "MIN_FREE_GB": "0", "WORKERS": "1"}
    settings |= {"STAGE": "own:Translate", "HEARTBEAT_TIMEOUT": "30"}
    refining = {"WORK": "s3://team", "REPO": "harbour/set", "QUALITY": "false", "MIN_FREE_GB": "0", "WORKERS": "1"}
    refining["INPUTS"] = f"hf://datasets/{REPO}"
    for name, value in (settings | {f"REFINE_{name}": value for name, value in refining.items()}).items():
        monkeypatch.setenv(f"CCRAWL_ASSETS_{name}", value)
    with open_instance() as instance:
        History(instance).register(f"{CRAWL}/{number:06d}" for number in range(count))
        workers = {name: worker(name) for name in "ab"}
        ui = Deployment(spawn, tmp_path / "ui.log")
        source.fault("00050.warc", source.stall)
        backfill = ui.backfill(
            ["warc_shard", "markdown_parquet/shout", "hub_commit/shout"], instance.get_dynamic_partitions("shards")
        )
        eventually(lambda: source.requested("00050.warc") and published(hub) >= 20, 180)
        (busy,) = (name for name in workers if list((tmp_path / name).rglob("*000050.lock")))
        workers.pop(busy).kill()
        finish(instance, backfill)
        assert ui.partitions("hub_commit/shout") == [list(range(count)), []]
        dataset = hub.datasets[REPO]
        committed = sorted(path for commit in dataset.commits for path in commit if path.startswith("data/"))
        assert committed == dataset.data_paths and dataset.card_totals() == (count, count)
        assert {(row["extractor"], row["language"]) for row in dataset.rows()} == {("shout@1", "deu")}

        workers["c"] = worker("c")
        assets = build_definitions().resolve_implicit_global_asset_job_def()
        assert assets.execute_in_process(instance=instance, asset_selection=[refine_key("inputs")]).success
        hub.requests.clear()
        hub.fault("000050.parquet", hub.stall)
        steps = [f"refine/{name}" for name in ("scores", "clusters", "rows", "dataset", "hub_commit")]
        backfill = ui.backfill(steps, keys := instance.get_dynamic_partitions(partitions.REFINE_INPUTS))
        eventually(lambda: hub.requested("000050.parquet"), 180)
        (run,) = instance.get_runs(dg.RunsFilter(tags={"dagster/asset_partition_range_start": keys[0]}))
        (busy,) = (one for one in workers.values() if run.tags[PROCESS_TAG].endswith(f":{one.pid}"))
        busy.kill()
        finish(instance, backfill)
    (row,) = hub.datasets["harbour/set"].rows()
    assert row["cluster_size"] == count
    assert len(hub.requested("000010.parquet")) == 2  # once to score it and once for its rows, in spite of the kill
