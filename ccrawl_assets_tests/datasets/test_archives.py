"""Users' own archives, and Common Crawl's news."""

import gzip
import shutil
import subprocess

import pytest

from ccrawl_assets.corpus.pipelines import REFETCH
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.demo.crawl import archive
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.corpus.test_publish import load
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in, wacz
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.web import Site

TERMS = "commoncrawl.org/terms-of-use"


@pytest.fixture
def warcs(tmp_path):
    def add(name, *pages, kind="warc"):
        content = archive(pages or [page(name.partition(".")[0].replace("/", "-"))], kind)
        (path := tmp_path / "warcs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wacz({"archive/data.warc.gz": content}) if name.endswith(".wacz") else content)
        return path

    return add


@pytest.fixture
def mine(export):
    return lambda **options: export(**{"archives": "warcs", "name": "mine", "shards": ""} | options)


def titles(rows):
    return sorted(row["title"].removeprefix("Note ") for row in rows)


def test_a_folder_is_published_under_its_name_and_a_new_file_is_new_work_wherever_it_sorts(
    mine, warcs, hub, ledger, source
):
    warcs("m.warc.gz"), warcs("2025/m.WARC.GZ"), warcs("z.wacz"), warcs("._m.warc.gz"), warcs("m.cdx")
    warcs("meta.warc.gz", page("blank", ""))
    assert mine(repo=REPO).counts == (4, 0, 0)
    warcs("a.warc.gz")
    assert mine(repo=REPO).counts == (1, 4, 0)
    dataset = hub.datasets[REPO]
    assert (titles(load("mine")), dataset.card_totals()) == (["2025-m", "a", "m", "z"], (5, 4))
    assert {row["crawl_id"] for row in dataset.rows()} == {"mine"}
    assert all(path.startswith("data/crawl=mine/") and Slot.from_path(path).path == path for path in dataset.data_paths)
    assert (next(iter(ledger.keys)), source.requests) == ("mine/2025/m.WARC.GZ", [])
    ledger.clear()
    dataset.edit("ccrawl-assets.json", None)
    assert mine(repo=REPO).counts == (0, 5, 0)


def test_common_crawls_terms_are_on_its_pages_alone(mine, publish, warcs, hub):
    warcs("a.warc.gz")
    mine(repo="harbour/own")
    card = hub.datasets["harbour/own"].card
    assert "`mine` was made from web archives that the publisher supplied" in card
    assert "commoncrawl" not in card.lower().replace(" ", "").replace("-", "")
    publish()
    assert "license_name: common-crawl-terms-of-use" in hub.datasets[REPO].card
    mine(repo=REPO)
    card = hub.datasets[REPO].card
    assert ("license" in card.split("dataset_info")[0], card.count(TERMS)) == (False, 1)
    assert f"The pages of `{CRAWL}` come from Common Crawl" in card
    warcs("CC-MAIN-20260720120000-20260720150000-00000.warc.gz")
    mine(repo="harbour/own")
    assert "Some of the pages of `mine` come from Common Crawl" in hub.datasets["harbour/own"].card


def test_a_list_of_paths_and_urls(mine, warcs, source, out, tmp_path, hub):
    for name in ("b.warc.gz", "c.wacz"):
        shutil.move(warcs(name), source.root)
    local = warcs("a.warc.gz")
    lines = ["\ufeff# ours", "", '"a.warc.gz"', f"{local} ", local.as_uri(), f"{source.url}/c.wacz"]
    listing = local.with_name("list.txt")
    listing.write_text("\r\n".join([*lines, f"{source.url}/b.warc.gz?id=7&X-Amz-Signature=secret"]), newline="")
    run = mine(archives=listing, repo=REPO, keep_parquet=True)
    assert (run.counts, titles(rows_in(out))) == ((3, 0, 0), ["a", "b", "c"])
    assert "secret" not in repr([run.outcomes, rows_in(out), hub.datasets[REPO].files])
    assert "with files from `127.0.0.1`" in hub.datasets[REPO].card
    listing.write_text(listing.read_text().replace("secret", "signed-again") + f"\n{source.url}/d.warc\ngone.warc")
    source.fault("d.warc", status(403), times=2)
    run = mine(archives=listing, repo=REPO)
    assert (run.counts, "needs no login" in run.said, "gone.warc does not exist" in run.said) == ((0, 3, 2), True, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My archives\na.warc.gz", "line 1"),
        ("ftp://a.example/a.warc", "Cannot read from"),
        ("# none", "has no archives"),
    ],
)
def test_a_list_that_is_none_names_the_cause(mine, tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(UsageError, match=message):
        mine(archives="list")


def test_each_extractor_takes_the_files_that_it_can_read(mine, warcs, out):
    warcs("a.warc.gz"), warcs("a.warc.wet.gz", kind="wet"), warcs("b.warc.zst")
    run = mine()
    assert (run.counts, "left out 1 WET files" in run.said, "such as b.warc.zst" in run.said) == ((1, 0, 0), True, True)
    assert mine(extractor="raw,wet").counts == (1, 1, 0)
    assert rows_in(out, "mine.wet.*")[0]["extractor"] == "wet@mine"


def test_links_are_followed_and_give_no_file_twice(mine, warcs, tmp_path, out):
    (tmp_path / "elsewhere").mkdir()
    shutil.move(warcs("b.warc.gz"), tmp_path / "elsewhere")
    folder = warcs("m.warc.gz").parent
    for name, target in {"latest.warc.gz": "m.warc.gz", "loop": ".", "more": "../elsewhere"}.items():
        (folder / name).symlink_to(target)
    mine()
    assert [row["warc_filename"] for row in rows_in(out)] == ["m.warc.gz", "more/b.warc.gz"]


@pytest.mark.parametrize("repo", ["", REPO])
def test_a_file_that_grew_is_done_again_and_another_in_its_place_is_refused(mine, warcs, hub, out, repo):
    long = [page(number, prose(number, 3000 if repo else 3)) for number in range(9)]
    warcs("a.warc.gz", *long[:8]), warcs("b.warc.gz")
    mine(repo=repo)
    warcs("a.warc.gz", *long), warcs("b.warc.gz", page("other"))
    run = mine(repo=repo)
    assert (run.counts, "pass --overwrite --shards 1" in run.said) == ((1, 0, 1), True)
    assert titles(hub.datasets[REPO].rows() if repo else rows_in(out)) == [*"012345678", "b"]
    assert mine(repo=repo, overwrite=True, shards="1").counts == (1, 0, 0)
    assert not repo or hub.datasets[REPO].card_totals() == (2, 10)


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_an_archive_that_wget_wrote(mine, out, tmp_path):
    (tmp_path / "warcs").mkdir()
    with Site() as site:
        site.pages = {
            "/": page("start", '<p>See <a href="/a">a</a>, <a href="/b">b</a> and <a href="/gone">c</a>.').body
        }
        site.pages |= {f"/{name}": page(name).body for name in "ab"}
        site.fault("/gone", status(404))
        flags = ["--no-config", "--no-proxy", "--no-hsts", "--quiet", "--recursive", "--warc-file=warcs/site"]
        subprocess.run(["wget", *flags, f"{site.url}/"], check=False, timeout=60)
        assert mine().counts == (1, 0, 0)
        assert [row["url"] for row in rows_in(out)] == [f"{site.url}/{name}" for name in ("", "a", "b")]
        mine(pipeline=REFETCH, out="live", allow_private=True, rate=0)
    assert [row["markdown"] for row in rows_in(tmp_path / "live")] == [row["markdown"] for row in rows_in(out)]
    row, file = rows_in(out)[1], tmp_path / "warcs/site.warc.gz"
    content, start, end = file.read_bytes(), row["warc_offset"], row["warc_offset"] + row["warc_length"]
    damaged = gzip.decompress(content[start:end]).replace(b"Content-Length: ", b"Content-Length: 1", 1)
    file.write_bytes(content[:start] + gzip.compress(damaged) + content[end:])
    assert mine(overwrite=True).summary.skipped == {"unreadable_record": 1}
    assert (titles(rows_in(out)), rows_in(out / "skipped")[0]["url"]) == (["b", "start"], row["url"])


def test_news_is_known_by_name_while_its_manifest_grows(publish, source, hub, ledger):
    def list_files(*days):
        paths = [f"crawl-data/CC-NEWS/2026/07/CC-NEWS-202607{day}000000-00001.warc.gz" for day in days]
        for day, path in zip(days, paths, strict=True):
            (source.root / path).parent.mkdir(parents=True, exist_ok=True)
            (source.root / path).write_bytes(archive([page(day)]))
        (source.root / "crawl-data/CC-NEWS/2026/07/warc.paths.gz").write_bytes(gzip.compress("\n".join(paths).encode()))

    list_files("02", "03")
    assert publish(crawl="cc-news-2026-07").counts == (2, 0, 0)
    list_files("01", "02", "03", "04")
    assert publish(crawl="CC-NEWS-2026-07").counts == (2, 2, 0)
    assert (titles(load("CC-NEWS-2026-07")), TERMS in hub.datasets[REPO].card) == (["01", "02", "03", "04"], True)
    assert next(iter(ledger.keys)) == "CC-NEWS-2026-07/CC-NEWS-20260702000000-00001.warc.gz"
    assert source.requested("collinfo") == []


def test_text_records_under_a_warc_name_fail_their_shard(mine, warcs):
    warcs("a.warc.gz", kind="wet")
    run = mine()
    assert (run.counts, "holds only WET records" in run.said) == ((0, 0, 1), True)
