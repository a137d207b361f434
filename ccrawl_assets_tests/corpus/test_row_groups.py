import io

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.corpus.row_groups import REPETITIVE_COLUMNS, JoinedFile, encode

SCHEMA = pa.schema(
    {"host": pa.string(), "markdown": pa.string(), "n": pa.uint64(), "x": pa.float64(), "tags": pa.list_(pa.bool_())}
)
ROW = st.fixed_dictionaries(
    {
        "host": st.sampled_from(["a", "b", None]),
        "markdown": st.text(max_size=300),
        "n": st.none() | st.integers(0, 2**64 - 1),
        "x": st.none() | st.floats(allow_nan=False),
        "tags": st.lists(st.booleans(), max_size=3),
    }
)


def joined(groups):
    file = io.BytesIO()
    writer = JoinedFile(file, SCHEMA)
    for rows in groups:
        writer.add(encode(SCHEMA, [pa.RecordBatch.from_pylist(rows, SCHEMA).serialize().to_pybytes()]))
    writer.finish({"key": "value"})
    return file.getvalue()


def by_pyarrow(groups):
    file, measured = io.BytesIO(), ["host", "n", "x", "tags"]
    settings = {"compression": "zstd", "compression_level": 3, "use_dictionary": REPETITIVE_COLUMNS}
    with pq.ParquetWriter(file, SCHEMA, write_statistics=measured, write_page_index=True, **settings) as writer:
        for rows in groups:
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
        writer.add_key_value_metadata({"key": "value"})
    return file.getvalue()


@given(st.lists(st.lists(ROW, min_size=1, max_size=4), max_size=17))
def test_a_joined_file_has_the_bytes_that_pyarrow_alone_would_write(groups):
    assert joined(groups) == by_pyarrow(groups)


def test_duckdb_reads_groups_of_several_pages(tmp_path):
    groups = [[{"markdown": f"{group} {n} " * 400, "n": n} for n in range(2100)] for group in range(3)]
    (tmp_path / "f.parquet").write_bytes(joined(groups))
    found = duckdb.sql("SELECT markdown FROM read_parquet(?) WHERE n = 2099", params=[str(tmp_path / "f.parquet")])
    assert [text for (text,) in found.fetchall()] == [rows[-1]["markdown"] for rows in groups]
    assert joined(groups) == by_pyarrow(groups)
