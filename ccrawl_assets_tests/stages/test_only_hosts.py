import pytest

from ccrawl_assets.corpus.pipelines import REFETCH
from ccrawl_assets.defs.config import launchpad_options
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, page, rows_in
from ccrawl_assets_tests.servers.web import Site, redirect


def test_it_filters_and_is_in_the_recipe_the_card_and_the_launchpad(publish, source, hub, tmp_path):
    hosts = ("docs.example", "api.docs.example", "old.docs.example", "mydocs.example")
    write_crawl(source.root, CRAWL, [[page(f"https://{host}/") for host in hosts]])
    (tmp_path / "only").write_text("# ours\nhttps://Docs.example/start\n")
    (tmp_path / "block").write_text("old.docs.example")
    assert publish(only_hosts="only", block_hosts="block").summary.filtered == {"other_host": 1, "blocked_host": 1}
    assert [row["host"] for row in hub.datasets[REPO].rows()] == list(hosts[:2])
    assert "Keep only the hosts of a list" in hub.datasets[REPO].card
    assert "only_hosts" in launchpad_options()
    with pytest.raises(UsageError, match="only-hosts is"):
        publish(block_hosts="block")


def test_a_list_without_hosts_is_refused(export, tmp_path):
    (tmp_path / "only").write_text("# to do\n")
    with pytest.raises(UsageError, match="would drop every page"):
        export(only_hosts="only")


def test_a_refetch_asks_no_other_host(export, source, out, tmp_path):
    with Site() as wanted, Site("127.0.0.2") as other:
        wanted.fault("/moved", redirect(f"{other.url}/there"))
        write_crawl(
            source.root, CRAWL, [[page(f"{wanted.url}/a"), page(f"{wanted.url}/moved"), page(f"{other.url}/b")]]
        )
        (tmp_path / "only").write_text("127.0.0.1")
        export(pipeline=REFETCH, only_hosts="only", allow_private=True, rate=0)
    assert ([row["markdown"] for row in rows_in(out)], other.requests) == (["Live page /a"], [])
