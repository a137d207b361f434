"""Selection, users' stages, rewriting, and the files that come out."""

import datetime
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.refine import files, rows
from ccrawl_assets.steps.expression import Expression
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.text.simhash import simhash
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import CRAWL, page

TOKENIZER = {
    "version": "1.0",
    "truncation": {"max_length": 8, "stride": 0, "strategy": "LongestFirst", "direction": "Right"},
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
}


def test_selection_gives_each_row_its_first_reason(refine, corpus, tmp_path):
    (tmp_path / "blocked.txt").write_text("bad.example\n")
    special = {
        "kept": {"language": "en"},
        "language": {"language": "fra", "opt_out": "noai"},
        "language_confidence": {"language_confidence": 0.5},
        "opt_out": {"opt_out": "noai"},
        "where": {"score": None},
        "empty": {"markdown": " \n"},
    }
    listed = [row(name, **{"opt_out": "", "score": 3} | columns) for name, columns in special.items()]
    write(corpus / "a.parquet", [*listed, row("blocked_host", url="https://www.bad.example/", score=3)])
    run = refine(lang="EN, deu", block_hosts="blocked.txt", respect_opt_out=True, where="Score > 2 -- high ones")
    assert list(run.kept) == ["kept"]
    assert run.reasons == {name: f"select/{name}" for name in list(special)[1:]} | {
        "https://www.bad.example/": "select/blocked_host"
    }


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("lenght > 3", "lenght"),
        ("url", "true or false"),
        ("url = ", "syntax"),
        ("true; COPY (SELECT 1) TO 'made.csv'", "one expression|Only SELECT"),
        ("true FROM read_text('secret.txt')", "one expression"),
        ("true UNION ALL SELECT false", "one expression"),
        ("true, false", "one expression"),
        ("url IN (SELECT content FROM read_text('secret.txt'))", "a query"),
        ("row_number() OVER () < 5", "a window"),
        ("count(*) > 0", "row alone"),
        ("random() < 0.5", "row alone"),
        ("current_date > '2020-01-01'", "row alone"),
        ("getenv('HOME') = ''", "getenv"),
        ("(" * 3000 + "true" + ")" * 3000, "."),
    ],
)
def test_where_is_one_expression_over_the_row(tmp_path, expression, words):
    (tmp_path / "secret.txt").write_text("x")
    with pytest.raises(UsageError, match=f"Cannot use --where .*({words})") as refusal:
        Expression(expression).holds(pa.table({"url": ["x"]}))
    assert "\n" not in str(refusal.value) and not (tmp_path / "made.csv").exists()


def test_stages_add_columns_drop_rows_and_change_text_before_duplicates_are_found(refine, corpus, own):
    write(corpus / "a.parquet", (row(f"page-{n}") for n in range(3)))
    run = refine(stage=["own:Score", "own:Translate"])
    assert run.reasons["page-1"] == "score/not_wanted" and "dedup/exact" in run.reasons.values()
    (kept,) = run.kept.values()
    assert (kept["tags"], kept["language"], kept["cluster_size"]) == (["eng"], "deu", 2)
    assert kept["markdown_length"] == len(kept["markdown"].encode()) and kept["markdown"].startswith("Der Hafen")
    assert [path for path in run.result.files if "data" in path] == ["data/deu/refined-00000.parquet"]


def test_a_stage_that_fails_or_dies_on_a_row_costs_that_row_and_on_most_rows_stops_the_run(refine, corpus, own):
    faults = {"raises": "1 / 0", "dies": "os._exit(1)", "mistypes": "document.columns['count'] = 'x'"}
    write(corpus / "a.parquet", (row(name, title=faults.get(name, "pass")) for name in [*faults, *"abcde"]))
    run = refine(stage=["own:Careless"])
    assert run.reasons == {
        "raises": "careless/error:ZeroDivisionError",
        "dies": "careless/crashed",
        "mistypes": "careless/error:TypeError",
    }
    assert {found["markdown"][-2:] for found in run.kept.values()} == {".!"}
    write(corpus / "b.parquet", (row(name, title="1 / 0") for name in "xyz"))
    with pytest.raises(Failure, match=r"On 3 rows of .*b.parquet, careless failed with error:ZeroDivisionError"):
        refine(stage=["own:Careless"])


