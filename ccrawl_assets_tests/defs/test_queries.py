"""From the index to rows, in Dagster."""

import shutil

import pytest

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets_tests.index import entries_of, in_files, write_index
from ccrawl_assets_tests.samples import CRAWL, REPO, page, rows_in


@pytest.fixture(autouse=True)
def index(source):
    hosts = ["a.example", "docs.a.example", "b.no"]
    write_crawl(source.root, CRAWL, [[page(f"https://{host}/{shard}") for host in hosts] for shard in range(2)])
    write_index(source.root, CRAWL, in_files(entries_of(source.root, CRAWL)))


@pytest.mark.slow
def test_one_job_goes_from_a_query_to_published_rows(launch, hub, source):
    query = {"domain": ["a.example"], "lang": "en", "extractor": "raw", "repo": REPO}
    assert launch("export_query", **query).success
    assert sorted(row["host"] for row in hub.datasets[REPO].rows()) == ["a.example"] * 2 + ["docs.a.example"] * 2
    source.requests.clear()
    assert launch("export_query", **query).success and not source.requested("warc.gz")
    assert launch("export_query", tld=False, lang="en", extractor="raw", repo=REPO).success  # YAML's `no`
    assert hub.datasets[REPO].card_totals() == (2, 6)


@pytest.mark.parametrize(("query", "cause"), [({}, "has no filter"), ({"tld": "vn"}, "Nothing in the index matches")])
def test_a_query_for_everything_or_nothing_fails(launch, query, cause):
    assert cause in launch("export_query", **query).failure_data_for_node("locate_and_export").error.message


def test_a_backfill_runs_registered_parts_without_the_list(cli, launch, definitions, instance, source, home, out):
    assert cli("locate", "--source", source.url, "--domain", "a.example", "--out", "list.parquet").code == 0
    assert launch("register_crawl", locations="list.parquet", part_size=3).success
    shutil.rmtree(home / "ccrawl-assets/locations")
    first, last = instance.get_dynamic_partitions("shards")
    job = definitions().resolve_job_def("export")
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    selection = [key for key in job.asset_layer.executable_asset_keys if key.path == ["markdown_parquet", "raw"]]
    assert job.execute_in_process(instance=instance, asset_selection=selection, tags=tags).success
    assert len(rows_in(out)) == 4
