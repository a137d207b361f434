"""A history, folders and a repo that the first release began are continued without converting anything again.

`workspace-9242b09.tar.xz` holds what that release wrote from the six shards in its `source/`. With `sift`, shards 0
and 1 are in `repo/`, 2 waits in `out/`, 3 is set aside, 4 has failed once and 5 was never tried.
"""

import json
import shutil
import tarfile
from pathlib import Path

import datasets
import pytest

from ccrawl_assets_tests.samples import REPO, rows_in
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import Dataset

ARCHIVE = Path(__file__).with_name("workspace-9242b09.tar.xz")
FILTERS = (
    "--links=false --images=false --lang eng,vie --min-lang-confidence 0.5 --dedup-digest --respect-opt-out "
    "--block-hosts hosts.txt --mask-pii --signals"
)


@pytest.fixture
def source(tmp_path, home, hub):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.move(tmp_path / "history", home)
    dataset = hub.datasets[REPO] = Dataset()
    for path in filter(Path.is_file, (tmp_path / "repo").rglob("*")):
        dataset.edit(str(path.relative_to(tmp_path / "repo")), path.read_bytes())
    with CrawlServer(tmp_path / "source") as server:
        yield server


@pytest.fixture
def export(cli, source):
    return lambda flags: cli("markdown", "export", "--source", source.url, "--min-free-gb", "0", *flags.split())


def shards_read(source):
    return sorted(int(route[-13:-8]) for route, _ in source.requests if route.endswith(".warc.gz"))


def test_status_says_what_it_said(cli, source):
    def counts(statuses):
        return [{**status, "shards_per_hour": None, "seconds_left": None} for status in json.loads(statuses)]

    assert counts(cli("status", "--json").out) == counts(Path("status.json").read_text())


def test_an_export_goes_on_where_it_stopped(export, source, hub):
    dataset = hub.datasets[REPO]
    published, waiting = dataset.rows(), rows_in(Path("out"))
    finished = export(f"--out out --shards all --repo {REPO}")
    assert (finished.code, finished.counts) == (0, "3 committed, 3 skipped, 0 failed of 6")
    assert "1 set aside" in finished.err
    assert shards_read(source) == [4, 5]
    assert dataset.rows()[:5] == published + waiting
    assert (dataset.card_totals(), dataset.card.count("## Columns")) == ((5, 7), 1)
    datasets.config.USE_PARQUET_EXPORT = False  # or it asks a second host
    assert len(list(datasets.load_dataset(REPO, split="train", streaming=True))) == 7


@pytest.mark.parametrize(
    "flags",
    [f"--out filtered --extractor raw {FILTERS}", "--out picked --extractor raw --locations locations.jsonl"],
    ids=["every row option", "locations"],
)
def test_other_recipes_are_recognised(export, source, flags):
    assert export(flags).counts == "0 written, 1 skipped, 0 failed of 1"
    assert shards_read(source) == []


def test_fetched_pages_convert(cli, source):
    assert cli("markdown", "convert", *Path("fetched").glob("*.parquet"), "--out", "text").code == 0
    assert [row["markdown"] for row in rows_in(Path("text"))] == ["Live page /a", "Live page /b"]
