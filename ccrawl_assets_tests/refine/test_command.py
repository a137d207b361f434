import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ccrawl_assets_tests.chromium import launch, needs_chromium
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import zero_column

HOSTILE = '</pre><img src="http://127.0.0.1:9/x" onerror="document.title=1"><script>document.title=2</script>'


def test_it_prints_the_funnel_and_warns_of_a_step_that_does_nothing(cli, history, corpus, out):
    write(corpus / "a.parquet", [row("a"), row("junk", "Home")])
    write(corpus / "b.parquet", [row("b")])
    finished = cli(
        "refine", corpus / "a.parquet", "--out", out, corpus / "b.parquet", "--min-free-gb", 0, "--links=false"
    )
    assert finished.code == 0 and "min_words 1" in finished.out and "kept 2 of 3 rows in 1 language" in finished.out
    assert "warning: dedup removed none of 2 rows" in finished.err
    finished = cli("refine", corpus, "--out", out, "--min-free-gb", 0, "--json", "--where", "false", "--dedup", "NONE")
    summary = json.loads(finished.out)
    assert (summary["kept"], summary["removed"], list(summary["files"])) == (0, 3, ["removed/removed-00000.parquet"])
    assert "select removed 3 of 3 rows" in finished.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "Name the input"),
        ("absent", "no file or folder"),
        ("empty", "holds no Parquet files"),
        ("gs://bucket/x", "hf://datasets/ORG/NAME"),
        ("corpus --out corpus/refined", "inside the input"),
        ("out/data --out out", "where --out"),
        ("corpus --text-column text", "no column 'text'"),
        ("corpus --text-column markdown_length", "is int64, and must be text"),
        ("corpus --respect-opt-out", "no column 'opt_out', which --respect-opt-out needs"),
        ("corpus --where scor>1", "scor"),
        ("corpus --lang klingon", "does not know"),
        ("corpus --dedup fuzzy", "minhash or exact or none"),
        ("corpus --bands 0", "from 1 to 128"),
        ("corpus --min-lang-confidence high", "takes a number"),
        ("corpus --quality-rules absent.toml", "Cannot read"),
        ("corpus --decontaminate empty", "holds no JSON lines"),
        ("corpus --tokenizer absent.json", "Cannot load the tokenizer"),
        ("corpus --tokenizer harbour/absent", "Cannot load the tokenizer"),
        ("corpus --repo harbour", "no repo name"),
        ("corpus cut.parquet", "cut.parquet is damaged"),
        ("corpus zeroed.parquet", "zeroed.parquet is damaged"),
        ("corpus typed.parquet", "The column markdown_length is"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(cli, history, corpus, tmp_path, arguments, words):
    whole = write(corpus / "a.parquet", map(row, "abcdefgh")).read_bytes()
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.parquet").write_bytes(whole[:-20])
    zero_column(write(tmp_path / "zeroed.parquet", map(row, "abcdefgh"), use_dictionary=False), "markdown")
    pq.write_table(pa.Table.from_pylist([row("a", markdown_length="long")]), tmp_path / "typed.parquet")
    finished = cli("refine", "--out", "out", *arguments.split())
    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1) and words in finished.err
    assert not (tmp_path / "out").exists() and not (corpus / "refined").exists()


@needs_chromium
def test_page_text_stays_text_in_the_report(refine, corpus, out):
    from playwright.sync_api import sync_playwright

    barely = text(1, 54)
    listed = [
        row(HOSTILE, HOSTILE, language=HOSTILE),
        row("barely", barely),
        row("a", HOSTILE + text(2)),
        row("b", HOSTILE + text(2)),
    ]
    write(corpus / "a.parquet", listed)
    refine(where=f"url != '{HOSTILE}'")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 400, "height": 800})
        page.goto((out / "report.html").as_uri())
        assert page.title() == "What refine kept and removed" and page.locator("img, script").count() == 0
        shown = page.locator("pre").all_text_contents()
        assert HOSTILE in shown and barely in shown and "54 against a limit of 50" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
