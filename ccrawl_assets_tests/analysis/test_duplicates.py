import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets_tests.refine.corpus import text


def write(path, *rows, extractor="h2m@1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    urls, texts, hashes = zip(*rows, strict=True)
    pq.write_table(
        pa.table(
            {
                "doc_id": urls,
                "url": urls,
                "markdown": texts,
                "extractor": [extractor] * len(rows),
                "simhash": pa.array(hashes, pa.uint64()),
            }
        ),
        path,
    )


def test_exact_and_near_duplicates_across_files(cli, out):
    long, top = text(1), 2**63
    write(out / "a.parquet", ("a", long, top + 1), ("short", "s", 1), ("far", text(2), 255))
    write(
        out / "data/crawl=B/it's.parquet",
        ("copy", long, top + 1),
        ("longer", long + " More.", top + 15),
        ("short2", "t", 1),
        ("gone", "", 0),
        extractor="h2m@2",
    )
    write(out / "raw.parquet", ("a", long, top + 1), extractor="raw@1")
    found = json.loads(cli("dedup", out, "--json", "--keep-list", "keep.csv").out)
    assert [found[name] for name in ("rows", "exact_duplicates", "near_duplicates", "kept")] == [7, 1, 1, 5]
    with open("keep.csv") as file:
        kept = [(row["file"], row["row"], row["url"], row["cluster_size"]) for row in csv.DictReader(file)]
    assert kept[:3] == [
        ("a.parquet", "1", "short", "1"),
        ("a.parquet", "2", "far", "1"),
        ("data/crawl=B/it's.parquet", "1", "longer", "3"),
    ]
    assert "near duplicates" in cli("dedup", out, "--keep-list", out / "keep.parquet").out
    assert cli("dedup", out).code == 0


def test_files_without_simhash_and_folders_without_files(cli, out):
    assert cli("dedup", out).code == 2
    out.mkdir()
    pq.write_table(pa.table({"doc_id": ["a", "b"], "url": ["a", "b"], "markdown": ["t", "t"]}), out / "v2.parquet")
    assert json.loads(cli("dedup", out, "--json").out)["exact_duplicates"] == 1


def test_a_files_own_columns_and_its_folders_name_do_not_mislead(cli, tmp_path):
    folder = tmp_path / "back\\slash[1]"
    write(folder / "a.parquet", ("first", "t", 1), ("\x1b[2Jcopy", "long", 2), ("copy", "long", 2))
    table = pq.read_table(folder / "a.parquet")
    for name in ("file_row_number", "file_index", "row_number", "filename"):
        table = table.append_column(name, pa.array([7, 0, 0]))
    pq.write_table(table, folder / "a.parquet")
    printed = cli("dedup", folder, "--keep-list", "keep.parquet").out
    assert (" [2Jcopy" in printed, "\x1b" in printed) == (True, False)
    assert pq.read_table("keep.parquet", columns=["row", "cluster_size"]).to_pydict() == {
        "row": [0, 1],
        "cluster_size": [1, 2],
    }


def test_the_keep_list_replaces_no_input(cli, out, tmp_path):
    write(out / "a.parquet", ("a", "t", 1))
    (tmp_path / "link.csv").symlink_to(out / "a.parquet")
    assert [cli("dedup", out, "--keep-list", name).code for name in (out / "a.parquet", "link.csv")] == [2, 2]
    assert "markdown" in pq.read_schema(out / "a.parquet").names
