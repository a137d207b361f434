import json
import re
import subprocess
import sys
from itertools import product

import duckdb
import pytest

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.demo.crawl import shard_path, write_crawl
from ccrawl_assets_tests.samples import CRAWL, REPO, SHARED, needs_shared, page, rows_in, shards
from ccrawl_assets_tests.servers.base import status
from ccrawl_assets_tests.servers.hub import READ_TOKEN

SIZE = r"[\d.]+ (?:B|[KMG]iB)"
SUMMARY = (
    rf"markdown: 3 written, 0 skipped, 0 failed of 3 \| 12 rows \| html={SIZE} md={SIZE} "
    rf"parquet={SIZE} \| \w+ elapsed \([\d.]+ shards/hour\)\n"
)


def test_writes_rows_in_source_order_and_one_summary_line(command, out, source):
    finished = command("--push=false", "--keep-parquet", "--skip-errors")
    assert finished.code == 0
    assert re.fullmatch(SUMMARY, finished.out)
    assert "DEBUG" not in finished.err
    assert sorted(path.name for path in out.glob("*.parquet")) == [f"{CRAWL}.raw.00000{n}.parquet" for n in range(3)]
    rows = rows_in(out)
    assert [row["url"] for row in rows] == [page.url for shard in shards() for page in shard]
    row = rows[1]
    assert (row["host"], row["crawl_id"], row["title"], row["language"]) == ("site.example", CRAWL, "Note 0-1", "eng")
    assert row["markdown_length"] == len(row["markdown"].encode())
    assert duckdb.sql("SELECT count(*), avg(markdown_length) > 0 FROM read_parquet('out/*.parquet')").fetchall() == [
        (12, True)
    ]
    assert all(re.fullmatch(r"ccrawl-assets/\d.*", headers["User-Agent"]) for _, headers in source.requests)


def test_every_page_is_a_row_or_a_listed_reason(command, out, source):
    write_crawl(
        source.root,
        CRAWL,
        [[page("text"), page("blank", "<script>1</script>"), page("pdf")._replace(body=b"%PDF-1.7")]],
    )
    assert "pages: 3 = 1 rows + 2 skipped" in command().err
    assert [(row["url"][-3:], row["reason"]) for row in rows_in(out / "skipped")] == [
        ("ank", "empty"),
        ("pdf", "not_html"),
    ]
    summary = Summary.read(next(out.glob("*.parquet")))
    assert (summary.pages, summary.rows, summary.skipped.total()) == (3, 1, 2)


@pytest.mark.slow
def test_a_bad_shard_stops_nothing_and_is_set_aside_after_three_runs(command, cli, out, source):
    bad = source.root / shard_path(CRAWL, 1)
    whole = bad.read_bytes()
    bad.write_bytes(whole[:-20])
    assert [command().code for _ in range(3)] == [1, 1, 1]
    assert len(list(out.glob("*.parquet"))) == 2
    fourth = command()
    assert (fourth.code, fourth.counts) == (0, "0 written, 3 skipped, 0 failed of 3")
    assert "1 set aside" in fourth.err
    (state,) = json.loads(cli("status", "--json").out)
    assert (state["done"], state["failed"], state["pending"], state["failures"][0]["set_aside"]) == (2, 1, 0, True)
    assert "cut short" in cli("status").out
    bad.write_bytes(whole)
    assert command("--retry-failed").counts == "1 written, 2 skipped, 0 failed of 3"
    assert json.loads(cli("status", "--json").out)[0]["failed"] == 0
    assert command("--out", "elsewhere", "--shards", "1").counts == "1 written, 0 skipped, 0 failed of 1"


@pytest.mark.slow
def test_status_follows_the_latest_recipe_and_a_failure_after_a_commit(command, cli, source, hub):
    command("--repo", REPO)
    (source.root / shard_path(CRAWL, 1)).write_bytes(b"WARC/1.0\r\n")
    command("--out", "other", "--images=false", "--shards", "0-1")
    (state,) = json.loads(cli("status", "--json").out)
    assert [state[name] for name in ("done", "committed", "failed", "pending")] == [1, 0, 1, 1]


def test_a_run_says_what_history_already_records(command):
    command("--shards", "0, 1,1,")
    again = command()
    assert (again.counts, "already records 2 of 3" in again.err) == ("1 written, 2 skipped, 0 failed of 3", True)


@pytest.mark.slow
def test_network_failures_never_set_a_shard_aside(command, source):
    source.fault("00001.warc.gz", status(503), times=99)
    assert [command("--retries", "1").code for _ in range(4)] == [1, 1, 1, 1]


