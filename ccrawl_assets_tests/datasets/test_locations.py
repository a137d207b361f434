import json
import shutil

import pyarrow.parquet as pq
import pytest

from ccrawl_assets.demo.crawl import shard_path, write_manifest
from ccrawl_assets.sources.location_lists import LocationReader
from ccrawl_assets.sources.location_parts import Location, merged
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in
from ccrawl_assets_tests.servers.base import status

FILE = f"crawl-data/{CRAWL}/a.warc.gz"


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
    assert list(LocationReader("list", "")) == [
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
    reader = LocationReader("list", "")
    assert (len(list(reader)), reader.bad_count) == (1, 6)
    assert reader.bad_examples[0] == "list, line 3: the offset '-1' is no whole number of bytes"


def test_a_file_without_the_columns_names_them(tmp_path):
    (tmp_path / "list").write_text("url\nhttps://a.example/")
    with pytest.raises(UsageError, match="warc_record_offset"):
        list(LocationReader("list", ""))


def test_near_ranges_merge_up_to_the_longest_span():
    places = [Location(*place, 10, "") for place in [("a", 0), ("a", 15), ("a", 30), ("a", 100), ("b", 105)]]
    assert [[place.offset for place in span] for span in merged(places, gap=5, max_span=30)] == [
        [0, 15],
        [30],
        [100],
        [105],
    ]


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
    source.fault("00001.warc", status(404))
    assert (convert(locations=locations, repo=REPO).counts, hub.datasets[REPO].commits) == ((0, 0, 1), [])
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
