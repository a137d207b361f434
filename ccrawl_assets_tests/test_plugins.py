"""Users' own extractors and stages, through the flow."""

import json
import re
import shutil
import subprocess
import sys
from html import escape
from pathlib import Path

import pytest

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.demo.crawl import DemoPage, shard_path, write_crawl
from ccrawl_assets.engine.describe import described
from ccrawl_assets.export.outcomes import Failed
from ccrawl_assets.support.errors import Fatal, UsageError
from ccrawl_assets.text.simhash import simhash
from ccrawl_assets_tests.corpus.test_publish import load
from ccrawl_assets_tests.extractors.reading import rendered
from ccrawl_assets_tests.samples import CRAWL, REPO, rows_in, shards

pytestmark = pytest.mark.usefixtures("own")


def test_an_extractor_names_files_and_rows_and_its_docstring_stays_text_on_the_card(publish, hub, out):
    publish(extractor="own:Shout", keep_parquet=True, shards="0")
    (row, *_) = rows_in(out, f"{CRAWL}.shout.000000.parquet")
    assert (row["extractor"], "NOTE 0" in row["markdown"], row["title"]) == ("shout@1", True, "Note 0-0")
    card = rendered(hub.datasets[REPO].card).text_content()
    assert "Extract with shout: The page's words in <b>capitals</b> | [loudly](https://a.example). Versions" in card
    assert "off the card" not in card


def test_a_stage_adds_columns_and_counts_its_drops(publish, hub):
    summary = publish(stage="own:Score", signals=True, shards="0").summary
    assert (summary.filtered, summary.recipe.to_json()["stages"]) == ({"not_wanted": 1}, ["score@2"])
    assert [list(row.items())[-2:] for row in load()] == [[("score", 4.0), ("tags", ["eng"])]] * 3
    assert "Run the stage `score@2`: Scores by length." in hub.datasets[REPO].card
    with pytest.raises(UsageError, match=r'stages is \["score@2"\] there and \[\] here'):
        publish(signals=True)


def test_stages_run_in_order_and_the_other_columns_describe_the_final_text(export, out):
    export(stage="own:Score,own:Translate", lang="deu", signals=True, shards="0")
    row = rows_in(out)[0]
    assert (row["tags"], row["language"], row["word_count"]) == (["eng"], "deu", 15)
    assert (row["markdown_length"], row["simhash"]) == (len(row["markdown"].encode()), simhash(row["markdown"]))


def test_a_plug_in_is_made_once_in_each_worker_and_bytes_do_not_depend_on_them(export, source, tmp_path, monkeypatch):
    write_crawl(source.root, CRAWL, shards(2, 150))
    monkeypatch.setenv("MADE_LOG", str(tmp_path / "made"))
    for workers in (1, 2):
        export(stage="own:Score", workers=workers, out=f"by {workers}")
    processes = (tmp_path / "made").read_text().split()
    assert 3 <= len(processes) == len(set(processes)) <= 4  # one more learned its name
    one, two = ([path.read_bytes() for path in sorted(tmp_path.glob(f"by {n}/*.parquet"))] for n in (1, 2))
    assert one == two


def test_what_a_stage_does_wrong_costs_one_document(export, source, out):
    faults = {
        "document.columns['count'] = 1": None,
        "1 / 0": "error:careless:ZeroDivisionError",
        "document.columns['count'] = 'many'": "error:careless:TypeError",
        "document.columns['count'] = 999": "error:careless:TypeError",
        "document.columns['count'] = 1.5": "error:careless:TypeError",
        "document.columns['html_length'] = None": "error:careless:TypeError",
        "document.markdown = b'bytes'": "error:careless:TypeError",
        "documents.remove(document)": "error:careless:TypeError",
        "document.text = 'mistyped'": "error:careless:AttributeError",
        "document.url = 'elsewhere'": "error:careless:TypeError",
        "document.drop('')": "error:careless:ValueError",
        "document.markdown = ' '": "empty",
        "document.columns.update(doc_id='x', url='y', extractor='z', typo=1)": None,
        "document.columns.clear()": None,
    }
    pages = [
        DemoPage(f"https://a.example/{n}", f"<title>{escape(code)}</title>Text".encode())
        for n, code in enumerate(faults)
    ]
    write_crawl(source.root, CRAWL, [pages + [DemoPage(f"https://b.example/{n}", b"Good") for n in range(9)]])
    run = export(stage="own:Careless")
    assert [row["reason"] for row in rows_in(out / "skipped")] == list(filter(None, faults.values()))
    assert [(row["markdown"], row["count"]) for row in rows_in(out)[:3]] == [
        ("Text!", 1),
        ("Text!", None),
        ("Text!", None),
    ]
    assert "own:Careless raised on https://a.example/1: ZeroDivisionError: division by zero (own.py, line" in run.said
    assert "the column 'typo', which is not stored" in run.said


@pytest.mark.parametrize(
    ("options", "markdown"),
    [
        ({"links": False}, "See the *docs* ![logo](l.png) ![badge](b.svg) `[kept](x)` \\[not](y)"),
        ({"images": False}, 'See [the *docs*](/a_(b) "T") `[kept](x)` \\[not](y)'),
    ],
)
def test_links_and_images_are_taken_out_of_any_extractors_markdown(export, out, options, markdown):
    export(extractor="own:Linked", shards="0", **options)
    assert rows_in(out)[0]["markdown"] == markdown


