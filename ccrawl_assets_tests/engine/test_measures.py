"""A step measures a row once, whatever is decided from its results."""

from pathlib import Path

import pytest

from ccrawl_assets_tests.defaults.conftest import kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import rows_in

MODEL = """
import pyarrow as pa
class Model:
    name, version, columns = "model", "1", {"score": pa.float64()}
    def apply(self, documents):
        for document in documents:
            print(document.url.rpartition("/")[2], file=open("seen", "a"))
            document.columns["score"] = document.columns["_note"] = document.columns["number"] / 10
            document.markdown += " Read."
class Second:
    name, version, columns = "second", "1", {"doubled": pa.float64()}
    def apply(self, documents):
        for document in documents:
            document.columns["doubled"] = 2 * document.columns["_note"]
"""


@pytest.fixture
def scored(refine, out):
    """Gives the rows that the model was shown, and those that were kept."""
    Path("models.py").write_text(MODEL)
    write(Path("in/a.parquet"), [row(n, text(n, 60 + 30 * n), number=n) for n in range(4)])

    def call(*flags):
        Path("seen").write_text("")
        refine("in", "--stage", "models:Model", *flags)
        assert all(kept["markdown"].endswith(". Read.") for kept in kept_in(out))
        return "".join(Path("seen").read_text().split()), "".join(names(kept_in(out)))

    return call


def test_other_thresholds_and_filters_run_no_stage_again(scored, out):
    Path("rules.toml").write_text("min_words = 100")
    assert scored("--quality-rules", "rules.toml") == ("23", "23")
    assert {found["value"] for found in rows_in(out, "removed/*")} == {"60", "90"}
    assert scored() == ("01", "0123")
    assert scored("--quality-rules", "rules.toml") == ("", "23")
    assert scored("--bands", 20, "--keep", "longest", "--mask-pii", "--where", "number != 1") == ("", "023")
    assert scored() == ("", "0123")


def test_where_sees_every_column_as_soon_as_it_exists(scored, out):
    def removed():
        return [(found["step"], found["value"]) for found in rows_in(out, "removed/*")]

    assert (scored("--where", "number > 0"), removed()) == (("123", "123"), [("select", "number=0")])
    assert (scored("--where", "Score < 0.25"), removed()) == (("0", "012"), [("where", "score=0.3")])
    assert scored("--where", "cluster_size = 1 AND score > 0.15") == ("", "23")


def test_an_added_stage_gets_the_notes_of_the_one_before(scored, out):
    scored()
    scored("--stage", "models:Second")
    assert [kept["doubled"] for kept in kept_in(out)] == [0, 0.2, 0.4, 0.6]
    assert scored("--stage", "models:Second", "--keep", "longest", "--bands", 9) == ("", "0123")


def test_a_clause_does_not_wait_for_the_columns_of_another(refine, out):
    write(Path("in/a.parquet"), [row("jane@corp.org", text(1), crawl_date="2026-09-01"), row("copy", text(1))])
    refine("in", "--mask-pii", "--where", "url NOT LIKE '%jane@%' AND cluster_size < 9 AND url != 'it''s'")
    assert names(kept_in(out)) == ["copy"]
    assert "is masked" in refine("in", "--mask-pii", "--where", "url LIKE '%@%' OR cluster_size > 1", code=2).err


def test_the_order_of_lists_changes_no_stored_measure(refine, out):
    write(Path("in/a.parquet"), [row("pears", text(1) + " Pears." * 3), row("apples", text(2) + " Apples." * 3)])
    for words, lists in ((20, "a = 'apples'\np = 'pears'"), (21, "p = 'pears'\na = 'apples'")):
        Path("rules.toml").write_text(f"min_words = {words}\nmax_a_share = 0\n[lists]\n{lists}")
        refine("in", "--quality-rules", "rules.toml")
        assert names(kept_in(out)) == ["pears"]


def test_a_reason_that_reads_like_an_error_is_none(refine, out, own):
    drop = "document.drop('error: a 404 page')"
    write(Path("in/a.parquet"), [row(name, title="pass" if name == "a" else drop) for name in "abcd"])
    refine("in", "--stage", "own:Careless")
    assert names(kept_in(out)) == ["a"]
