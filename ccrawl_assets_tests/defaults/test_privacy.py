import io
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import archive, write_crawl
from ccrawl_assets.support.urls import doc_id
from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import CRAWL, REPO, SHARED, needs_shared, page, rows_in
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import Dataset
from ccrawl_assets_tests.servers.web import Site
from training.pages import read_pages

LOOSE = "--quality=false"

pytestmark = pytest.mark.slow


def everything_on(dataset):
    """All that any revision holds, with Parquet files unpacked."""
    files = {(path, content) for revision in dataset.revisions.values() for path, content in revision.items()}
    tables = (pq.read_table(io.BytesIO(content)).to_pylist() for path, content in files if path.endswith(".parquet"))
    return b"".join(content for _, content in files).decode(errors="ignore") + str(list(tables))


@pytest.fixture
def own_archives(cli, history):
    Path("warcs").mkdir()
    Path("warcs/CC-MAIN-20260101000000-1.warc.gz").write_bytes(archive([page(1), page(2)]))
    arguments = ["markdown", "export", "--archives", "warcs", "--name", "intranet", "--min-free-gb", 0, "--out", "own"]
    return lambda *flags: cli(*arguments, *flags)


@pytest.mark.parametrize("closed", ["private", "gated"])
def test_the_rows_of_a_closed_repo_stay_private_and_it_is_not_named(command, refine, hub, out, closed):
    assert f"{REPO} is public" in command("--repo", REPO, "--out", "md").err.splitlines()[0]
    setattr(hub.datasets[REPO], closed, True)
    said = refine(f"hf://datasets/{REPO}", "--repo", SET, LOOSE, "--keep-parquet").err
    assert said.startswith(f"refine: {SET} is private") and hub.datasets[SET].private
    hub.datasets["harbour/open"] = Dataset()
    for source in (f"hf://datasets/{REPO}", out):  # a local copy is no less private
        flags = [source, "--repo", "harbour/open", "--out", "second", LOOSE]
        assert "--private=false" in refine(*flags, code=2).err and not hub.datasets["harbour/open"].commits
    refine(*flags, "--private=false")
    assert REPO not in everything_on(hub.datasets[SET]) + everything_on(hub.datasets["harbour/open"])


def test_a_repo_is_created_public_only_for_pages_known_to_be_public(command, own_archives, refine, hub, months):
    command("--out", "md", "--repo", REPO, "--keep-parquet")
    assert "is private, since" in own_archives("--repo", "harbour/own", "--keep-parquet").err
    own_archives("--repo", "harbour/own-open", "--private=false", "--keep-parquet")
    inputs = {"crawl": ["md"], "hub": [f"hf://datasets/{REPO}"], "mixed": ["md", "own"], "foreign": ["jan"]}
    for name, given in inputs.items():
        refine(*given, "--repo", f"harbour/{name}", LOOSE)
    private = {name.partition("/")[2] for name, dataset in hub.datasets.items() if dataset.private}
    assert private == {"own", "mixed", "foreign"}


def test_no_literal_of_a_filter_reaches_the_hub_and_another_filter_is_another_recipe(refine, hub):
    write(Path("in/a.parquet"), [row("a", author="Perpetua Quillan"), row("b", author="Staff")])
    where = ["in", "--repo", SET, "--where"]
    refine(*where, "AUTHOR NOT IN ('Perpetua Quillan') AND markdown_length != 31337 -- asked by Mirabel")
    assert not any(word in everything_on(hub.datasets[SET]) for word in ("Quillan", "31337 ", "Mirabel"))
    assert "filter on `author`, `markdown_length`" in hub.datasets[SET].card
    assert "another recipe" in refine(*where, "author != 'Staff'", code=2).err


def test_a_filter_that_version_0_2_published_is_recognised_and_taken_down(refine, months, hub):
    flags = ["jan", "--repo", SET, "--where", "url != 'Quillan'"]
    refine(*flags)
    record = json.loads(hub.datasets[SET].files["ccrawl-assets.json"])
    record["recipe"]["where"] = flags[-1]
    hub.datasets[SET].edit("ccrawl-assets.json", json.dumps(record).encode())
    refine(*flags)
    assert b"Quillan" not in hub.datasets[SET].files["ccrawl-assets.json"]


