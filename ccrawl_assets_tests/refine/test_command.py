import json
import re
from pathlib import Path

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
@pytest.mark.slow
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
        assert page.title() == "What refine kept and removed" and page.locator("img, pre *").count() == 0
        shown = page.locator("pre").all_text_contents()
        assert HOSTILE in shown and barely in shown and "54 against a limit of 50" in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.inner_text("#count") == "4 of 4 pages"
        page.get_by_label("Words to find").fill("ONERROR script")
        page.get_by_label("Kept or removed").select_option("removed")
        assert page.inner_text("#count") == "2 of 4 pages" and HOSTILE in page.locator("#found pre").all_text_contents()
        page.get_by_label("Kept or removed").select_option("dedup: exact")
        assert page.inner_text("#count") == "1 of 4 pages"


def test_the_report_shows_both_pages_of_a_pair_and_the_rules_that_were_changed(refine, corpus, out):
    near = row("old", text(1) + " It is older.", crawl_id="CC-MAIN-2026-21", crawl_date="2026-05-01")
    write(corpus / "a.parquet", [near, row("short", "Home")]), write(corpus / "b.parquet", [row("new", text(1))])
    Path("rules.toml").write_text("min_words = 20\nmax_junk_score = false")
    refine(quality_rules="rules.toml")
    shown = " ".join(re.sub(r"<script.*|<[^>]*>", " ", (out / "report.html").read_text(), flags=re.S).split())
    assert re.search(
        r"Similarity: about 0\.9\d \S+/old eng · CC-MAIN-2026-21 .* older\. \S+/new eng · CC-MAIN-2026-30", shown
    )
    assert "you changed min_words = 20 , max_junk_score = false" in shown and "max_junk_score off 0.5" in shown
    assert "min_words : 1 removed. What it measures: words" in shown
    assert all(f"{name} 1 100.0%" in shown for name in ("CC-MAIN-2026-30", "site.example", "to 1.0 KiB"))
