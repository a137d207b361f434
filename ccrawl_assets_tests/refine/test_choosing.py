"""`--classifier`, `--top` and the report's distributions."""

import json
import math
import random
import re
from pathlib import Path

import fasttext
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.models.trained import scorer, text_with
from ccrawl_assets_tests.refine.corpus import name_of, row, write
from ccrawl_assets_tests.samples import rows_in

SET = "harbour/best"


@pytest.fixture
def graded(corpus, tmp_path):
    """The higher a row's name, the more the model likes it."""
    rows = [row(str(n), text_with(n, n, 39 - n), language=["eng", "deu"][n % 2]) for n in range(40)]
    write(corpus / "a.parquet", rows[:25]), write(corpus / "b.parquet", [*rows[25:], row("copy", rows[0]["markdown"])])
    return scorer(tmp_path / "model.bin")


def measured_rows(out):
    """How many rows the work files hold a score for."""
    from ccrawl_assets.storage.work_files import WorkStore
    from ccrawl_assets.support.monitor import Monitor
    from ccrawl_assets.support.retry import Retry

    store = WorkStore(str(out / ".refine"), out / ".refine", Retry(1, Monitor()), 1)
    items = [store.get(path[:-5]) for path in store.paths() if re.fullmatch(r"measures/.*\.json", path)]
    return sum(len(t) for item in items for t in store.tables(item.name, item.chunks) if "edu" in t.schema.names)


def test_the_score_is_the_models_on_plain_text_and_the_card_names_it(refine, corpus, hub, tmp_path):
    model, plain = scorer(tmp_path / "secret/model.bin", ("hq", "cc")), text_with(1, 10, 10)
    write(corpus / "a.parquet", [row("a", f"# [{plain[:20]}](https://a.example)**{plain[20:]}**")])
    run = refine(classifier=["edu=secret/model.bin#HQ", "rest=secret/model.bin#__label__cc"], repo=SET, quality=False)
    (found,) = hub.datasets[SET].rows()
    expected = dict(zip(*model.predict(plain, k=2), strict=True))["__label__hq"]
    assert (found["edu"], found["rest"]) == pytest.approx((expected, 1 - expected), abs=1e-4)
    assert "`model.bin`" in hub.datasets[SET].card and "secret" not in str(hub.datasets[SET].files)
    assert [step.name for step in run.result.funnel.steps] == ["dedup"]
    scorer(tmp_path / "secret/model.bin", ("hq", "cc"), seed=1)
    with pytest.raises(UsageError, match="classifier is"):
        refine(classifier=["edu=secret/model.bin#HQ", "rest=secret/model.bin#cc"], repo=SET, quality=False)


def test_other_shares_and_filters_run_no_model_and_copies_are_never_scored(refine, graded, out):
    usual = {"classifier": ["edu=model.bin"], "quality": False}
    scores = {name: found["edu"] for name, found in refine(**usual).kept.items()}
    stamps = {path: path.stat().st_mtime_ns for path in (out / ".refine/measures").iterdir()}

    def best(count, among=scores):
        own = [[name for name in among if name != "copy" and int(name) % 2 == odd] for odd in range(2)]
        return {name for names in own for name in sorted(names, key=scores.get)[-count:]}

    run = refine(**usual, top=["edu=10%"])
    assert run.kept.keys() == best(2) and {*run.reasons.values()} == {"top/top", "dedup/exact"}
    assert float(run.removed["9"]["value"].removeprefix("edu=")) == scores["9"]
    run = refine(**usual, top=["EDU = 25 %"])
    assert run.kept.keys() == best(5) and "ranks" not in run.new
    limit = sorted(scores.values())[30]
    below = {name for name in scores if scores[name] < limit}
    assert refine(**usual, top=["edu=5%"], where=f"edu < {limit!r}").kept.keys() == best(1, below)
    assert measured_rows(out) == 40 and stamps == {path: path.stat().st_mtime_ns for path in stamps}


@pytest.mark.parametrize("kind", ["float32", "uint64", "decimal"])
def test_the_cut_is_exact_in_each_language_whatever_the_files(refine, corpus, tmp_path, kind):
    chance, base = random.Random(kind), 2**63 * (kind == "uint64")
    labels = ["en"] * 200 + ["eng"] * 133 + ["deu"] * 70 + ["ast"] + [None] * 11
    rows = [{"url": f"https://site.example/{n}", "markdown": f"a{n}", "language": own} for n, own in enumerate(labels)]
    missing = [None, math.nan if kind == "float32" else None]
    values = [chance.choice(missing) if n % 50 == 7 else base + chance.randrange(12) for n in range(len(rows))]
    column = pa.array(values, pa.decimal128(5, 1) if kind == "decimal" else kind)
    table, kept = pa.Table.from_pylist(rows).append_column("It's", column), []
    for name, order in (("one", range(len(rows))), ("other", chance.sample(range(len(rows)), len(rows)))):
        (corpus / name).mkdir(parents=True)
        for part in range(3):
            pq.write_table(table.take(list(order)[part::3]), corpus / f"{name}/{part}.parquet")
        run = refine(corpus / name, out=tmp_path / name, top=["it's=10%"], quality=False, dedup="none")
        kept.append(run.kept.keys())
    assert kept[0] == kept[1]
    assert {one.name: one.kept for one in run.result.funnel.languages} == {"eng": 34, "deu": 7, "ast": 1, "und": 2}
    lost = [values[n] for n in range(333) if str(n) not in run.kept and n % 50 != 7]
    assert min(values[int(name)] for name in run.kept if int(name) < 333) >= max(lost)


