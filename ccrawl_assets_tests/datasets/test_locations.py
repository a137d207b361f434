import hashlib
import json
import os
import random
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import shard_path, write_manifest
from ccrawl_assets.sources.location_lists import LocationReader
from ccrawl_assets.sources.location_order import SCHEMA, requests_for
from ccrawl_assets.sources.location_parts import Listing, store_parts
from ccrawl_assets.sources.spans import Span, fetch_some
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.index import entries_of, in_files, write_index
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in
from ccrawl_assets_tests.servers.base import status

FILE = f"crawl-data/{CRAWL}/a.warc.gz"


def read(reader):
    return [row for table in reader for row in table.to_pylist()]


@pytest.fixture
def convert(export, tmp_path):
    return lambda **options: export(**{"out": tmp_path / "picked"} | options)


@pytest.mark.parametrize(
    "text",
    [
        f'{{"filename": "{FILE}", "offset": "1200", "length": "30"}}',
        f'\ufeff\r\n{{"WARC_Filename": "s3://commoncrawl/{FILE}", '
        '"warc_record_offset": 1200.0, "warc_record_length": 30}\r\n\xa0\r\n',
        f'example,a)/ 20260720120000 {{"filename": "{FILE}", "offset": "1200", "length": "30"}}',
        f"warc_filename,warc_record_offset,warc_record_length\n{FILE},1200,30",
        f'My query\n\nLength; Offset ;Filename\r30;"1.200";{FILE}\r;;\r',
        f"filename\toffset\tlength\n{FILE}\t1,200\t30.0\t\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "list").write_text(text, newline="")
    assert read(LocationReader([tmp_path / "list"], "")) == [
        {"crawl": CRAWL, "filename": FILE, "offset": 1200, "length": 30, "url": ""}
    ]


def test_bad_lines_are_counted_and_named(tmp_path):
    lines = [
        f"{FILE},1,2",
        f"{FILE},-1,2",
        f"{FILE},1.2E+09,2",
        f"{FILE},1",
        "../x,1,2",
        "other.warc.gz,1,2",
        f"{FILE},1,0",
    ]
    (tmp_path / "list").write_text("\n".join(["filename,offset,length", *lines]))
    reader = LocationReader([tmp_path / "list"], "")
    assert (len(read(reader)), reader.bad_count) == (1, 6)
    assert reader.bad_examples[0] == "list, line 3: the offset '-1' is no whole number of bytes"


def test_a_file_without_the_columns_names_them(tmp_path):
    (tmp_path / "list").write_text("url\nhttps://a.example/")
    with pytest.raises(UsageError, match="warc_record_offset"):
        read(LocationReader([tmp_path / "list"], ""))


@pytest.mark.parametrize("kind", [pa.int64(), pa.int32(), pa.float64(), pa.string()])
def test_parquet_is_held_to_the_same_rules_as_text(tmp_path, kind):
    rows = [(FILE, 1, 2), (f"s3://commoncrawl/{FILE}", 3, 4), (FILE, -1, 2), (FILE, 1, None), (None, 1, 2)]
    names, offsets, lengths = zip(*rows, ("../x", 1, 2), ("other.warc.gz", 1, 2), (FILE, 1, 0), strict=True)
    columns = {"offset": pa.array(offsets).cast(kind), "length": pa.array(lengths).cast(kind)}
    pq.write_table(pa.table({"filename": pa.array(names).dictionary_encode()} | columns), "list")
    reader = LocationReader([tmp_path / "list"], "")
    assert [(row["filename"], row["offset"], row["length"]) for row in read(reader)] == [(FILE, 1, 2), (FILE, 3, 4)]
    assert reader.bad_count == 6 and reader.bad_examples[1] == "list, row 4: it has no length"


def test_near_ranges_merge_up_to_the_longest_span():
    part = pa.table({"filename": list("aaaab"), "offset": [0, 15, 30, 100, 105], "length": [10] * 5})
    assert list(requests_for(part, gap=5, max_span=30)) == [
        (slice(0, 2), 0, 25),
        (slice(2, 3), 30, 40),
        (slice(3, 4), 100, 110),
        (slice(4, 5), 105, 115),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_parts_are_sorted_without_repeats_and_keep_the_digest_of_earlier_releases(monkeypatch, seed):
    monkeypatch.setattr("ccrawl_assets.storage.database.ROWS_AT_ONCE", 16)
    choose, size = random.Random(seed).choice, seed * 7 + 1
    names = ["a", "a b", "it's", "both\"'\\", "ü", "Z"]
    rows = [(choose("xy"), choose(names), choose([0, 9, 10, 2**40]), choose([1, 20]), choose("uv")) for _ in range(200)]
    tables = (pa.table(list(zip(*rows[at : at + 30], strict=True)), schema=SCHEMA) for at in range(0, 200, 30))
    listing, crawls = store_parts(tables, size)
    digest = hashlib.sha256(f"{size}".encode())
    for crawl in crawls:
        places, stored = sorted({row[1:4] for row in rows if row[0] == crawl}), Listing(listing, crawl, lambda _: b"")
        for number, start in enumerate(range(0, len(places), size)):
            digest.update(repr((crawl, part := places[start : start + size])).encode())
            assert [tuple(row.values())[1:4] for row in stored.part(number).to_pylist()] == part
    assert (listing, crawls) == (digest.hexdigest()[:12], ["x", "y"])


def test_our_output_is_a_list_and_gives_the_same_rows_in_parts(export, convert, source, out, hub, tmp_path):
    export()
    source.requests.clear()
    options = {"part_size": 8, "repo": REPO, "keep_parquet": True}
    assert convert(locations=out, **options).counts == (2, 0, 0)
    assert rows_in(tmp_path / "picked") == rows_in(out)
    assert len(source.requests) == 3
    assert hub.datasets[REPO].card_totals() == (2, 12)
    assert "are a selection" in hub.datasets[REPO].card
    pq.write_table(pq.read_table(sorted(out.glob("*.parquet"))[::-1]), "shuffled.parquet")
    assert convert(locations="shuffled.parquet", **options).counts == (0, 2, 0)


@pytest.mark.slow
def test_unreadable_records_are_listed(export, spawn, source, out, tmp_path):
    export(shards="0")
    good = {name: rows_in(out)[1][f"warc_{name}"] for name in ("filename", "offset", "length")}
    lines = [good, good | {"offset": good["offset"] + 1}, good | {"offset": 10**7, "url": "https://gone.example/"}]
    process = spawn(
        "markdown",
        "export",
        "--source",
        source.url,
        "--locations",
        "-",
        "--extractor",
        "raw",
        "--out",
        "picked",
        "--min-free-gb",
        "0",
        stdin=-1,
    )
    _, errors = process.communicate("\n".join([*map(json.dumps, lines), "{oops"]))
    assert process.returncode == 0
    assert "line 4" in errors
    assert "3 = 1 rows + 2 skipped (unreadable_record=2)" in errors
    assert rows_in(tmp_path / "picked/skipped")[1]["url"] == "https://gone.example/"


def test_a_source_without_any_of_the_records_fails_the_part(convert, tmp_path):
    (tmp_path / "list").write_text(f"filename,offset,length\n{FILE},1,2")
    assert "Check --source" in convert(locations="list").said


@pytest.fixture
def listed(export, out, tmp_path):
    """Writes a list of some of the crawl's twelve pages."""
    export()
    rows = [f"{row['warc_filename']},{row['warc_offset']},{row['warc_length']}" for row in rows_in(out)]

    def write(numbers, *more):
        (tmp_path / "list").write_text("\n".join(["filename,offset,length", *(rows[n] for n in numbers), *more]))
        return "list"

    return write


@pytest.mark.parametrize("repo", ["", REPO], ids=["folder", "repo"])
@pytest.mark.parametrize("history", ["kept", "lost"])
@pytest.mark.slow
def test_a_revised_list_adds_only_what_is_new(convert, listed, hub, home, ledger, tmp_path, repo, history):
    def revised(numbers, **options):
        if history == "lost":
            ledger.clear()
            shutil.rmtree(home / "ccrawl-assets/locations", ignore_errors=True)
        convert(locations=listed(numbers, "a,bad,line"), repo=repo, **{"part_size": 3} | options)
        urls = [row["url"] for row in (hub.datasets[REPO].rows() if repo else rows_in(tmp_path / "picked"))]
        assert len(urls) == len(set(urls))
        return len(urls)

    assert revised(range(1, 5)) == 4
    assert revised(range(5)) == revised(range(5)) == revised(range(5), part_size=2) == 5
    assert revised(range(12), limit=1) == 8
    assert revised([9, 11]) == 10
    assert revised(range(12)) == revised(range(12)) == 12


def test_lists_and_whole_shards_do_not_repeat_each_other(convert, listed, hub, ledger):
    convert(shards="0", repo=REPO)
    assert "2 of the locations" in convert(locations=listed([2, 3, 4]), repo=REPO).said
    with pytest.raises(UsageError, match="would have them twice"):
        convert(shards="1", repo=REPO)
    convert(shards="2", repo=REPO)
    assert hub.datasets[REPO].card_totals() == (3, 9)


def test_a_backfill_of_an_outdated_lists_parts_is_refused(convert, listed, ledger):
    convert(locations=listed(range(4)), part_size=2, limit=1)
    (first,) = (key for key in ledger.keys if "-" in key.partition("/")[2])
    earlier = [first, f"{first[:-1]}1"]
    convert(locations=listed(range(5)))
    with pytest.raises(UsageError, match="adds what is new"):
        convert(keys=earlier)


def test_a_passing_404_fails_the_part_and_a_file_that_the_crawl_lacks_does_not(convert, listed, source, hub):
    locations = listed(range(12), f"{FILE},1,2")
    source.fault("00001.warc", status(404), times=100)
    assert (convert(locations=locations, repo=REPO).counts, hub.datasets[REPO].commits) == ((0, 0, 1), [])
    source.faults.clear()
    assert convert(locations=locations, repo=REPO).summary.skipped == {"unreadable_record": 1}
    assert hub.datasets[REPO].card_totals() == (1, 12)


def test_a_line_whose_length_is_mended_is_new(convert, listed, tmp_path):
    whole = (tmp_path / listed(range(2))).read_text()
    (tmp_path / "list").write_text(whole[:-1])
    assert convert(locations="list").summary.skipped == {"unreadable_record": 1}
    (tmp_path / "list").write_text(whole)
    assert convert(locations="list").summary.rows == 1
    assert len({row["url"] for row in rows_in(tmp_path / "picked")}) == 2


def test_a_list_is_not_trimmed_by_a_manifest_that_has_shifted(convert, listed, source):
    convert(shards="0")
    write_manifest(source.root, CRAWL, "warc", [shard_path(CRAWL, number) for number in (1, 0)])
    with pytest.raises(UsageError, match="but shard 0 of"):
        convert(locations=listed(range(8)))


def test_a_folder_of_the_index_gives_only_its_captures_of_the_crawl(convert, source, tmp_path):
    first, moved, robots, *others = entries_of(source.root, CRAWL)
    files = [*in_files([first, moved | {"fetch_status": 301}, *others]), ("robotstxt", in_files([robots])[0][1])]
    write_index(source.root, CRAWL, files)
    write_index(source.root, "CC-MAIN-2020-05", in_files([robots]))
    assert "1 location of redirects or errors" in convert(locations=source.root / "cc-index", crawl=CRAWL).said
    assert {row["url"] for row in rows_in(tmp_path / "picked")} == {entry["url"] for entry in (first, *others)}


def test_a_part_runs_on_a_machine_that_has_only_the_history(convert, listed, ledger, home, hub, monkeypatch, tmp_path):
    convert(locations=listed(range(12)), part_size=5, limit=1, out="first")
    digest = list(ledger.keys)[-1].partition("/")[2].partition("-")[0]
    os.remove("list")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "elsewhere"))
    assert convert(keys=[f"{CRAWL}/{digest}-{n:06d}" for n in range(3)], repo=REPO).counts == (3, 0, 0)
    assert hub.datasets[REPO].card_totals() == (3, 12) and not hub.datasets[REPO].private


@pytest.mark.slow
def test_tasks_share_a_list_without_any_common_folder(convert, listed, ledger, monkeypatch, tmp_path):
    locations = listed(range(12))
    for task in range(3):
        ledger.clear()
        monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / f"machine {task}"))
        assert convert(locations=locations, part_size=2, task=f"{task}/3").counts == (2, 0, 0)
    assert len({row["url"] for row in rows_in(tmp_path / "picked")}) == len(rows_in(tmp_path / "picked")) == 12


