"""What a release promised keeps working, and the docs name what exists."""

import json
import re
import shutil
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.demo.crawl import DEMO_CRAWL, demo_pages, write_crawl
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.recipes import EXPORT_STEPS
from ccrawl_assets.steps.media import Media
from ccrawl_assets.steps.simhash import Simhash
from ccrawl_assets.support.declare import Column
from ccrawl_assets_tests.released.names import FUNCTIONS, dagster_names, interface
from ccrawl_assets_tests.samples import REPO

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DOCS = "\n".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
REMOVED = {"dedup --distance", "dedup --min-bytes"}  # each has an upgrade step in the changelog
OTHER_PROGRAMS_FLAGS = {
    "--run",
    "--no-quality",
    "--kills",
    "--rows",
    "--seconds",
    "--cross-validate",
    "--for-tests",
    "--with-scripts",
    "--peers-python",
    "--owner",
    "--install",
    "--pwprompt",
}


@pytest.mark.parametrize("path", sorted(HERE.rglob("interface.json")), ids=lambda path: path.parent.name)
def test_names_are_only_ever_added(path):
    promised, now = json.loads(path.read_text()), interface()
    for kind in promised.keys() & {"assets", "flags", "public"}:
        assert set(promised[kind]) - REMOVED <= set(now[kind])
    for function in promised.keys() & FUNCTIONS:
        assert now[function][: len(promised[function])] == promised[function]
    for pipeline, columns in promised["columns"].items():
        assert now["columns"][pipeline][: len(columns)] == columns


@pytest.mark.parametrize("path", sorted(HERE.rglob("dagster-names.json")), ids=lambda path: path.parent.name)
def test_dagsters_names_are_only_ever_added(path):
    promised, now = json.loads(path.read_text()), dagster_names()
    assert {kind: {*names} - {*now[kind]} for kind, names in promised.items()} == {kind: set() for kind in promised}


@pytest.mark.parametrize("signals", [False, True])
def test_a_column_that_is_appended_later_rejects_no_earlier_file(export, out, monkeypatch, signals):
    export(shards="0", signals=signals)
    files = [*HERE.glob("*.parquet"), *out.glob("*.parquet")]
    later = type(
        "Later", (Simhash,), {"since": 3, "columns": (Column("later", "string", "A column of a later release", True),)}
    )
    monkeypatch.setattr("ccrawl_assets.corpus.recipe.EXPORT_STEPS", (*EXPORT_STEPS, later))
    assert Summary.read(files[0]).recipe.built_in_columns[-1].name == "later"
    assert [check_file(file, Summary.read(file), 0.5).problems for file in files] == ["", ""]


def test_a_released_file_resumes_and_publishes(export, source, hub, out):
    write_crawl(source.root, DEMO_CRAWL, [demo_pages()])
    out.mkdir()
    (file,) = (shutil.copy(path, out) for path in HERE.glob("*.parquet"))
    assert Summary.read(Path(file)).recipe.digest == "8e5e25e3ec7f40f0"
    assert not export(crawl=DEMO_CRAWL, extractor="sift", repo=REPO).of(Failed)
    assert source.requested(r"\d\.warc\.gz") == []
    assert hub.datasets[REPO].rows() == pq.read_table(HERE / Path(file).name).to_pylist()


def test_released_totals_open():
    assert Totals.from_json(json.loads((HERE / "ccrawl-assets.json").read_bytes())).crawls[DEMO_CRAWL].rows == 4


def test_a_released_scraper_runs(cli, tmp_path):
    (tmp_path / "page.html").write_bytes(next(page.body for page in demo_pages() if page.url.endswith("lantern")))
    values = json.loads(cli("fields", "apply", HERE / "scraper.json", "page.html").out)["values"]
    assert values == {"name": "Brass anchor lantern", "price": 84.0}


def test_the_docs_name_every_flag_column_and_no_others():
    now = interface()
    existing = {flag.split()[-1] for flag in now["flags"] if "--" in flag}
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", DOCS)) - OTHER_PROGRAMS_FLAGS - {"--help"} == existing
    listed = re.findall(r"^\| `(\w+)` \| (\w+) \|", (ROOT / "docs/columns.md").read_text(), re.M)
    assert {" ".join(column) for column in listed} == {f"{column.name} {column.type}" for column in Media.columns} | {
        column for columns in now["columns"].values() for column in columns
    }


def test_the_queries_in_the_docs_run(export, cli):
    export(signals=True, out="md")
    cli("dedup", "md", "--keep-list", "keep.parquet")
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/curation.md").read_text(), re.S)
    assert [len(duckdb.sql(query).fetchall()) for query in queries] == [12]
