import signal

import pytest

from ccrawl_assets.refine import rows
from ccrawl_assets.storage.work_files import WorkStore
from ccrawl_assets.support.errors import Failure, Stopped, UsageError
from ccrawl_assets_tests.processes import eventually
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.servers.s3 import needs_rclone, s3_server


@pytest.fixture(autouse=True)
def two_files(corpus):
    write(corpus / "a.parquet", [row("one"), row("two"), row("junk", "Home"), row("german", language="deu")])
    write(corpus / "b.parquet", [row("three"), row("copy", text("one"), crawl_date="2026-07-21")])


def contents(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*.*") if ".refine" not in path.parts}


@pytest.mark.slow
def test_only_what_has_changed_is_done_again_and_the_result_is_a_fresh_runs(refine, corpus, out, tmp_path):
    assert refine().new.count("scores") == 2
    assert refine().new == []
    write(corpus / "c.parquet", [row("newer", text("german"), crawl_date="2026-08-01")])
    (out / "data/eng/notes.txt").write_text("mine")
    assert refine().new.count("scores") == 1 and not (out / "data/deu").exists()
    (out / "data/eng/notes.txt").unlink()
    refine(out=tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")
    assert "scores" not in refine(keep="longest", format="jsonl").new
    assert {path.name for path in out.glob("data/*/*")} == {"refined-00000.jsonl.zst"}
    assert not list(out.glob(".refine/pieces/*.bin")) and len(list(out.glob(".refine/rows/*.json"))) == 3


def test_a_run_that_ends_at_any_write_is_finished_by_the_next(refine, out, tmp_path, monkeypatch):
    refine(out=tmp_path / "whole")
    put, left = WorkStore.put, [0]

    def put_until_the_end(store, path, file):
        if (not left[0]) and "inputs" not in path:
            raise Stopped
        left[0] -= path.endswith(".json") and "inputs" not in path
        put(store, path, file)

    monkeypatch.setattr(WorkStore, "put", put_until_the_end)
    for runs in range(30):
        left[0] = 2
        try:
            refine()
            break
        except Stopped:
            assert runs < 29
    assert runs >= 4 and contents(out) == contents(tmp_path / "whole")


@pytest.mark.slow
def test_a_killed_command_leaves_nothing_that_the_next_one_trips_on(refine, spawn, history, corpus, out, own, tmp_path):
    waiting = "os.path.exists('go') or (open('waiting', 'w'), __import__('time').sleep(60))"
    write(corpus / "a.parquet", [row("one", title="pass")])
    write(corpus / "b.parquet", [row("two", title=waiting)])
    process = spawn("refine", corpus, "--out", out, "--stage", "own:Careless", "--min-free-gb", 0, "--workers", 1)
    eventually((tmp_path / "waiting").exists)
    with pytest.raises(UsageError, match="Another refine is writing"):
        refine()
    process.send_signal(signal.SIGKILL)
    process.wait()
    (tmp_path / "go").touch()
    assert sorted(refine(stage=["own:Careless"]).kept) == ["one", "two"] and not list(out.glob(".refine/scratch-*"))


def test_damaged_work_files_and_output_are_made_again(refine, out):
    refine()
    whole = contents(out)
    for path in [*out.glob(".refine/*/*.bin"), next(out.glob(".refine/pieces/*")), *out.glob("data/eng/*")]:
        path.write_bytes(path.read_bytes()[:-9])
    assert any("damaged" in notice for notice in refine().notices) and contents(out) == whole


def test_rows_that_do_not_add_up_stop_the_run_before_any_file(refine, out, monkeypatch):
    add = rows._Buffers.add
    monkeypatch.setattr(rows._Buffers, "add", lambda self, label, table: add(self, label, table[label == "eng" :]))
    with pytest.raises(Failure, match="rows_add_up failed"):
        refine()
    assert not (out / "data").exists()


def test_a_kept_duplicate_stops_the_run(refine, monkeypatch):
    monkeypatch.setattr("ccrawl_assets.steps.duplicates.clusters._slices", lambda room: 0)
    with pytest.raises(Failure, match="no_kept_duplicates failed: 1 texts"):
        refine()


@needs_rclone
def test_work_files_on_s3_serve_another_machine(refine, hub, tmp_path, monkeypatch):
    (tmp_path / "buckets/team").mkdir(parents=True)
    with s3_server(tmp_path, monkeypatch):
        refine(work="s3://team/work/", repo="harbour/set")
        assert refine(work="s3://team/work", repo="harbour/set", out=tmp_path / "elsewhere").new == ["dataset"]
    (place,) = (tmp_path / "buckets/team/work").iterdir()
    assert (place / "report.html").exists() and (place / "removed/removed-00000.parquet").exists()
    assert len(hub.datasets["harbour/set"].commits) == 1 and not list(place.glob("pieces/*.bin"))
