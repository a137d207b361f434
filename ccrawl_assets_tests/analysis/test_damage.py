"""A file that cannot be trusted gets one line that names it."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets_tests.samples import zero_column


def half_written(path):
    path.write_bytes(path.read_bytes()[:2000])


def with_footer(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


def signed_simhash(path):
    table, footer = pq.read_table(path), pq.read_metadata(path).metadata[b"ccrawl_assets"]
    table = table.set_column(11, "simhash", pa.array([-1] * len(table)))
    pq.write_table(table.replace_schema_metadata({"ccrawl_assets": footer}), path)


DAMAGE = {
    "half written": half_written,
    "text": lambda path: zero_column(path, "markdown"),
    "ids": lambda path: zero_column(path, "doc_id"),
    "signed simhash": signed_simhash,
}
FOOTERS = {
    "no JSON": with_footer(b'"rows": ', b'"rows"; '),
    "no number": with_footer(b'"rows": 4', b'"rows":[]'),
    "another key": with_footer(b'"pipeline"', b'"pipelime"'),
}


@pytest.mark.parametrize(
    ("name", "damage"),
    [*(("dedup", damage) for damage in DAMAGE), *(("compare", damage) for damage in DAMAGE | FOOTERS)],
)
def test_reading_commands(export, cli, out, name, damage):
    export()
    (DAMAGE | FOOTERS)[damage](file := sorted(out.glob("*.parquet"))[1])
    finished = cli(name, out)
    assert (finished.code, finished.err.count("\n"), str(file) in finished.err) == (2, 1, True)


@pytest.mark.parametrize("damage", FOOTERS)
def test_an_export_makes_the_file_again(export, out, damage):
    export()
    whole = (file := sorted(out.glob("*.parquet"))[1]).read_bytes()
    FOOTERS[damage](file)
    run = export()
    assert (run.counts, str(file) in run.said, file.read_bytes()) == ((1, 2, 0), True, whole)


def test_any_folder_name_works(export, cli, hub):
    folder = "back\\slash[1]*'"
    assert export(out=folder, extractor="raw,wet").counts == (6, 0, 0)
    assert cli("compare", folder, "--html", "report.html").code == 0
