"""What a release promised keeps working, and the docs name what exists."""

import argparse
import inspect
import json
import re
import shutil
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import ccrawl_assets
from ccrawl_assets.cli.parser import build_parser
from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.corpus.pipelines import PIPELINES
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.declare import Column
from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.demo.crawl import DEMO_CRAWL, demo_pages, write_crawl
from ccrawl_assets.options import Options
from ccrawl_assets.runtime.outcomes import Failed
from ccrawl_assets.stages import STAGES
from ccrawl_assets.stages.simhash import Simhash
from ccrawl_assets_tests.samples import REPO

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DOCS = "\n".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
OTHER_PROGRAMS_FLAGS = {
    "--kills",
    "--rows",
    "--seconds",
    "--cross-validate",
    "--full-shard",
    "--with-scripts",
    "--datatrove-python",
    "--owner",
    "--pwprompt",
}


def flags(parser, command=""):
    for action in parser._actions:
        yield from (f"{command}{flag}" for flag in action.option_strings if flag not in ("-h", "--help", "--version"))
        for name, inner in action.choices.items() if isinstance(action, argparse._SubParsersAction) else ():
            yield from flags(inner, f"{command}{name} ")


def interface():
    recipes = {name: Recipe(pipeline, "sift", {"signals": True}) for name, pipeline in PIPELINES.items()}
    return {
        "assets": sorted(key.to_user_string() for key in build_definitions(Options()).resolve_all_asset_keys()),
        "flags": sorted(flags(build_parser())),
        "columns": {name: [f"{c.name} {c.type}" for c in recipe.built_in_columns] for name, recipe in recipes.items()},
        "to_markdown": list(inspect.signature(ccrawl_assets.to_markdown).parameters),
    }


def test_names_are_only_ever_added():
    promised, now = json.loads((HERE / "interface.json").read_text()), interface()
    assert set(promised["assets"]) <= set(now["assets"])
    assert set(promised["flags"]) <= set(now["flags"])
    assert now["to_markdown"][: len(promised["to_markdown"])] == promised["to_markdown"]
    for pipeline, columns in promised["columns"].items():
        assert now["columns"][pipeline][: len(columns)] == columns


def test_dagsters_names_are_only_ever_added():
    promised, repository = (
        json.loads((HERE / "dagster-names.json").read_text()),
        build_definitions().get_repository_def(),
    )
    ops = [op for job in repository.get_all_jobs() for op in job.graph.iterate_op_defs()]
    now = {
        "jobs": {job.name for job in repository.get_all_jobs()},
        "automation": {definition.name for definition in (*repository.schedule_defs, *repository.sensor_defs)},
        "checks": {key.to_user_string() for key in repository.asset_graph.asset_check_keys},
        "configuration": {
            f"{op.name}/{key}" for op in ops for key in getattr(op.config_schema.config_type, "fields", ())
        },
    }
    assert {kind: set(names) - now[kind] for kind, names in promised.items()} == {kind: set() for kind in promised}


@pytest.mark.parametrize("signals", [False, True])
def test_a_column_that_is_appended_later_rejects_no_earlier_file(export, out, monkeypatch, signals):
    export(shards="0", signals=signals)
    files = [*HERE.glob("*.parquet"), *out.glob("*.parquet")]
    later = type("Later", (Simhash,), {"columns": (Column("later", "string", "A column of a later release", True),)})
    monkeypatch.setattr("ccrawl_assets.corpus.recipe.STAGES", (*STAGES, later))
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
    assert {" ".join(column) for column in listed} == {
        column for columns in now["columns"].values() for column in columns
    }


def test_the_queries_in_the_docs_run(export, cli):
    export(signals=True, out="md")
    cli("dedup", "md", "--keep-list", "keep.parquet")
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/curation.md").read_text(), re.S)
    assert [len(duckdb.sql(query).fetchall()) for query in queries] == [12]
