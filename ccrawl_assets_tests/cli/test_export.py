import json
import re
import shutil
import subprocess
import sys

import duckdb
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.demo.crawl import shard_path, write_crawl, write_manifest
from ccrawl_assets.extract import raw
from ccrawl_assets_tests.samples import CRAWL, REPO, SHARED, needs_shared, page, rows_in, shards
from ccrawl_assets_tests.servers.base import status

SIZE = r"[\d.]+ (?:B|[KMG]iB)"
SUMMARY = (
    rf"markdown: 3 written, 0 skipped, 0 failed of 3 \| 12 rows \| html={SIZE} md={SIZE} "
    rf"parquet={SIZE} \| \w+ elapsed \([\d.]+ shards/hour\)\n"
)


def test_writes_rows_in_source_order_and_one_summary_line(export, out, source):
    finished = export("--push=false", "--keep-parquet", "--skip-errors")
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


def test_all_extractors_share_one_reading_of_each_shard(export, out, source):
    assert export("--extractor", "sift,h2m,readability,raw,wet").counts == "15 written, 0 skipped, 0 failed of 15"
    assert len(source.requested(r"\d\.warc\.gz")) == len(source.requested(r"\.warc\.wet\.gz")) == 3
    assert {row["extractor"] for row in rows_in(out, "*.wet.*")} == {f"wet@{CRAWL}"}
    ids = [
        {row["doc_id"] for row in rows_in(out, f"*.{name}.*")} for name in ("sift", "h2m", "readability", "raw", "wet")
    ]
    assert all(len(found) == 12 and found == ids[0] for found in ids)


def test_every_page_is_a_row_or_a_listed_reason(export, out, source):
    write_crawl(
        source.root,
        CRAWL,
        [[page("text"), page("blank", "<script>1</script>"), page("pdf")._replace(body=b"%PDF-1.7")]],
    )
    assert "pages: 3 = 1 rows + 2 skipped" in export().err
    assert [(row["url"][-3:], row["reason"]) for row in rows_in(out / "skipped")] == [
        ("ank", "empty"),
        ("pdf", "not_html"),
    ]
    summary = Summary.read(next(out.glob("*.parquet")))
    assert (summary.pages, summary.rows, summary.skipped.total()) == (3, 1, 2)


def test_bytes_do_not_depend_on_workers(export, out, source, tmp_path):
    write_crawl(source.root, CRAWL, shards(1, 300))
    export("--workers", "1")
    export("--workers", "3", "--out", tmp_path / "other")
    file = next(out.glob("*.parquet"))
    assert file.read_bytes() == (tmp_path / "other" / file.name).read_bytes()
    assert pq.read_metadata(file).row_group(0).column(7).compression == "ZSTD"


def test_resume_skips_done_work_but_not_another_extractor_or_a_lost_file(export, out, source):
    export("--shards", "0, 1,1,")
    again = export()
    assert again.counts == "1 written, 2 skipped, 0 failed of 3"
    assert "already records 2 of 3" in again.err
    assert len(source.requested("warc.paths")) == 1
    (out / f"{CRAWL}.raw.000001.parquet").write_bytes(b"PAR1 cut")
    assert export("--extractor", "raw,wet", "--limit", "2").counts == "3 written, 1 skipped, 0 failed of 4"


def test_files_prove_themselves_when_history_is_deleted(export, home, source):
    export()
    shutil.rmtree(home)
    assert export().counts == "0 written, 3 skipped, 0 failed of 3"
    assert len(source.requested(r"\d\.warc\.gz")) == 3


def test_another_recipe_is_refused_unless_overwritten(export, out):
    export()
    refused = export("--links=false")
    assert refused.code == 2
    assert "links is true there and false here" in refused.err
    assert export("--links=false", "--overwrite").counts == "3 written, 0 skipped, 0 failed of 3"
    assert all("](" not in row["markdown"] for row in rows_in(out))


def test_an_upgrade_continues_the_corpus_with_a_notice(export, hub, monkeypatch):
    export("--repo", REPO, "--shards", "0")
    monkeypatch.setattr(raw, "RENDERER_VERSION", "999")
    assert "continues with raw@999" in export("--repo", REPO).err
    assert "`raw@999` (2 of the shards)" in hub.datasets[REPO].card
    assert export("--repo", REPO, "--overwrite").counts == "3 committed, 0 skipped, 0 failed of 3"
    assert "Versions: `raw@999` (3 of the shards)." in hub.datasets[REPO].card
    assert hub.datasets[REPO].card_totals() == (3, 12)


