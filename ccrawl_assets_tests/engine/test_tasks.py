import json
from pathlib import Path

import pytest

from ccrawl_assets.storage.hub import repo
from ccrawl_assets_tests.engine.test_buckets import contents
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import REPO


def test_tasks_share_an_export_and_the_command_does_the_rest(command, cli, source, out, waits):
    assert command("--task", "0/2").counts == "2 written, 0 skipped, 0 failed of 2"
    assert command("--task", "0/2").counts == "0 written, 2 skipped, 0 failed of 2"
    assert json.loads(cli("status", "--json").out) == []
    assert [(held["done"], held["shards"]) for held in json.loads(cli("status", "--out", out, "--json").out)] == [
        (2, "0,2")
    ]
    assert command("--task", "7/9").code == 0
    assert command().counts == "1 written, 2 skipped, 0 failed of 3" and len(source.requested(r"\d\.warc\.gz")) == 3


@pytest.mark.slow
def test_tasks_start_apart_and_keep_to_the_quota_together(command, cli, hub, waits, monkeypatch):
    monkeypatch.setattr(repo, "QUOTA_COMMITS", 2)
    monkeypatch.setattr(repo, "QUOTA_SECONDS", 5)
    finished = [command("--task", f"{n}/3", "--repo", REPO, "--out", f"node-{n}") for n in range(3)]
    assert ["this hour's commits" in one.err for one in finished] == [False, False, True]
    assert any(1 < seconds <= 2 for seconds in waits) and len(hub.datasets[REPO].data_paths) == 3
    assert "0-2" in cli("status", "--repo", REPO).out


@pytest.mark.parametrize("typed", ["3/3", "1", "-1/2", "a/b", "0/0"])
def test_a_task_is_a_number_below_the_count(command, typed):
    assert "must be I/N" in command(f"--task={typed}").err


def test_tasks_share_a_refine(refine, out, tmp_path):
    def done(*flags):
        return tuple(json.loads(refine("in", "--json", *flags).out).values())

    for n in range(3):
        write(Path(f"in/{n}.parquet"), [row(n), row(f"copy-{n}", text("same"))])
    assert [done("--task", "1/2"), done("--for-tasks")] == [("scores", 1), ("scores", 3)]
    assert [done("--task", "0/2"), done("--for-tasks")] == [("scores", 2), ("rows", 3)]
    assert [done("--task", "0/2"), done("--task", "1/2")] == [("rows", 2), ("rows", 1)]
    said = refine("in").err
    assert "scoring" not in said and "sorting" not in said
    refine("in", "--out", tmp_path / "alone")
    assert contents(out) == contents(tmp_path / "alone")
