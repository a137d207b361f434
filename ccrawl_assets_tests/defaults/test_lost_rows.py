import io
import json
import shlex
import shutil
import threading
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ccrawl_assets.support.errors import Stopped
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import loaded_paths

LANGUAGES = ["eng", "deu", "fra", "spa", "ita", "nld", "pol"]
JANUARY, FEBRUARY = ([f"{month}-{n}" for n in range(3)] for month in ("jan", "feb"))

pytestmark = pytest.mark.slow


def seen(files):
    tables = (pq.read_table(io.BytesIO(files[path])) for path in loaded_paths(files))
    return names(found for table in tables for found in table.to_pylist())


def in_every_language(path, month):
    write(Path(path), (row(f"{month}-{language}", language=language) for language in LANGUAGES))


@pytest.mark.parametrize("flags", [["--repo", SET], []], ids=["repo", "out"])
def test_a_missing_input_is_refused_with_the_command_that_names_both(refine, cli, months, hub, out, flags):
    def held():
        return names(hub.datasets[SET].rows() if flags else kept_in(out))

    refine("jan", *flags)
    refused = refine("feb", *flags, code=2)
    assert held() == JANUARY
    assert cli(*shlex.split(refused.err.rpartition(": ccrawl-assets ")[2])).code == 0
    assert held() == FEBRUARY + JANUARY
    refine("feb", *flags, "--overwrite")
    assert held() == FEBRUARY


def test_another_machine_is_refused_too_and_the_hub_names_no_folder(refine, months, hub, home, out):
    refine("jan", "--repo", SET)
    shutil.rmtree(out)
    shutil.rmtree(home / "ccrawl-assets")
    assert "refine EARLIER_INPUT /" in refine("feb", "--repo", SET, code=2).err
    assert b"jan" not in hub.datasets[SET].files["ccrawl-assets.json"] + hub.datasets[SET].files["README.md"]


def test_a_file_with_one_row_replaced_is_refused(refine, hub):
    write(Path("in/a.parquet"), map(row, range(40)))
    refine("in", "--repo", SET)
    write(Path("in/a.parquet"), map(row, [*range(7), 99, *range(8, 45)]))
    assert "put the files back" in refine("in", "--repo", SET, code=2).err


def test_renamed_grown_and_added_files_are_taken_but_not_replaced_or_deleted_ones(refine, months, hub):
    refine("jan", "--repo", SET)
    Path("jan").rename("january")
    refine("january", "--repo", SET)
    Path("january/a.parquet").unlink()
    write(Path("january/b.parquet"), map(row, ["first", *JANUARY, "last"]))
    write(Path("january/c.parquet"), [row("added")])
    refine("january", "--repo", SET)
    write(Path("january/c.parquet"), [row("added", text("other"))])
    assert "put the files back" in refine("january", "--repo", SET, code=2).err
    Path("january/c.parquet").unlink()
    refine("january", "--repo", SET, code=2)
    assert names(hub.datasets[SET].rows()) == ["added", "first", *JANUARY, "last"]


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_a_dataset_that_lists_no_inputs_is_protected_by_its_rows(refine, months, hub, out, kind):
    flags = ["--repo", SET, "--format", kind, "--keep-parquet"]
    refine("jan", *flags)
    shutil.rmtree(out / ".refine")
    refine("feb", *flags[2:], code=2)
    record = json.loads(hub.datasets[SET].files["ccrawl-assets.json"])
    hub.datasets[SET].edit(
        "ccrawl-assets.json", json.dumps({k: v for k, v in record.items() if k != "inputs"}).encode()
    )
    assert "site.example/jan-0" in refine("feb", *flags, "--out", "elsewhere", code=2).err
    refine("jan", "feb", *flags)


def test_a_published_set_leaves_its_folder_free_for_the_next(refine, months, hub):
    refine("jan", "--repo", SET)
    refine("feb", "--repo", "harbour/other")
    assert names(hub.datasets[SET].rows()) == JANUARY