def test_a_bad_shard_stops_nothing_and_is_set_aside_after_three_runs(export, cli, out, source):
    bad = source.root / shard_path(CRAWL, 1)
    whole = bad.read_bytes()
    bad.write_bytes(whole[:-20])
    assert [export().code for _ in range(3)] == [1, 1, 1]
    assert len(list(out.glob("*.parquet"))) == 2
    fourth = export()
    assert (fourth.code, fourth.counts) == (0, "0 written, 3 skipped, 0 failed of 3")
    assert "1 set aside" in fourth.err
    (state,) = json.loads(cli("status", "--json").out)
    assert (state["done"], state["failed"], state["pending"], state["failures"][0]["set_aside"]) == (2, 1, 0, True)
    assert "cut short" in cli("status").out
    bad.write_bytes(whole)
    assert export("--retry-failed").counts == "1 written, 2 skipped, 0 failed of 3"
    assert json.loads(cli("status", "--json").out)[0]["failed"] == 0
    assert export("--out", "elsewhere", "--shards", "1").counts == "1 written, 0 skipped, 0 failed of 1"


def test_status_follows_the_latest_recipe_and_a_failure_after_a_commit(export, cli, source, hub):
    export("--repo", REPO)
    (source.root / shard_path(CRAWL, 1)).write_bytes(b"WARC/1.0\r\n")
    export("--out", "other", "--images=false", "--shards", "0-1")
    (state,) = json.loads(cli("status", "--json").out)
    assert [state[name] for name in ("done", "committed", "failed", "pending")] == [1, 0, 1, 1]


def test_network_failures_never_set_a_shard_aside(export, source):
    source.fault("00001.warc.gz", status(503), times=99)
    assert [export("--retries", "1").code for _ in range(4)] == [1, 1, 1, 1]


def test_latest_finishes_its_own_crawl_before_a_newer_one(export, source, out):
    source.fault("00001.warc.gz", status(503))
    export("--retries", "1")
    write_crawl(source.root, "CC-MAIN-2026-34", shards(1))
    assert f"resuming {CRAWL}" in export().err
    assert not list(out.glob("*2026-34*"))
    out.rename("moved away")
    assert export().counts == "1 written, 0 skipped, 0 failed of 1"
    assert list(out.glob("*2026-34*"))


def test_wet_files_pair_with_warc_files_by_name(export, source, out):
    write_manifest(source.root, CRAWL, "wet", [shard_path(CRAWL, number, "wet") for number in (2, 0, 1)])
    export("--extractor", "wet", "--shards", "0", "-c", "cc-main-2026-30")
    assert rows_in(out)[0]["url"].endswith("/0-0")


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
def test_usage_errors_are_one_line_and_come_before_any_request(export, source, hub, flags, message):
    finished = export(*flags.split())
    assert (finished.code, finished.out, source.requests, hub.requests) == (2, "", [], [])
    assert message in finished.err
    assert finished.err.count("\n") == 1


@pytest.mark.parametrize(
    ("flags", "message"), [("--shards 3", "has shards 0 to 2"), ("-c 2020-10", f"newest are {CRAWL}")]
)
def test_usage_errors_that_need_the_catalog(export, flags, message):
    finished = export(*flags.split())
    assert finished.code == 2
    assert message in finished.err


@pytest.mark.parametrize(
    "statement",
    [
        "from ccrawl_assets.cli import main, markdown",
        "import ccrawl_assets.corpus.worker",
        "import ccrawl_assets; ccrawl_assets.to_markdown('<p>x')",
    ],
)
def test_help_workers_and_the_api_load_neither_dagster_nor_pyarrow(statement):
    script = f"import sys; {statement}; print({{'dagster', 'pyarrow'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_demo_needs_no_network_and_writes_a_report(cli, hub, out):
    finished = cli("demo", "--out", out)
    assert (finished.code, finished.counts, hub.requests) == (0, "10 written, 0 skipped, 0 failed of 10", [])
    assert "Extractors compared" in (out / "report.html").read_text()
    assert {row["language"] for row in rows_in(out, "*.sift.*")} == {"eng", "deu", "vie", "jpn"}


@needs_shared
def test_a_real_capture_and_its_wet_file_share_a_doc_id(cli, out):
    assert cli("markdown", "convert", *SHARED.glob("warc/commoncrawl.*"), "--out", out).code == 0
    page_row, text_row = rows_in(out)
    assert page_row["doc_id"] == text_row["doc_id"] == "d14b329a19dd094fd7870bfd85a62898"
    assert (page_row["crawl_id"], text_row["extractor"]) == ("CC-MAIN-2024-22", "wet@CC-MAIN-2024-22")


def test_doctor_tries_the_source_and_the_token(cli, source, hub, monkeypatch):
    assert cli("doctor", "--source", source.url, "--repo", REPO).out.count("ok: ") == 3
    monkeypatch.setenv("HF_TOKEN", "hf_unknown")
    assert cli("doctor", "--source", source.url, "--repo", REPO).code == 1