def test_latest_finishes_its_own_crawl_before_a_newer_one(command, source, out):
    source.fault("00001.warc.gz", status(503))
    command("--retries", "1")
    write_crawl(source.root, "CC-MAIN-2026-34", shards(1))
    assert f"resuming {CRAWL}" in command().err
    assert not list(out.glob("*2026-34*"))
    out.rename("moved away")
    assert command().counts == "1 written, 0 skipped, 0 failed of 1"
    assert list(out.glob("*2026-34*"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shards 5-2", "runs backwards"),
        ("--shards x", "Cannot read 'x'"),
        ("--crawl 26", "no crawl id"),
        ("--extractor h3m", "Choose from"),
        ("--source-kind wet", "reads WARC files"),
        ("--extractor wet --source-kind warc", "reads WET files"),
        ("--extractor raw,h2m --repo a/b", "{extractor}"),
        ("--repo nameonly", "owner/name"),
        ("--archives .", "go together"),
        ("--archives . --name CC-MAIN-2026-30", "reserved"),
        ("--archives . --name a/b", "up to 64 letters"),
        ("--archives nowhere --name mine --repo a/b", "no folder or file"),
        ("--archives . --name mine --crawl 2026-30", "Give one of them"),
        ("--crawl CC-NEWS-2026-07 --extractor wet", "no WET files"),
        ("--crawl CC-NEWS-2026-13", "no crawl id"),
        ("--stage nowhere:Mine", "No module named 'nowhere'"),
        ("--stage=", "is empty"),
        ("--push", "--repo"),
        ("--push=perhaps", "true or false"),
        ("--ledger x", "DAGSTER_HOME"),
        ("--parallel 0", "from 1 to"),
        ("--workers many", "a whole number"),
        ("--min-free-gb nan", "at least 0"),
        ("--lang vei", "Did you mean"),
        ("--source ./nowhere", "no folder"),
        ("--block-hosts nowhere.txt", "Cannot read"),
        ("--fetch-only", "unrecognized"),
        ("--shard 1", "did you mean --shards?). See `ccrawl-assets markdown export --help`"),
    ],
)
def test_usage_errors_are_one_line_and_come_before_any_request(command, source, hub, flags, message):
    finished = command(*flags.split())
    assert (finished.code, finished.out, source.requests, hub.requests) == (2, "", [], [])
    assert message in finished.err
    assert finished.err.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shards 3", "has shards 0 to 2"),
        ("-c 2012", "stored as ARC files and has no manifest"),
        ("-c 2020-10", f"newest are {CRAWL}"),
    ],
)
def test_usage_errors_that_need_the_catalog(command, flags, message):
    finished = command(*flags.split())
    assert finished.code == 2
    assert message in finished.err


@pytest.mark.parametrize(
    "statement",
    [
        "from ccrawl_assets.cli import main, parser; parser.build_parser()",
        "import ccrawl_assets.engine.worker, ccrawl_assets.export.rows",
        "import ccrawl_assets; ccrawl_assets.to_markdown('<p>x'); ccrawl_assets.extract('<p>x')",
    ],
)
def test_help_workers_and_the_api_load_neither_dagster_nor_pyarrow(statement):
    script = f"import sys; {statement}; print({{'dagster', 'pyarrow'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.slow
def test_demo_needs_no_network_and_writes_a_report(cli, hub, out):
    finished = cli("demo", "--out", out)
    assert (finished.code, finished.counts, hub.requests) == (0, "10 written, 0 skipped, 0 failed of 10", [])
    assert "Extractors compared" in (out / "report.html").read_text()
    assert {row["language"] for row in rows_in(out, "*.sift.*")} == {"eng", "deu", "vie", "jpn", "lat"}
    removed = {row["url"].rpartition("/")[2]: row["step"] for row in rows_in(out / "refined/removed")}
    assert [removed[name] for name in ("moved", "members", "cheap-boats", "lantern")] == ["quality"] * 3 + ["top"]
    assert len(rows_in(out / "refined/data/eng")) == 2 and "removed by top" in finished.out


@needs_shared
def test_a_real_capture_and_its_wet_file_share_a_doc_id(cli, out):
    assert cli("markdown", "convert", *SHARED.glob("warc/commoncrawl.*"), "--out", out).code == 0
    page_row, text_row = rows_in(out)
    assert page_row["doc_id"] == text_row["doc_id"] == "d14b329a19dd094fd7870bfd85a62898"
    assert (page_row["crawl_id"], text_row["extractor"]) == ("CC-MAIN-2024-22", "wet@CC-MAIN-2024-22")


def test_doctor_tries_the_source_and_the_token(cli, source, hub, monkeypatch):
    doctor = "doctor", "--source", source.url, "--repo", REPO
    assert ("does not exist yet" in cli(*doctor).out, hub.datasets) == (True, {})
    assert cli(*doctor, "--create", "private").out.count("ok: ") == 3
    assert f"{REPO} is private" in cli(*doctor, "--create", "public").out
    for token, repo in product(("hf_unknown", READ_TOKEN), (REPO, "harbour/absent")):
        monkeypatch.setenv("HF_TOKEN", token)
        assert cli(*doctor, "--repo", repo).code == 1


def test_a_named_crawl_needs_no_list_of_crawls(cli, command, source, waits):
    source.fault("collinfo", status(503), times=99)
    for finished in (cli("doctor", "--source", source.url), command("--retries", "3")):
        assert (finished.code, "--crawl ID" in finished.err.splitlines()[-1]) == (1, True)
    assert cli("doctor", "--source", source.url, "--crawl", "2026-30").code == command("--crawl", "2026-30").code == 0


def test_the_closing_lines_count_what_filters_drop(command, source):
    german = "Der Hafen liegt am frühen Morgen ganz still, und die Boote warten auf die Flut."
    write_crawl(source.root, CRAWL, [[page("kept"), page("de", german), page("no", X_Robots_Tag="noai")]])
    closing = command("--lang", "en", "--respect-opt-out").err
    assert "3 = 1 rows + 2 filtered (language=1 opt_out=1)" in closing
    assert "kept 1 of 2 (50.0%); detected eng 50.0%, deu 50.0%" in closing
