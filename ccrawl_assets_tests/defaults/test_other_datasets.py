import datetime
import decimal
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from ccrawl_assets_tests.defaults.conftest import SET, kept_in, names
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import rows_in
from ccrawl_assets_tests.servers.hub import Dataset

PATHS = ["deu_Latn/train", "deu_Latn/test", "deu_Latn_removed/train", "fra_Latn/train"]
CARD = """---
license: odc-by
configs:
- config_name: deu_Latn
  data_files:
  - {split: train, path: data/deu_Latn/train/*}
  - {split: test, path: data/deu_Latn/test/*}
- config_name: deu_Latn_removed
  data_files: [{split: train, path: data/deu_Latn_removed/train/*}]
- config_name: fra_Latn
  data_files: data/fra_Latn/train/*.parquet
---
"""

pytestmark = pytest.mark.slow


def fineweb(name, seed, date, dump, **more):
    usual = {"url": f"https://site.example/{name}", "language": "en", "language_score": 0.95}
    return {"text": text(seed), "id": f"<urn:uuid:{name}>", "dump": dump, "date": date} | usual | more


def header(dataset):
    return yaml.safe_load(dataset.card.split("---\n")[1])


def test_finewebs_columns_are_read(refine, hub, out):
    old = fineweb("old", 1, "2013-05-18T05:48:54Z", "CC-MAIN-2013-20", text=text(1) + " More.")
    new = fineweb("new", 1, "2024-03-01T10:00:00Z", "CC-MAIN-2024-10")
    others = [fineweb("unsure", 2, "", "", language_score=0.7), fineweb("third", 3, "", "", language="eng")]
    write(Path("in/a.parquet"), [old, new, *others])
    refine("in", "--text-column", "text", "--lang", "en", "--repo", SET)
    assert names(hub.datasets[SET].rows()) == ["new", "third"]
    assert [config["config_name"] for config in header(hub.datasets[SET])["configs"]] == ["default", "eng"]
    assert [*rows_in(out / "removed")[0].values()] == [
        *(old["id"], old["url"], old["dump"], "dedup", "near"),
        *(new["id"], new["url"], new["dump"], "0.99"),
    ]


def test_the_card_claims_no_step_that_the_input_did_not_allow(refine, hub):
    write(Path("in/a.parquet"), [{"url": "https://a.example", "markdown": text(1), "language": "en-GB"}])
    refine("in", "--lang", "eng", "--repo", SET)
    card = hub.datasets[SET].card
    assert "confidence" not in card and "keep the longest copy" in card and "data/eng/" in card


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("9/1/2019", "10/1/2026"),
        ("31.01.2026", "01.02.2026"),
        ("Tue, 9 Jun 2026 10:00:00 GMT", "Mon, 20 Jul 2026 10:00:00 GMT"),
        ("2026-07-20T12:00:00+09:00", "2026-07-20T05:00:00Z"),
        ("999999999", "20260720120000"),
        ("", "2031/2/3"),
    ],
)
def test_dates_are_compared_as_dates(refine, out, older, newer):
    write(
        Path("in/a.parquet"), [row("old", text(1) + " More.", crawl_date=older), row("new", text(1), crawl_date=newer)]
    )
    refine("in")
    assert names(kept_in(out)) == ["new"]


@pytest.mark.parametrize("dates", [("1/2/2026", "2/1/2026"), ("last week", "2026-01-01")])
def test_a_date_that_decides_and_has_two_readings_or_none_is_refused(refine, dates):
    write(Path("in/a.parquet"), [row(date, text(1), crawl_date=date) for date in dates])
    assert "YYYY-MM-DD" in refine("in", code=2).err
    refine("in", "--keep", "longest")


@pytest.fixture
def theirs(hub):
    for path in PATHS:
        write(Path("theirs/data", path, "0.parquet"), [row(path)])
    Path("theirs/README.md").write_text(CARD)
    hub.datasets["lab/web"] = Dataset.copy_of(Path("theirs"))
    return hub.datasets["lab/web"]


@pytest.mark.parametrize("has_card", [True, False])
@pytest.mark.parametrize("place", ["hf://datasets/lab/web", "theirs"])
def test_only_training_splits_are_taken_unless_another_is_named(refine, theirs, out, place, has_card):
    if not has_card:
        theirs.edit("README.md", None)
        Path("theirs/README.md").unlink()
    for folder, wanted in (("", PATHS[::3]), ("/data/deu_Latn", PATHS[:1]), ("/data/deu_Latn/test", PATHS[1:2])):
        refine(place + folder, "--overwrite")
        assert names(kept_in(out)) == wanted


