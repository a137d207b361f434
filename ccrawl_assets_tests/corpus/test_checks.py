import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.corpus.calls import do_here
from ccrawl_assets.corpus.checks import check_file
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.corpus.repo import CorpusRepo, ShardFile
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.corpus.seal import seal
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.writer import ShardWriter
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.tasks import Tasks
from ccrawl_assets.options import Options
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.repo import Openness, Repo
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets_tests.samples import CRAWL, REPO, page

CHAIN = Plan(Options(extractor="raw"), EXPORT).chain


def written(path, urls="abc", skipped=0):
    batch = [(Capture(url, b"<p>text"), None) for url in urls] + [(Capture("x"), NoRow("empty"))] * skipped
    writer = ShardWriter((path, path.with_suffix(".skipped")), CHAIN.recipe("raw"), "raw@1", CHAIN.columns, do_here)
    writer.add(Tasks(CHAIN, float).convert_batch(batch, ["raw@1"]).parts[0])
    return writer.finish()


def rewrite(path, damage):
    """As a fault in the writer would leave it: wrong, but sealed."""
    footer, table = Summary.read(path).footer(), damage(pq.read_table(path))
    with pq.ParquetWriter(path, table.schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(footer)
    seal(path)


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
    rewrite(path, damage)
    assert failed(check_file(path, summary, 0.5)) == [check]


def test_a_url_captured_twice_is_only_reported(tmp_path):
    checked = check_file(tmp_path / "f", written(tmp_path / "f", "aab"), 0.5)
    assert failed(checked) == []
    assert "1 URLs captured again" in checked.findings[2].detail


def test_the_commit_itself_refuses_a_file_that_failed(tmp_path, hub):
    checked = check_file(tmp_path / "f", written(tmp_path / "f", skipped=30), 0.5)
    repo = Repo(REPO, CHAIN.recipe("raw"), Account(), Retry(1, Monitor()), 5)
    repo.open(False, Openness.PUBLIC)
    with pytest.raises(Failure, match="yield"):
        CorpusRepo(repo, CHAIN.recipe("raw"), None, Monitor()).add(
            [ShardFile(Slot(CRAWL, "", 0), tmp_path / "f", checked)]
        )
    assert (hub.blobs, hub.datasets[REPO].commits) == ({}, [])


@pytest.mark.slow
def test_a_low_yield_is_never_published_until_the_threshold_allows_it(command, source, hub, out, instance):
    write_crawl(source.root, CRAWL, [[page("a"), *(page(n, "") for n in range(30))], [page("b")]])
    assert command("--repo", REPO).counts == "1 committed, 0 skipped, 1 failed of 2"
    assert (hub.datasets[REPO].card_totals(), list(out.glob("*.parquet"))) == ((1, 1), [])
    events = [entry.dagster_event for entry in instance.all_logs("") if entry.dagster_event]
    results = [event.event_specific_data for event in events if event.event_type_value == "ASSET_CHECK_EVALUATION"]
    assert [result.check_name for result in results if not result.passed] == ["yield"]
    assert command("--repo", REPO, "--min-yield", "0").counts == "1 committed, 1 skipped, 0 failed of 2"


def test_a_local_file_that_was_tampered_with_is_made_again(export, hub, out):
    export(shards="0")
    path = next(out.glob("*.parquet"))
    table = pq.read_table(path)
    pq.write_table(
        table.slice(1).replace_schema_metadata({b"ccrawl_assets": pq.read_metadata(path).metadata[b"ccrawl_assets"]}),
        path,
    )
    assert "is converted again" in export(shards="0", repo=REPO).said
    assert hub.datasets[REPO].rows() == table.to_pylist()
