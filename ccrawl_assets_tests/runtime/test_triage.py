"""Work is known by what it was made from."""

import pytest

from ccrawl_assets.demo.crawl import archive, shard_path, write_crawl, write_manifest
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, page, rows_in
from ccrawl_assets_tests.servers.crawl import CrawlServer


def list_files(source, *numbers):
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number) for number in numbers])


@pytest.mark.parametrize("repo", ["", REPO], ids=["folder", "repo"])
@pytest.mark.parametrize("shards", ["all", "2"])
@pytest.mark.parametrize("history", ["kept", "lost"])
def test_a_manifest_that_shifts_is_refused_before_any_work(export, source, hub, ledger, out, repo, shards, history):
    list_files(source, 1, 2)
    export(repo=repo)
    list_files(source, 0, 1, 2)
    if history == "lost":
        ledger.clear()
    with pytest.raises(
        UsageError, match=r"was made from \S+0000[12].warc.gz, but shard [01] of \S+ is now \S+0000[01].warc.gz"
    ):
        export(repo=repo, shards=shards)
    with pytest.raises(UsageError, match="but shard"):
        export(repo=repo, shards="2", overwrite=True)
    assert len(source.requested(r"\d\.warc\.gz")) == 2
    assert export(repo=repo, overwrite=True).counts == (3, 0, 0)
    rows = hub.datasets[REPO].rows() if repo else rows_in(out)
    assert len({row["url"] for row in rows}) == len(rows) == 12


def test_a_file_that_moves_to_a_lower_number_is_noticed(publish, source):
    publish(shards="2")
    list_files(source, 2)
    with pytest.raises(UsageError, match="is now no file"):
        publish()


def test_a_served_manifest_that_grows_at_its_end_is_new_work(publish, source, hub):
    list_files(source, 0, 1)
    publish()
    list_files(source, 0, 1, 2)
    assert (publish().counts, hub.datasets[REPO].card_totals()) == ((1, 2, 0), (3, 12))


@pytest.mark.parametrize("repo", ["", REPO], ids=["folder", "repo"])
def test_another_folder_under_the_same_crawl_id_is_refused_and_a_mirror_is_not(export, source, hub, tmp_path, repo):
    export(repo=repo)
    assert export(repo=repo, source=source.root).counts == (0, 3, 0)
    write_crawl(tmp_path / "other", CRAWL, [[page("other")]] * 3)
    with pytest.raises(UsageError, match="bytes"):
        export(repo=repo, source=tmp_path / "other")


def test_another_source_is_welcome_in_another_folder(export, tmp_path):
    export()
    write_manifest(tmp_path / "other", CRAWL, "warc", ["a.warc.gz"])
    (tmp_path / "other/a.warc.gz").write_bytes(archive([page("other")]))
    assert export(source=tmp_path / "other", out="elsewhere").counts == (1, 0, 0)


@pytest.mark.parametrize("repo", ["", REPO], ids=["folder", "repo"])
def test_another_server_with_the_same_names_is_looked_at(export, source, hub, tmp_path, repo):
    export(repo=repo)
    write_crawl(tmp_path / "other", CRAWL, [[page("other")]] * 3)
    with CrawlServer(tmp_path / "other") as other, CrawlServer(source.root) as mirror:
        with pytest.raises(UsageError, match="bytes"):
            export(repo=repo, source=other.url)
        assert [export(repo=repo, source=mirror.url).counts for _ in range(2)] == [(0, 3, 0)] * 2
        assert len(mirror.requested(r"\d\.warc\.gz")) == 1


def test_a_change_in_the_middle_is_noticed_without_history(publish, source, ledger):
    publish()
    ledger.clear()
    list_files(source, 0, 7, 2, 1)
    with pytest.raises(UsageError, match="but shard 1 of"):
        publish(shards="3")
