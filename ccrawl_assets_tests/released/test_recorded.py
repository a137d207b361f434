"""Each workspace that `record.py` has written is continued without doing finished work again."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from ccrawl_assets_tests.fields.shop import product
from ccrawl_assets_tests.released.record import BEST_SHARE, EXPORT_OF_A_LIST
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in
from ccrawl_assets_tests.servers.hub import Dataset

ARCHIVES = sorted(Path(__file__).parent.glob("*/workspace.tar.xz"))


def version_of(archive):
    return archive.parent.name


@pytest.fixture(params=ARCHIVES, ids=version_of)
def run(request, cli, tmp_path, home, hub):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.move(tmp_path / "history", home)
    for folder in (tmp_path / "hub").iterdir():
        hub.datasets[f"harbour/{folder.name}"] = Dataset.copy_of(folder)

    def call(command):
        finished = cli(*command.split())
        assert finished.code == 0, finished.err
        return finished

    return call


def test_an_export_and_its_training_set_grow(run, hub):
    exported, refined = hub.datasets[REPO], hub.datasets["harbour/refined"]
    rows, kept = exported.rows() + rows_in(Path("out")), {row["doc_id"] for row in refined.rows()}
    assert {status["crawl"] for status in json.loads(run("status --json").out)} >= {CRAWL, "intranet"}
    finished = run(f"markdown export --source source --shards 0-2 --out out --repo {REPO}")
    assert (finished.counts, exported.rows()) == ("1 committed, 2 skipped, 0 failed of 3", rows)
    run(f"refine hf://datasets/{REPO} --out refined --repo harbour/refined --links=false")
    assert {row["doc_id"] for row in refined.rows()} > kept


def test_archives_with_a_stage_are_recognised(run):
    finished = run("markdown export --archives warcs --name intranet --stage own:Score --out intranet")
    assert finished.counts == "0 written, 1 skipped, 0 failed of 1"


@pytest.mark.parametrize("run", [one for one in ARCHIVES if version_of(one) != "0.2.0"], indirect=True, ids=version_of)
def test_a_list_and_a_best_share_are_recognised(run, hub):
    assert run(EXPORT_OF_A_LIST).counts == "0 written, 1 skipped, 0 failed of 1"
    files = dict(hub.datasets["harbour/best"].files)
    run(BEST_SHARE)
    assert hub.datasets["harbour/best"].files == files and any(name.startswith("validation/") for name in files)


def test_the_scraper_gives_its_values(run):
    assert json.loads(run("fields apply scraper.json 7.html").out)["values"] == product(7)[1]