def test_rewriting_keeps_the_columns_true_and_counts_tokens(refine, corpus, tmp_path):
    (tmp_path / "words.json").write_text(json.dumps(TOKENIZER))
    page = f"{text(1)} Ask [the office](https://a.example) at ann@port.example. ![map](m.png)"
    schema = pa.Table.from_pylist([row("a", title="")]).schema.append(pa.field("simhash", pa.uint64()))
    corpus.mkdir()
    listed = [
        row("a", page, title="By ann@port.example", simhash=1),
        row("b", simhash=2),
        row("junk", "ann@port.example"),
    ]
    pq.write_table(pa.Table.from_pylist(listed, schema), corpus / "a.parquet")
    run = refine(links=False, images=False, mask_pii=True, tokenizer="words.json")
    kept, wanted = run.kept["a"], f"{text(1)} Ask the office at email@example.com."
    assert (kept["markdown"], kept["markdown_length"], kept["simhash"]) == (wanted, len(wanted), simhash(wanted))
    assert (kept["title"], kept["token_count"], run.kept["b"]["simhash"]) == ("By email@example.com", 125, 2)
    assert run.result.funnel.tokens == 245 and Tokenizer.from_file("words.json").truncation
    assert "ann@port" not in (run.plan.out / "report.html").read_text()


def test_files_of_other_tools_and_releases_make_one_dataset(refine, corpus, out):
    day = datetime.date(2026, 7, 1)
    write(corpus / "crawl=CC-MAIN-2026-21/0.parquet", [{"url": "https://site.example/old", "text": text(1), "size": 1}])
    pq.write_table(
        pa.table(
            {
                "url": pa.array(["https://site.example/new", None, "https://site.example/odd"], pa.large_string()),
                "text": pa.array([text(1), None, text(2)]).dictionary_encode(),
                "size": [float("nan"), 2.0, 3.5],
                "language": ["eng", "eng", "../../x"],
                "crawl_date": [day] * 3,
            }
        ),
        corpus / "other [1].parquet",
    )
    write(corpus / "skipped/a.parquet", [{"doc_id": "1", "url": "u", "reason": "empty"}])
    pq.write_table(
        pa.table({"url": pa.array([], pa.string()), "text": pa.array([], pa.string())}), corpus / "none.parquet"
    )
    run = refine(text_column="text", format="jsonl")
    assert (
        run.reasons == {"old": "dedup/exact", "": "select/empty"}
        and run.removed["old"]["crawl_id"] == "CC-MAIN-2026-21"
    )
    lines = {
        path.parent.name: json.loads(pa.input_stream(path).read())
        for path in out.glob("data/*/refined-00000.jsonl.zst")
    }
    assert lines["eng"] == {
        "url": "https://site.example/new",
        "text": text(1),
        "size": None,
        "language": "eng",
        "crawl_date": "2026-07-01",
        "junk_score": pytest.approx(0.25, abs=0.25),
        "adult_score": 0,
        "cluster_size": 2,
    }
    assert lines.keys() == {"eng", "und"}


def test_files_are_cut_by_their_own_size_whatever_the_inputs(refine, corpus, out, monkeypatch):
    monkeypatch.setattr("ccrawl_assets.storage.tables.BATCH_ROWS", 20)
    monkeypatch.setattr(rows, "CHUNK_BYTES", 10_000)
    monkeypatch.setattr(files, "FILE_BYTES", 100_000)
    write(corpus / "large.parquet", (row(f"large-{n}") for n in range(600)))
    for number in range(20):
        write(corpus / f"small-{number}.parquet", (row(f"{number}-{n}") for n in range(20)))
    run = refine(quality=False)
    *full, last = (path.stat().st_size for path in sorted(out.glob("data/eng/*")))
    assert len(run.kept) == 1000 and len(full) >= 3 and all(60_000 < size < 130_000 for size in full) and last < 130_000
    assert pq.read_metadata(out / "data/eng/refined-00003.parquet").num_row_groups == 1


def test_an_export_is_rewritten_and_a_row_that_this_empties_is_removed(refine, export, source, tmp_path):
    pages = [page(n, f"<p>{text(n)} <a href='/more'>More</a></p>") for n in range(12)]
    write_crawl(source.root, CRAWL, [[*pages, page("picture", "<p><img src='a.png' alt='A quay at dawn'></p>")]])
    export(out=tmp_path / "md")
    run = refine(tmp_path / "md", links=False, images=False, quality=False)
    assert run.reasons == {"picture": "rewrite/empty"} and max(found["simhash"] for found in run.kept.values()) >= 2**63
    assert all(
        found["simhash"] == simhash(found["markdown"]) and "](" not in found["markdown"] for found in run.kept.values()
    )