@pytest.mark.parametrize("batch", [2, 98])
def test_readers_see_one_whole_dataset_at_every_commit(refine, hub, out, batch):
    flags = ["in", "--repo", SET, "--quality=false", "--commit-batch", batch]
    in_every_language("in/a.parquet", "jan")
    refine(*flags)
    dataset = hub.datasets[SET]
    old = seen(dataset.files)
    write(Path("in/b.parquet"), [row(f"feb-{language}", language=language) for language in [*LANGUAGES[2:], "swe"]])
    said = refine(*flags).err
    new = seen(dataset.files)
    assert (len(old), len(new), dataset.most_operations <= batch + 2) == (7, 13, True)
    assert [*dict.fromkeys(tuple(seen(files)) for files in dataset.revisions.values())] == [(), (*old,), (*new,)]
    assert [path for path in dataset.files if path.endswith(".parquet")] == sorted(
        dataset.data_paths, key=[*dataset.files].index
    )
    assert said.index("replaces 5 of the files") < said.index("super_squash_history") < said.index("committed")
    assert not kept_in(out)


def test_an_update_that_stops_at_any_commit_is_finished_by_a_run_with_more_input(refine, hub, out, monkeypatch):
    flags = ["in", "--repo", SET, "--quality=false", "--commit-batch", 3]
    in_every_language("in/a.parquet", "jan")
    refine(*flags)

    def stop(monitor, message):
        if message.startswith("committed"):
            raise Stopped

    for month in ("feb", "mar"):
        in_every_language(f"in/{month}.parquet", month)
        with monkeypatch.context() as patch:
            patch.setattr(Monitor, "inform", stop)
            for _ in range(4):
                refine(*flags, code=1)
                assert len(seen(hub.datasets[SET].files)) in (7, 14, 21) and kept_in(out)
    refine(*flags)
    assert len(hub.datasets[SET].rows()) == 21 and not any("staging" in path for path in hub.datasets[SET].files)


def test_no_local_file_goes_before_the_hub_has_them_all(refine, hub, out):
    in_every_language("in/a.parquet", "jan")
    hub.fault("/commit/", hub.answer, times=2)
    hub.fault("/commit/", status(500), times=9)
    refine("in", "--repo", SET, "--quality=false", "--commit-batch", 2, "--retries", 1, code=1)
    assert len(kept_in(out)) == 7


def test_of_two_refines_that_interleave_one_fails_and_keeps_its_files(refine, spawn, hub, tmp_path):
    flags = ["--repo", SET, "--quality=false", "--commit-batch", 2, "--min-free-gb", 0]
    for month in ("jan", "feb"):
        in_every_language(f"{month}/a.parquet", month)
    waiting, go_on = threading.Event(), threading.Event()
    hub.fault("/commit/", hub.answer)
    hub.fault("/commit/", lambda exchange: (waiting.set(), go_on.wait(50), hub.answer(exchange)))
    with pytest.MonkeyPatch.context() as patch:  # another machine, with locks of its own
        patch.setenv("DAGSTER_HOME", str(tmp_path / "other"))
        first = spawn("refine", "jan", "--out", "first", *flags)
    assert waiting.wait(60)
    refine("feb", *flags)
    go_on.set()
    assert first.wait(60) == 1 and "Another refine has published" in first.stderr.read()
    assert seen(hub.datasets[SET].files) == sorted(f"feb-{language}" for language in LANGUAGES)
    assert len(kept_in(tmp_path / "first")) == 7


@pytest.mark.parametrize("place", ["gs://bucket/x", "hf://datasets/a/b", "HTTPS://a.example/x", "/proc/none/x"])
@pytest.mark.parametrize("command", ["refine jan", "markdown export", "markdown refetch", "demo"])
def test_a_place_that_cannot_be_written_is_a_usage_error(cli, months, tmp_path, command, place):
    assert cli(*command.split(), "--out", place, *["--source", "jan"] * ("markdown" in command)).code == 2
    assert not list(tmp_path.glob("*:"))


def test_other_outputs_take_no_address_either(cli, months):
    assert "is an address" in cli("dedup", "jan", "--keep-list", "s3://bucket/keep.csv").err
    assert "is an address" in cli("compare", "jan", "--html", "gs://bucket/report.html").err


def test_a_users_report_is_not_replaced(refine, cli, months, out):
    out.mkdir()
    (out / "report.html").write_text("<title>Mine</title>")
    assert "report.html is not one of our reports" in refine("jan", code=2).err
    assert (cli("demo", "--out", out).code, (out / "report.html").read_text()) == (2, "<title>Mine</title>")