def test_refine_masks_every_column_and_its_lists_follow(refine, hub, out):
    url, note = "https://site.example/u/quillan@corp.org", "Ask quillan@corp.org"
    more = {"summary": note, "notes": [note], "about": {"by": note}}
    first = row("a", f"{text(1)} **quillan**@corp.org", url=url, doc_id=doc_id(url), **more)
    write(Path("in/a.parquet"), [first, row("b", f"{text(1)} other@corp.org", crawl_date="2020-01-01", **more)])
    refine("in", "--mask-pii", "--repo", SET)
    (kept,), (removed,) = hub.datasets[SET].rows(), rows_in(out / "removed")
    assert "quillan" not in everything_on(hub.datasets[SET]) + str(removed) + (out / "report.html").read_text()
    assert kept["doc_id"] == doc_id(kept["url"]) == removed["duplicate_of"]
    assert "every other column" in hub.datasets[SET].card


def test_a_refetch_masks_its_headers_and_its_failures_and_is_private(cli, history, hub):
    with Site() as web:
        web.fault("/gone", status(404))
        web.fault("/a", lambda exchange: exchange.reply(200, page(1).body, {"X-Contact": "quillan@corp.org"}))
        pages = [page(f"{web.url}/a?to=quillan%40corp.org"), page(f"{web.url}/gone/quillan@corp.org")]
        write_crawl(Path("crawl"), CRAWL, [pages])
        flags = ["--source", "crawl", "--allow-private", "--rate", 0, "--mask-pii", "--min-free-gb", 0]
        assert cli("markdown", "refetch", *flags, "--out", "out", "--repo", REPO).code == 0
    assert [found["status"] for found in hub.datasets[REPO].rows()] == [200, 404] and hub.datasets[REPO].private
    assert "quillan" not in everything_on(hub.datasets[REPO])


@needs_shared
def test_the_shared_cases_of_masking_pass(refine, cli, out):
    cases = map(json.loads, (SHARED / "cases/refine/rows.jsonl").read_bytes().splitlines())
    rows = [found for case in cases if case["name"].startswith("pii-") for found in case["rows"]]
    write(Path("in/a.parquet"), ({"url": found["url"], "markdown": found["markdown"]} for found in rows))
    refine("in", "--mask-pii")
    masked = {found["url"]: found["markdown"] for found in kept_in(out)}
    for found in rows:
        assert all(part in masked[found["url"]] for part in found.get("has", ()))
        assert not any(part in masked[found["url"]] for part in found.get("lacks", ()))
    for real in (found for found in read_pages([SHARED / "pages/wcxb"]) if found.name in ("0021", "0138")):
        Path("page.html").write_bytes(real.body)
        assert "%40" in cli("markdown", "convert", "page.html").out
        assert "%40" not in cli("markdown", "convert", "page.html", "--mask-pii").out


def test_opt_outs_that_were_never_read_are_refused(command, refine, source, out):
    write_crawl(source.root, CRAWL, [[page(1), page(2, X_Robots_Tag="noai")]])
    command("--extractor", "sift,wet", "--out", "md")
    assert "wet.000000.parquet" in refine("md", "--respect-opt-out", code=2).err
    write(Path("copied/a.parquet"), (found | {"simhash": 0} for found in rows_in(Path("md"), "*.wet.*")))
    assert "cannot be applied" in refine("copied", "--respect-opt-out", code=2).err
    refine(*Path("md").glob("*.sift.*"), "--respect-opt-out", LOOSE)
    assert names(kept_in(out)) == ["1"]


def test_a_blocked_host_is_known_however_its_url_is_written(refine, out):
    urls = [
        "bad.example/a",
        "//WWW.bad.example",
        " bad.example:8080/a",
        "http:/bad.example",
        "https://bad.example\\@a.example",
    ]
    write(Path("in/a.parquet"), [*(row(str(n), url=url) for n, url in enumerate([*urls, None])), row("good")])
    Path("hosts").write_text("bad.example")
    refine("in", "--block-hosts", "hosts")
    assert [found["reason"] for found in rows_in(out / "removed")] == ["blocked_host"] * len(urls) + ["no_host"]


@pytest.mark.parametrize("path", ["train.csv", "mine/part-0.parquet"])
def test_a_repo_with_a_users_own_data_is_refused(refine, command, months, hub, path):
    hub.datasets[SET] = Dataset()
    hub.datasets[SET].edit(path, b"mine")
    assert "holds other data" in refine("jan", "--repo", SET, "--overwrite", code=2).err
    assert (command("--repo", SET).code, hub.datasets[SET].commits) == (2, [])


def test_a_default_config_that_the_user_has_pointed_elsewhere_stays(refine, months, hub):
    refine("jan", "--repo", SET)
    dataset = hub.datasets[SET]
    dataset.edit("README.md", dataset.card.replace("data/*/refined-*.parquet", "mine/*.csv").encode())
    refine("jan", "feb", "--repo", SET)
    assert "mine/*.csv" in dataset.card and "data/*/" not in dataset.card and "data/eng/" in dataset.card
