import json

import duckdb
import pytest

from ccrawl_assets.corpus.pipelines import REFETCH
from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.web import Site, redirect

NAMES = ("same", "edited", "rewritten", "gone", "private", "empty")
LONG = prose("long", 1500)


@pytest.fixture
def site(source):
    with Site(robots="User-agent: *\nDisallow: /private") as server:
        # The server's port changes from run to run: in a link it would change the simhash too.
        pages = [page(f"{server.url}/{name}", f"<p>{LONG} Café</p>") for name in NAMES]
        write_crawl(source.root, CRAWL, [pages[:3], pages[3:]])
        server.pages = {
            "/same": pages[0].body,
            "/edited": pages[0].body.replace(b"</p>", b" Updated</p>"),
            "/empty": b"<p>",
        }
        server.pages["/new/place"] = "<meta charset=latin1><p>Déjà <a href='x'>vu</a>".encode("latin-1")
        server.fault("/rewritten", redirect("/new/place"), times=99)
        server.fault("/gone", status(404), times=99)
        yield server


@pytest.fixture
def refetch(export, site):
    return lambda **options: export(**{"pipeline": REFETCH, "out": "live", "allow_private": True, "rate": 0} | options)


@pytest.fixture
def refetch_command(cli, export_arguments, site):
    return lambda *flags: cli(
        "markdown", "refetch", *export_arguments[2:], "--out", "live", "--allow-private", "--rate", "0", *flags
    )


def test_every_url_has_a_row_that_joins_the_export(export, refetch_command, cli, site, out, tmp_path):
    export()
    finished = refetch_command()
    assert finished.counts == "2 written, 0 skipped, 0 failed of 2"
    for line in (
        "fetch-workers=",
        "phase totals: extract=",
        "failures: 2 total | dns=0 timeout=0 refused=0 tls=0 http=1 robots=1",
    ):
        assert line in finished.err
    rows = rows_in(tmp_path / "live", "*.refetch.parquet")
    assert [row["url"].rpartition("/")[2] for row in rows] == list(NAMES)
    assert (rows[0]["status"], rows[0]["ip_address"], rows[0]["etag"], len(rows[0]["digest"]), rows[0]["html"]) == (
        200,
        "127.0.0.1",
        '"v1"',
        40,
        "",
    )
    assert rows[2]["markdown"] == f"Déjà [vu]({site.url}/new/x)"
    assert (rows[3]["error"], rows[3]["markdown"], rows[5]["error"]) == ("http: 404", "", "")
    assert site.routes.count("/robots.txt") == 1
    join = (
        "SELECT count(*) FROM 'out/*.parquet' e JOIN 'live/*.parquet' r USING (doc_id) "
        "WHERE r.error = '' AND e.markdown != r.markdown"
    )
    assert duckdb.sql(join).fetchall() == [(3,)]
    fates = json.loads(cli("compare", out, "--refetch", "live", "--json").out)["live_web"]["raw"]
    assert fates == {
        "alive": 4,
        "unchanged": 1,
        "nearly_unchanged": 1,
        "changed": 1,
        "no_text": 1,
        "gone": 1,
        "not_asked": 1,
    }


def test_fetching_only_and_converting_later_gives_the_same_text(refetch, cli, tmp_path):
    refetch()
    refetch(fetch_only=True, out="html")
    assert {row["markdown"] for row in rows_in(tmp_path / "html")} == {""}
    assert (
        cli("markdown", "convert", *tmp_path.glob("html/*.parquet"), "--extractor", "raw", "--out", "later").code == 0
    )
    kept = ("doc_id", "markdown", "simhash", "title", "html_length", "error", "status", "crawl_id", "html")
    direct, later = (
        [[row[name] for name in kept] for row in rows_in(tmp_path / folder)] for folder in ("live", "later")
    )
    assert later == direct


def test_resume_and_snapshots(refetch, export, hub):
    assert refetch(repo=REPO).counts == (2, 0, 0)
    assert refetch(repo=REPO, snapshot="dec").counts == (2, 0, 0)
    assert refetch(repo=REPO).counts == (0, 2, 0)
    assert hub.datasets[REPO].data_paths[-1] == f"data/crawl={CRAWL}/snapshot-dec/000001.parquet"
    assert hub.datasets[REPO].card_totals() == (4, 12)
    with pytest.raises(UsageError, match='pipeline is "refetch" there'):
        export(repo=REPO)


@pytest.mark.parametrize(
    "flags", ["--extractor wet", "--fetch-only --lang eng", "--snapshot ../x", "--rate -1", "--contact é"]
)
def test_flag_errors_come_before_any_request(refetch_command, source, flags):
    assert (refetch_command(*flags.split()).code, source.requests) == (2, [])