@pytest.mark.parametrize(
    ("configs", "taken", "left"),
    [
        ([{"data_files": {"train": "a/*", "holdout": "b/*", "mini": "c/*"}}], ["a/0"], ["b/0", "c/0"]),
        ([{"config_name": "en", "data_dir": "en"}, {"data_files": "de/*"}], ["de/0", "en/train-0"], ["en/test-0"]),
        ([], ["data/part-0"], ["data/test-00000-of-00001"]),
        ([], ["dev-docs/train-0", "news/train-0"], ["news/dev-0"]),
        ([{"data_files": {"test": "a/*"}}], [], ["a/0"]),
    ],
)
def test_a_split_is_known_however_it_is_declared(refine, out, configs, taken, left):
    for path in taken + left:
        write(Path("in", f"{path}.parquet"), [row(path)])
    Path("in/README.md").write_text(f"---\n{yaml.dump({'configs': configs})}---\n")
    refine("in", code=0 if taken else 2)
    assert names(kept_in(out)) == taken


def test_a_row_without_a_date_is_as_new_as_its_crawl(refine, out):
    rows = [fineweb("old", 1, "2013-05-18", "CC-MAIN-2013-20"), fineweb("new", 1, None, "CC-MAIN-2024-10")]
    write(Path("in/a.parquet"), rows)
    refine("in", "--text-column", "text")
    assert names(kept_in(out)) == ["new"]


def test_a_default_config_is_followed(refine, theirs, out):
    theirs.edit("README.md", CARD.replace("fra_Latn\n", "fra_Latn\n  default: true\n").encode())
    assert "left out 3 of the files" in refine("hf://datasets/lab/web").err
    assert names(kept_in(out)) == ["fra_Latn/train"]


def test_the_licence_and_the_credit_are_carried_on_and_follow_the_inputs(refine, theirs, hub, out, months):
    refine("hf://datasets/lab/web")
    refine(out, "--out", "second", "--repo", SET)
    dataset = hub.datasets[SET]
    assert (header(dataset)["license"], dataset.private) == ("odc-by", False)
    assert "(https://huggingface.co/datasets/lab/web) came under the licence `odc-by`" in dataset.card
    refine(out, "jan", "--out", "second", "--repo", SET)
    assert "license" not in header(dataset) and "`odc-by`" in dataset.card


def test_linked_folders_and_other_refined_sets_are_read_but_no_row_twice(refine, months, out):
    write(Path("in/a.parquet"), [row("own")])
    write(Path("in/used/b.parquet"), [row("beside")])
    Path("in/used/.refine").mkdir()
    for name, target in (("linked", "jan"), ("again", "jan"), ("loop", "in")):
        Path("in", name).symlink_to(Path(target).resolve())
    refine("feb", "--out", "in/february")
    refine("in/a.parquet", "--out", "in/repeat")
    refine("in", "--dedup", "none")
    assert names(kept_in(out)) == ["beside", "feb-0", "feb-1", "feb-2", "jan-0", "jan-1", "jan-2", "own"]


def two_files(first, second):
    for name, column in (("a", first), ("b", second)):
        table = pq.read_table(write(Path(f"in/{name}.parquet"), [row(name)]))
        pq.write_table(table.append_column("extra", column), f"in/{name}.parquet")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([2**53 + 1]), pa.array([0.5])),
        (pa.array([[2**53 + 1]]), pa.array([[0.5]])),
        (pa.array([decimal.Decimal("0.1")]), pa.array([0.5])),
        (pa.array([datetime.datetime(9999, 1, 1)], "timestamp[ms]"), pa.array([1], "timestamp[ns]")),
    ],
)
def test_a_value_that_a_shared_type_would_change_is_refused(refine, out, first, second):
    two_files(first, second)
    assert "The column extra" in refine("in", code=2).err and not (out / "data").exists()


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([b"x"], pa.binary_view()), pa.array([b"y"], pa.large_binary())),
        (pa.array([["x"]], pa.list_(pa.string_view())), pa.array([["y"]], pa.large_list(pa.string()))),
        (pa.array([{"a": "x"}], pa.struct({"a": pa.string_view()})), pa.array([{"a": "y"}])),
        (pa.array([1], "timestamp[ms]"), pa.array([1000], "timestamp[ns]")),
        (pa.array([7]), pa.array([0.5])),
    ],
)
def test_types_that_differ_only_in_form_share_a_column(refine, out, first, second, kind):
    two_files(first, second)
    assert json.loads(refine("in", "--format", kind, "--mask-pii", "--json").out)["kept"] == 2
    if kind == "parquet":
        assert [found["extra"] for found in kept_in(out)] == first.to_pylist() + second.to_pylist()
    shutil.rmtree(out)
