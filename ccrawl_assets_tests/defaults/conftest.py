import pytest

from ccrawl_assets_tests.refine.corpus import name_of, row, write
from ccrawl_assets_tests.samples import rows_in

SET = "harbour/set"


def names(rows):
    return sorted(map(name_of, rows))


def kept_in(out):
    return rows_in(out, "data/*/*.parquet")


@pytest.fixture
def refine(cli, history, out, waits, monkeypatch):
    # Other tests cover what refine records, which takes as long as the refine itself.
    monkeypatch.setattr("ccrawl_assets.defs.refine_history.RefineHistory", lambda instance: None)

    def call(*arguments, code=0):
        finished = cli("refine", "--out", out, "--min-free-gb", 0, "--workers", 1, *arguments)
        assert finished.code == code, finished.err
        return finished

    return call


@pytest.fixture
def months(tmp_path):
    for month in ("jan", "feb"):
        write(tmp_path / month / "a.parquet", (row(f"{month}-{n}") for n in range(3)))
