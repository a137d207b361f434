"""The real process under signals, company and a short disk."""

import resource
import signal
import subprocess

import pytest

from ccrawl_assets.corpus.folder import OutFolder
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in, shards
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.soak import is_gone, soak


@pytest.mark.slow
def test_kill_9_loses_nothing_and_leaves_no_run_started(tmp_path, instance):
    assert soak(tmp_path, kills=3, others=0.7)["kills"] == 3
    assert all(run.is_finished for run in instance.get_runs())


@pytest.mark.parametrize(("number", "stalled"), [(signal.SIGINT, "download"), (signal.SIGTERM, "commit")])
@pytest.mark.slow
def test_a_signal_stops_a_stalled_run_in_good_order(
    spawn, command, export_arguments, source, hub, instance, out, number, stalled
):
    server, pattern = (source, "00002.warc") if stalled == "download" else (hub, "/commit/")
    server.fault(pattern, server.stall)
    process = spawn(*export_arguments, "--repo", REPO, "--parallel", "1")
    eventually(lambda: server.requested(pattern))
    workers = process.children()
    process.send_signal(number)
    output, errors = process.communicate(timeout=25)  # well before the stall would time out
    assert (process.returncode, "Traceback" in errors, "stopped" in errors) == (1, False, True)
    assert output.startswith("markdown: 0 committed")
    assert workers
    assert all(map(is_gone, workers))
    assert all(run.is_finished for run in instance.get_runs())
    assert command("--repo", REPO).code == 0
    assert hub.datasets[REPO].card_totals() == (3, 12)


@pytest.mark.parametrize("second", [[], ["--out", "elsewhere"]], ids=["one folder", "two machines"])
@pytest.mark.slow
def test_two_commands_at_once_publish_each_shard_once(
    spawn, export_arguments, source, hub, tmp_path, monkeypatch, second
):
    write_crawl(source.root, CRAWL, shards(16))
    processes = [spawn(*export_arguments, "--repo", REPO, "--commit-batch", "2")]
    if second:
        monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "other history"))
    processes.append(spawn(*export_arguments, "--repo", REPO, "--commit-batch", "3", *second))
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    dataset = hub.datasets[REPO]
    assert (
        sorted(path for commit in dataset.commits for path in commit if path.startswith("data/")) == dataset.data_paths
    )
    assert dataset.card_totals() == (16, 64)


@pytest.mark.slow
def test_a_write_that_fails_leaves_no_file_and_says_why(spawn, command, export_arguments, source, out):
    write_crawl(source.root, CRAWL, [[page(n, prose(n, 20_000)) for n in range(80)]])
    limit = 600_000  # above Dagster's databases, below the Parquet file
    process = spawn(
        *export_arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        stderr=subprocess.STDOUT,
    )
    output = process.communicate()[0]
    assert (process.returncode, "is full" in output, "Traceback" in output) == (1, True, False)
    assert not [path for path in out.rglob("*") if path.is_file()]
    assert command().code == 0
    assert len(rows_in(out)) == 80


@pytest.mark.parametrize("name", ["history/runs.db", "history/runs/index.db", "schedules/schedules.db", "dagster.yaml"])
def test_a_history_that_cannot_be_read_is_told_in_one_line(command, home, name):
    (home / name).write_bytes(b"[not a database" * 100)
    finished = command()
    assert (finished.code, finished.err.count("\n"), str(home / name) in finished.err) == (1, 1, True)


def test_a_short_disk_pauses_until_an_early_commit_frees_it(command, hub, out, monkeypatch):
    monkeypatch.setattr(OutFolder, "free_gb", lambda self: 5 - len(list(out.glob("*.parquet"))))
    finished = command("--repo", REPO, "--parallel", "1", "--min-free-gb", "3.5")
    assert finished.counts == "3 committed, 0 skipped, 0 failed of 3"
    assert finished.err.index("paused") < finished.err.index("resumed")
    assert len(hub.datasets[REPO].commits) == 2


@pytest.mark.slow
def test_a_disk_held_by_failed_commits_stops_the_run_and_the_next_frees_it_first(command, hub, out, monkeypatch):
    monkeypatch.setattr(OutFolder, "free_gb", lambda self: 5 - len(list(out.glob("*.parquet"))))
    flags = "--repo", REPO, "--parallel", "1", "--min-free-gb", "4.5", "--retries", "1"
    hub.fault("/commit/", status(500))
    assert "whose commit failed" in command(*flags, "--shards", "1-2").err
    assert command(*flags).counts == "3 committed, 0 skipped, 0 failed of 3"
