"""The plug-ins in examples/, through the command and with the real libraries."""

import importlib.util
import json
from pathlib import Path

import pytest

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.demo.crawl import demo_pages, write_crawl
from ccrawl_assets_tests.samples import CRAWL, page, rows_in

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(importlib.util.find_spec, ("datatrove", "onnxruntime", "resiliparse", "spacy"))),
        reason="needs the examples extra",
    ),
]
TEXTS = {
    "cooking": "Chop two onions, fry them in butter, add the rice and the stock, and simmer for twenty minutes.",
    "software": "This programming guide shows how to write Python code, debug it and document your software.",
    "gambling": "Claim your casino welcome bonus today! Free spins on the best slots, live poker and betting odds.",
}


@pytest.fixture(autouse=True)
def checkout(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])


def test_the_classifier_labels_and_drops(command, source, out, model_hub):
    write_crawl(source.root, CRAWL, [[page(name, text) for name, text in TEXTS.items()]])
    finished = command("--stage", "examples.topic_classifier:Topics")
    assert "3 = 2 rows + 1 filtered (gambling=1)" in finished.err
    assert [(row["topic"], 0 < row["topic_score"] < 1) for row in rows_in(out)] == [
        ("cooking", True),
        ("software", True),
    ]


def test_a_datatrove_filter_drops_with_its_own_reasons(command, source, out):
    write_crawl(
        source.root, CRAWL, [[page("good", TEXTS["cooking"] + TEXTS["software"]), page("bad", "<p>Buy now" * 30)]]
    )
    assert command("--stage", "examples.datatrove_filter:gopher_repetition").code == 0
    summary = Summary.read(next(out.glob("*.parquet")))
    assert (summary.rows, summary.filtered) == (1, {"gopher_repetition:dup_para_frac": 1})


def test_resiliparse_is_compared_with_sift(command, cli, source, out):
    write_crawl(source.root, CRAWL, [demo_pages()])
    assert command("--extractor", "sift,examples.resiliparse_extractor:Resiliparse").code == 0
    assert json.loads(cli("compare", out, "--json").out)["overlap"]["resiliparse"] == {"sift": 8, "resiliparse": 8}
    assert any("Brass anchor lantern" in row["markdown"] for row in rows_in(out, "*.resiliparse.*"))