STAGE = "import pyarrow as pa\nclass Bad:\n    name, version = 'bad', '1'\n    def apply(self, documents): pass\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import absent", r"No module named 'absent' \(bad.py, line 1\)"),
        ("class", "SyntaxError"),
        ("import os; os._exit(1)", "ends the process"),
        ("Good = 1", "no attribute 'Bad'"),
        ("def Bad(documents): pass", r"no method apply\(documents\)"),
        (STAGE + "    def __init__(self, model): pass", "without arguments"),
        (STAGE + "    def apply(self, documents): yield", "without yield"),
        (STAGE + "    def apply(self): pass", "callable as"),
        (STAGE + "    name = '../up'", "its `name`"),
        (STAGE + "    version = None", "its `version`"),
        (STAGE + "    columns = ['score']", "map names to types"),
        (STAGE + "    columns = {'score': float}", "needs one such as"),
        (STAGE + "    columns = {'Title': pa.string()}", "which exists"),
        (STAGE + "    columns = {'at': pa.timestamp('s')}", "Parquet does not keep"),
    ],
    ids=range(14),
)
def test_a_broken_plug_in_is_a_usage_error_before_any_request(publish, source, hub, tmp_path, code, message):
    (tmp_path / "bad.py").write_text(code)
    with pytest.raises(UsageError, match=message):
        publish(stage="bad:Bad")
    assert (source.requests, hub.requests) == ([], [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stage": "own.py:Score"}, "write filters.own:Mine"),
        ({"stage": "score"}, "There is no stage 'score'"),
        ({"extractor": "own:Score"}, r"no method extract\(page\)"),
        ({"stage": "own:Score,own:Score"}, "which exists"),
    ],
)
def test_a_wrong_name_says_what_to_write(export, options, message):
    with pytest.raises(UsageError, match=message):
        export(**options)


def test_a_package_registers_short_names(export, out, installed):
    export(extractor="LOUD", stage="scorer", shards="0")
    assert (rows_in(out)[0]["extractor"], rows_in(out)[0]["score"]) == ("shout@1", 4)


def test_a_plug_in_that_changes_during_a_run_stops_it(export, own, source):
    def edit(exchange):
        own.write_text(own.read_text().replace('"score", "2"', '"score", "33"'))
        source.answer(exchange)

    source.fault("warc.paths", edit)
    with pytest.raises(Fatal, match="own:Score has changed since the run began"):
        export(stage="own:Score")


def test_compare_shows_plug_ins_and_imports_none(command, cli, out, own):
    finished = command("--extractor", "raw,own:shout", "--stage", "own:Score", "--stage", "own:Translate")
    assert finished.out.startswith("markdown: 6 written")
    own.write_text("raise SystemExit('imported')")
    described.cache_clear()
    assert json.loads(cli("compare", out, "--json").out)["extractors"]["shout"]["stages"] == ["score@2", "translate@1"]
    assert "score@2, translate@1" in cli("compare", out).out
    assert [(row["extractor"], row["done"]) for row in json.loads(cli("status", "--json").out)] == [
        ("raw", 3),
        ("shout", 3),
    ]
    assert Summary.read(next(out.glob("*.shout.*"))).columns[-2:] == ["score", "tags"]


@pytest.mark.slow
def test_the_guide_leads_to_a_working_stage_and_extractor(cli, history, source, tmp_path):
    guide = (Path(__file__).parents[1] / "docs/extending.md").read_text()
    stage, trial, extractor, program = re.findall(r"```python\n(.*?)```", guide, re.S)
    (tmp_path / "my_stages.py").write_text(f"{stage}\n{extractor}")
    shutil.copy(source.root / shard_path(CRAWL, 0), "crawl.warc.gz")
    printed = subprocess.check_output([sys.executable, "-c", trial + program], text=True).splitlines()
    assert (printed[0], printed[-1]) == ("10", "https://site.example/0-3 0")
    for line in re.findall(r"^ccrawl-assets (markdown .*)", guide, re.M):
        assert cli(*line.split(), "--source", source.url, "--min-free-gb", "0").code == 0
    assert [row["question_count"] for row in rows_in(tmp_path / "md")] == [0] * 4
    assert len(rows_in(tmp_path / "both", "*.paragraphs.*")) == 4


@pytest.mark.parametrize(
    "mistake",
    [
        "return [document.text for document in documents]",
        "return filter(lambda document: False, documents)",
        "for document in documents: document.columns['tags'] = 'sport'",
    ],
)
def test_a_stage_that_fails_on_every_page_publishes_nothing_and_sets_nothing_aside(publish, hub, tmp_path, mistake):
    code = f"{STAGE}    columns = {{'tags': pa.list_(pa.string())}}\n    def apply(self, documents):\n        {mistake}"
    (tmp_path / "bad.py").write_text(code)
    run = publish(stage="bad:Bad", shards="0", min_yield=0)
    assert ("keeps failing" in run.said, run.of(Failed)[0].is_content, hub.datasets[REPO].commits) == (True, False, [])
