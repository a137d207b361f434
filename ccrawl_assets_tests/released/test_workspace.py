"""A history, folders and a repo that the first release began are continued without converting anything again.

`workspace-9242b09.tar.xz` holds what that release wrote from the six shards in its `source/`. With `sift`, shards 0
and 1 are in `repo/`, 2 waits in `out/`, 3 is set aside, 4 has failed once and 5 was never tried.
"""

import hashlib
import json
import re
import shutil
import tarfile
from pathlib import Path

import datasets
import duckdb
import pytest

from ccrawl_assets.defs.instance import open_instance
from ccrawl_assets.demo.crawl import DEMO_CRAWL, shard_path, write_crawl, write_manifest
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets_tests.samples import REPO, rows_in, shards
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import Dataset

ARCHIVE = Path(__file__).with_name("workspace-9242b09.tar.xz")
FILTERS = (
    "--links=false --images=false --lang eng,vie --min-lang-confidence 0.5 --dedup-digest --respect-opt-out "
    "--block-hosts hosts.txt --mask-pii --signals"
)

pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path, home, hub):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.move(tmp_path / "history", home)
    hub.datasets[REPO] = Dataset.copy_of(tmp_path / "repo")
    with CrawlServer(tmp_path / "source") as server:
        yield server


@pytest.fixture
def export(cli, source):
    return lambda flags: cli("markdown", "export", "--source", source.url, "--min-free-gb", "0", *flags.split())


def shards_read(source):
    return sorted(int(route[-13:-8]) for route, _ in source.requests if route.endswith(".warc.gz"))


def test_status_says_what_it_said(cli, source):
    def counts(statuses):
        return [status | dict.fromkeys(("shards_per_hour", "seconds_left", "repo")) for status in json.loads(statuses)]

    assert counts(cli("status", "--json").out) == counts(Path("status.json").read_text())


def test_an_export_goes_on_where_it_stopped(export, source, hub):
    dataset = hub.datasets[REPO]
    published, waiting = dataset.rows(), rows_in(Path("out"))
    finished = export(f"--out out --shards all --repo {REPO}")
    assert (finished.code, finished.counts) == (0, "3 committed, 3 skipped, 0 failed of 6")
    assert "1 set aside" in finished.err
    assert shards_read(source) == [4, 5]
    assert [{name: row[name] for name in published[0]} for row in dataset.rows()[:5]] == published + waiting
    assert (dataset.card_totals(), dataset.card.count("## Columns")) == ((5, 7), 1)


def test_a_repo_with_files_of_two_releases_loads_by_its_cards_examples(export, hub, tmp_path):
    export(f"--out out --shards all --repo {REPO}")
    dataset, loaded = hub.datasets[REPO], {}
    examples = dict(re.findall(r"```(python|sql)\n(.*?)```", dataset.card, re.S))
    datasets.config.USE_PARQUET_EXPORT = False  # or it asks a second host
    exec(examples["python"], loaded)
    for rows in (loaded["everything"], loaded["one_crawl"], datasets.load_dataset(REPO, split="train")):
        assert [row["headline"] is None for row in rows] == [True] * 5 + [False] * 2
    # DuckDB cannot be pointed at another Hub, so it reads a copy.
    for path, content in dataset.files.items():
        (tmp_path / "copy" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / path).write_bytes(content)
    query = examples["sql"].replace(f"hf://datasets/{REPO}", "copy")
    assert len(duckdb.sql(query).fetchall()) == 1
    assert duckdb.sql(query.replace("url, markdown", "count(*), count(headline)")).fetchall() == [(7, 2)]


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


def test_a_converted_file_is_known_by_its_records(cli, source):
    first, second = sorted(source.root.rglob("0000[01].warc.gz"))
    assert cli("markdown", "convert", first, "--out", "converted").counts == "0 written, 1 skipped, 0 failed of 1"
    refused = cli("markdown", "convert", shutil.copy(second, first.name), "--out", "converted")
    assert (refused.code, "another file" in refused.err) == (2, True)


def test_an_unfinished_latest_crawl_is_resumed(export, source):
    """The first release named the command by this digest, in the tags of its runs."""
    identity = [
        source.url,
        "all",
        0,
        ("8e5e25e3ec7f40f0@" + Account().mark, str(Path.cwd() / "new/latest.sift.000000.parquet")),
    ]
    tags = {"ccrawl/latest": hashlib.sha256(repr(identity).encode()).hexdigest()[:16], "ccrawl/crawl": DEMO_CRAWL}
    with open_instance() as instance:
        instance.add_run_tags(instance.get_runs()[0].run_id, tags)
    write_crawl(source.root, "CC-MAIN-2026-34", shards(1))
    assert f"resuming {DEMO_CRAWL}" in export("--out new --shards all").err


@pytest.mark.parametrize("flags", [f"--shards all --repo {REPO}", f"--shards 5 --repo {REPO}", "--shards all"])
def test_released_files_are_checked_against_the_manifest(export, source, hub, flags):
    write_manifest(source.root, DEMO_CRAWL, "warc", [shard_path(DEMO_CRAWL, n) for n in (5, 0, 1, 2, 3, 4)])
    refused = export(f"--out out {flags}")
    assert (refused.code, "is now" in refused.err, shards_read(source), hub.datasets[REPO].commits) == (2, True, [], [])
