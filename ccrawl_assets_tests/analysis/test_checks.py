import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.analysis.checks import check_file
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.corpus.rows import Conversion
from ccrawl_assets.corpus.writer import ShardWriter
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.errors import Failure
from ccrawl_assets.hub.paths import Slot
from ccrawl_assets.hub.repo import Repo, Upload
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.retry import Retry
from ccrawl_assets_tests.samples import CRAWL, REPO, page

RECIPE = Recipe("export", "raw")


def written(path, urls="abc", skipped=0):
    writer = ShardWriter(path, path.with_suffix(".skipped"), RECIPE, "raw@1", CRAWL)
    for capture in (Capture(url, b"<p>text") for url in urls):
        writer.add(capture, Conversion(capture).result(RECIPE))
    for _ in range(skipped):
        writer.add(Capture("x"), NoRow("empty"))
    return writer.finish()


def with_column(name, values):
    return lambda table: table.set_column(table.column_names.index(name), name, pa.array(values))


def failed(checked):
    return [finding.check for finding in checked.findings if not finding.passed]


@pytest.mark.parametrize(
    ("check", "damage"),
    [
        ("schema", with_column("simhash", [1, 2, 3])),
        ("counts_add_up", lambda table: table.slice(1)),
        ("doc_id_matches_url", with_column("url", ["a", "b", "z"])),
        ("one_extractor", with_column("extractor", ["raw@1", "raw@1", "raw@2"])),
        ("no_empty_markdown", with_column("markdown", ["text", "text", " \n\t "])),
    ],
)
def test_each_check_fails_on_its_own_fault(tmp_path, check, damage):
    summary = written(path := tmp_path / "[a].parquet")
    assert failed(check_file(path, summary, 0.5)) == []
    pq.write_table(damage(pq.read_table(path)), path)
    assert failed(check_file(path, summary, 0.5)) == [check]


def test_a_url_captured_twice_is_only_reported(tmp_path):
    checked = check_file(tmp_path / "f", written(tmp_path / "f", "aab"), 0.5)
    assert failed(checked) == []
    assert "1 URLs captured again" in checked.findings[2].detail


def test_the_commit_itself_refuses_a_file_that_failed(tmp_path, hub):
    checked = check_file(tmp_path / "f", written(tmp_path / "f", skipped=30), 0.5)
    with pytest.raises(Failure, match="yield"):
        Repo(REPO, RECIPE, Retry(1, Monitor()), 5).commit([Upload(Slot(CRAWL, "", 0), tmp_path / "f", checked)], False)
    assert hub.requests == []


def test_a_low_yield_is_never_published_until_the_threshold_allows_it(export, source, hub, out, instance):
    write_crawl(source.root, CRAWL, [[page("a"), *(page(n, "") for n in range(30))], [page("b")]])
    assert export("--repo", REPO).counts == "1 committed, 0 skipped, 1 failed of 2"
    assert (hub.datasets[REPO].card_totals(), list(out.glob("*.parquet"))) == ((1, 1), [])
    events = [entry.dagster_event for entry in instance.all_logs(instance.get_runs()[0].run_id) if entry.dagster_event]
    results = [event.event_specific_data for event in events if event.event_type_value == "ASSET_CHECK_EVALUATION"]
    assert [result.check_name for result in results if not result.passed] == ["yield"]
    assert export("--repo", REPO, "--min-yield", "0").counts == "1 committed, 1 skipped, 0 failed of 2"


def test_a_local_file_that_was_tampered_with_is_not_published(export, hub, out):
    export("--shards", "0")
    path = next(out.glob("*.parquet"))
    table = pq.read_table(path)
    pq.write_table(
        table.slice(1).replace_schema_metadata({b"ccrawl_assets": pq.read_metadata(path).metadata[b"ccrawl_assets"]}),
        path,
    )
    assert "counts_add_up" in export("--shards", "0", "--repo", REPO).err
    assert hub.datasets[REPO].data_paths == []