def test_ties_among_rows_without_an_address_favour_no_file(refine, corpus, out):
    for name in "ab":
        write(corpus / f"{name}.parquet", [{"url": "", "markdown": f"{name}{n}", "score": 3} for n in range(100)])
    refine(top=["score=50%"], quality=False)
    assert 30 < sum(found["markdown"][0] == "a" for found in rows_in(out, "data/*/*")) < 70


def test_several_cuts_are_made_among_the_same_rows(refine, corpus):
    write(corpus / "a.parquet", [row(str(n), a=n, b=n % 10) for n in range(100)])
    run = refine(top=["a=30%", "b=20%"], quality=False)
    assert sorted(map(int, run.kept)) == [78, 79, 88, 89, 98, 99]
    assert (run.removed["69"]["value"], run.removed["77"]["value"]) == ("a=69", "b=7")


def test_tokens_are_counted_before_a_cut_or_a_filter_that_needs_them(refine, corpus):
    from ccrawl_assets_tests.refine.test_steps import TOKENIZER

    Path("words.json").write_text(json.dumps(TOKENIZER))
    write(
        corpus / "a.parquet", [row(str(n), "word " * n, rank=n, token_count=None if n % 2 else 0) for n in range(1, 21)]
    )
    usual = {"tokenizer": "words.json", "quality": False, "dedup": "none"}
    assert {*refine(**usual, top=["token_count=10%"]).kept} == {"19", "20"}
    assert {*refine(**usual, top=["rank=20%"], where="token_count <= 10").kept} == {"9", "10"}


@pytest.mark.slow
def test_tasks_share_the_scoring(cli, graded, corpus, out, tmp_path, refine):
    flags = [
        corpus,
        "--out",
        tmp_path / "shared",
        "--classifier",
        "edu=model.bin",
        "--top",
        "edu=20%",
        "--quality=false",
    ]
    for work in ("scores", "ranks", "rows"):
        assert json.loads(cli("refine", *flags, "--for-tasks", "--json").out) == {"work": work, "files": 2}
        for task in ("1/2", "0/2"):
            assert json.loads(cli("refine", *flags, "--task", task, "--json").out) == {"work": work, "files": 1}
    assert "ranking" not in cli("refine", *flags).err
    alone = refine(classifier=["edu=model.bin"], top=["edu=20%"], quality=False).kept
    assert {name_of(found): found for found in rows_in(tmp_path / "shared", "data/*/*")} == alone


def test_the_report_has_pages_from_each_tenth_of_each_language(refine, graded, out, corpus):
    write(corpus / "c.parquet", [row("<i>", "<script>alert(1)</script> by ann@port.example", language="fra")])
    refine(classifier=["edu=model.bin"], top=["edu=10%"], quality=False, mask_pii=True)
    html = (out / "report.html").read_text().partition("The score edu")[2].partition("By language")[0]
    languages = dict(re.findall(r"<b>(\w+)</b>: (.*?)(?=<b>[a-z]|$)", html, re.S))
    assert languages.keys() == {"eng", "deu", "fra"} and languages["deu"].startswith("20 rows")
    tenths = [re.findall(r"site.example/(\d+)", part) for part in languages["deu"].split("<summary>Best")[1:]]
    assert [len(names) for names in tenths] == [2] * 10 and min(map(int, tenths[0])) > max(map(int, tenths[-1]))
    assert "<script" not in html and "ann@port" not in html


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--classifier edu=gone.bin", "no such file"),
        ("--classifier edu=models/gone.bin", "no such file"),
        ("--classifier edu=lab/gone", "neither on this machine nor on the Hub"),
        ("--classifier edu=model.txt", "no fastText file"),
        ("--classifier edu=empty.bin", "no fastText file"),
        ("--classifier edu=cut.bin", "cut short"),
        ("--classifier edu=vectors.bin", "word vectors"),
        ("--classifier edu=corpus", "no config.json"),
        ("--classifier edu=model.bin", "several labels. Add one of these after a #: cc, hq"),
        ("--classifier edu=model.bin#best", "no label 'best'"),
        ("--classifier model.bin", "NAME=MODEL"),
        ("--classifier URL=model.bin#hq", "exists"),
        ("--classifier a=model.bin#hq --classifier A=model.bin#cc", "exists"),
        ("--top markdown_length=10", "as in edu=10%"),
        ("--top markdown_length=0%", "as in edu=10%"),
        ("--top url=10%", "There are: markdown_length"),
        ("--language-model model.bin", "labels are languages"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(cli, corpus, out, tmp_path, flags, words):
    write(corpus / "a.parquet", [row("a")])
    scorer(tmp_path / "model.bin", ("hq", "cc"))
    Path("cut.bin").write_bytes(Path("model.bin").read_bytes()[:-9]), Path("empty.bin").touch()
    if "vectors" in flags:
        fasttext.train_unsupervised("model.txt", dim=4, bucket=9, epoch=1, thread=1, verbose=0).save_model(
            "vectors.bin"
        )
    finished = cli("refine", corpus, "--out", out, *flags.split())
    assert finished.code == 2 and words in finished.err and finished.err.count("\n") == 1
    assert not list(out.rglob("*.json"))