def test_the_workers_do_the_fetching(convert, listed, source, monkeypatch):
    locations = listed(range(12))
    monkeypatch.setattr("ccrawl_assets.sources.spans.Download", None)  # in this process alone
    source.requests.clear()
    assert convert(locations=locations, workers=2, dedup_digest=True).summary.rows == 12
    assert len(source.requested("warc.gz")) == 3


@pytest.mark.parametrize("refusal", [status(403), status(503, Retry_After="30")], ids=["block", "long wait"])
def test_the_launching_process_does_the_long_waiting(convert, listed, source, waits, refusal):
    locations = listed(range(4))
    source.fault("00000.warc", refusal, times=3)
    run = convert(locations=locations)
    assert run.summary.rows == 4 and min(waits) >= 30
    assert "answers 403" in run.said or "answered 503" in run.said


@pytest.mark.parametrize("earlier", [{"locations": "list"}, {"shards": "0"}], ids=["list", "shard"])
def test_other_options_do_not_make_a_page_appear_twice(convert, listed, earlier):
    listed(range(4))
    convert(**earlier)
    for overwrite in (False, True):
        with pytest.raises(UsageError, match="has other options"):
            convert(locations=listed(range(6)), links=False, overwrite=overwrite)


def test_ranges_share_a_connection(source):
    spans, ports = [Span(shard_path(CRAWL, 0), start, start + 10) for start in range(0, 60, 10)], set()
    source.fault("warc.gz", lambda exchange: (ports.add(exchange.client_address), source.answer(exchange)), times=99)
    assert len(fetch_some(source.url, spans, timeout=5, attempts=1, threads=1).contents) == 6 and len(ports) == 1
