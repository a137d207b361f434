import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.demo.crawl import archive
from ccrawl_assets.fields.inputs import HtmlPage
from ccrawl_assets.fields.learn import scrapers
from ccrawl_assets.fields.learn.paths import literal
from ccrawl_assets.fields.runtime import located, parse_html, scrape, typed
from ccrawl_assets.fields.scraper import check_locators
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.fields.shop import SCHEMA, product
from ccrawl_assets_tests.samples import SHARED, needs_shared, rows_in
from ccrawl_assets_tests.servers.base import Server, status

NAMES = [f"{number}.html" for number in range(12)]


@pytest.fixture
def learn(cli, tmp_path):
    def run(labelled, *flags, site="shop.example", schema=SCHEMA):
        lines = []
        for number, name in enumerate(NAMES):
            (tmp_path / name).write_bytes(product(number, site)[0].body)
            lines.append({"page": name} | ({"values": product(number)[1]} if number < labelled else {}))
        (tmp_path / "examples.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)), newline="")
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        learned = cli(
            "fields",
            "learn",
            "--schema",
            "schema.json",
            "--examples",
            "examples.jsonl",
            "--out",
            "scraper.json",
            *flags,
        )
        return learned, [
            json.loads(line)["values"] for line in cli("fields", "apply", "scraper.json", *NAMES).out.splitlines()
        ]

    return run


def test_three_examples_survive_moved_rows_missing_fields_and_lists(learn, cli, tmp_path):
    expected = [product(number)[1] for number in range(12)]
    assert learn(3)[1] == expected
    (tmp_path / "program.py").write_text(cli("fields", "export", "scraper.json").out)
    printed = subprocess.check_output([sys.executable, "program.py", *NAMES], text=True)
    assert [json.loads(line)["values"] for line in printed.splitlines()] == expected
    assert "ccrawl" not in (tmp_path / "program.py").read_text()
    (tmp_path / "a.warc.gz").write_bytes(archive([product(20)[0], product(21, "other.example")[0]]))
    cli("fields", "apply", "scraper.json", "a.warc.gz", "--site", "shop.example")
    assert [{name: row[name] for name in SCHEMA["properties"]} for row in rows_in(tmp_path)] == [product(20)[1]]


def test_a_query_alone_finds_labels_headlines_and_json_ld_and_warns_of_the_rest(learn):
    schema = {
        "properties": {
            name: SCHEMA["properties"].get(name, {})
            for name in ("name", "price", "material", "colours", "sku", "draught")
        }
    }
    learned, values = learn(0, "--query", "Extract these facts of the lamp", site="other.example", schema=schema)
    assert values == [{name: product(number)[1].get(name) for name in schema["properties"]} for number in range(12)]
    assert "could not learn 'draught'" in learned.err


def test_each_field_has_evidence_in_the_scraper_and_on_the_screen(learn, tmp_path):
    schema = {"properties": {name: SCHEMA["properties"][name] for name in ("name", "material", "sku")}}
    learned, _ = learn(0, "--query", "lamps", site="other.example", schema=schema)
    evidence = json.loads((tmp_path / "scraper.json").read_text())["evidence"]
    assert [entry["source"] for entry in evidence.values()] == ["guess", "label", "structured data"]
    assert evidence["material"]["confidence"] > 0.8 and evidence["sku"]["samples"][0] == product(0)[1]["sku"]
    assert 'the label "Material"' in learned.out and product(0)[1]["sku"] in learned.out and not learned.err
    assert "example" in learn(3)[0].out


@pytest.mark.parametrize("lacks_w3lib", [False, True])
@pytest.mark.parametrize("head", ["", "<meta charset=iso-8859-1>"])
def test_apply_and_the_program_read_windows_1252_alike_in_an_ascii_locale(learn, cli, tmp_path, head, lacks_w3lib):
    learn(3)
    name = "Café’s “deck” lamp – 5 €"
    html = product(1)[0].body.decode().replace(product(1)[1]["name"], name)
    (tmp_path / "old.html").write_bytes((head + html[html.index("<body") :]).encode("cp1252"))
    (tmp_path / "program.py").write_text(cli("fields", "export", "scraper.json").out, "utf-8")
    (tmp_path / "w3lib.py").write_text("raise ImportError") if lacks_w3lib else None
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    commands = [["program.py"], *[["-m", "ccrawl_assets", "fields", "apply", "scraper.json"]] * (not lacks_w3lib)]
    for command in commands:
        printed = subprocess.check_output([sys.executable, *command, "old.html"], env=ascii_only)
        assert json.loads(printed)["values"]["name"] == name


def test_apply_tells_of_drift_and_keeps_a_table_from_pages_without_values(learn, cli, tmp_path):
    learn(3)
    for number in range(12):
        html = product(100 + number)[0].body.decode()
        (tmp_path / f"new-{number}.html").write_text(html)
        (tmp_path / f"odd-{number}.html").write_text(
            re.sub(r"\$[\d,.]+", f"{number} reviews", html).replace("<img", "<br")
        )
    assert not cli("fields", "apply", "scraper.json", *tmp_path.glob("new-*"), "--out", "t.parquet").err
    said = cli("fields", "apply", "scraper.json", *tmp_path.glob("odd-*")).err
    assert "'image' has a value on 0 of 12 pages" in said and """'price' has the form "text" in 12 of 12""" in said
    (tmp_path / "other.html").write_text("<p>Another site")
    assert "left as it was" in cli("fields", "apply", "scraper.json", "other.html", "--out", "t.parquet").err
    assert len(rows_in(tmp_path)) == 12


def test_a_models_answers_are_checked_against_the_page(learn, tmp_path, waits):
    def reply(content):
        return lambda exchange: exchange.reply(200, {"choices": [{"message": {"content": content}}]})

    fields = {
        "name": {"item_ids": [3, 999], "values": [product(2)[1]["name"]]},
        "material": {"item_ids": [3], "values": ["Gold"]},
        "sku": 7,
    }
    with Server() as server:
        for action in (
            status(503),
            reply("I cannot {"),
            lambda exchange: exchange.reply(200, b"[]"),
            reply(f"```json\n{json.dumps({'fields': fields})}\n```"),
        ):
            server.fault("/v1/chat/completions", action)
        _, values = learn(0, "--query", "lamps", "--model-url", f"{server.url}/v1", "--model", "stand-in")
    assert [(row["name"], row["material"]) for row in values] == [
        (product(number)[1]["name"], None) for number in range(12)
    ]
    assert json.loads((tmp_path / "scraper.json").read_text())["labels"] == "model-labelled"
    assert json.loads((tmp_path / "scraper_labels/0002_ids.json").read_text())["useful_item_ids"] == ["3"]


@pytest.mark.parametrize(
    ("locator", "values"),
    [
        (
            {"selectors": [{"xpath": "//p"}, {"xpath": "//a", "value_mode": "attribute", "attribute": "href"}]},
            ["a b c, d", "/x"],
        ),
        ({"selectors": [{"xpath": "//p/text()"}], "combine": "join", "separator": "|"}, ["a|c, d"]),
        ({"selectors": [{"xpath": "//h1"}, {"xpath": "count(//a)"}, {"xpath": "//p"}], "combine": "first"}, ["1"]),
        ({"selectors": [{"xpath": "//p", "after": "b", "split": ","}]}, ["c", "d"]),
    ],
)
def test_locators(locator, values):
    assert located(parse_html("<p>a <a href=/x>b</a><script>s</script><br>c, d"), locator) == values


@given(st.text(st.characters(categories=("L", "P", "S", "Zs"))))
def test_any_label_is_a_safe_xpath_literal(text):
    assert parse_html("<p>").xpath(literal(text)) == text


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(("flags", "floor"), [([], 0.98), (["--from-query"], 0.81)])
def test_accuracy_floor(cli, flags, floor):
    result = json.loads(cli("fields", "evaluate", SHARED / "fields/swde-release", "--json", *flags).out)
    scores = {(score["site"], score["field"]): score["f1"] for score in result["fields"]}
    assert result["f1"] >= floor and scores["movie-imdb", "mpaa_rating"] == 1
    assert result["by_confidence"][0]["precision"] <= result["by_confidence"][-1]["precision"] + 0.01


def film(number, directors, phones):
    label = "Director:" if len(directors) == 1 else "Directors:"
    names = ", ".join(f"<a>{name}</a>" for name in directors)
    lines = ["Harbour Road", *(["Second floor"] if number % 2 else []), *phones, f"Fax: (555) 01{number}-0000"]
    html = f"<h1>Film {number}</h1><div><h4>{label}</h4>{names}</div><div id=office>{'<br>'.join(lines)}</div>"
    return HtmlPage(f"{number}.html", html), {"director": directors, "phone": phones}


def test_lists_that_the_examples_show_with_one_value_and_figures_that_move():
    films = [
        film(n, [f"Name {letter}" for letter in "ABC"[: 1 + n // 4]], [f"(555) 01{n}-100{k}" for k in range(1 + n % 3)])
        for n in range(10)
    ]
    schema = {"properties": {"director": {"type": "array"}, "phone": {"type": "array"}}}
    scraper = scrapers.learn([page for page, _ in films], {n: films[n][1] for n in range(3)}, schema).scraper
    assert [scrape(page.root(), scraper) for page, _ in films] == [values for _, values in films]


def test_an_example_that_its_page_does_not_have_is_named():
    films = [film(n, [f"Name {n}"], []) for n in range(3)]
    examples = {n: {"director": ["Nmae 2"] if n == 2 else films[n][1]["director"]} for n in range(3)}
    learned = scrapers.learn([page for page, _ in films], examples, {"properties": {"director": {"type": "array"}}})
    assert learned.unmatched == [(2, "director")]


def test_half_a_character_in_json_ld_and_an_array_of_arrays():
    root = parse_html('<script>{"name": "Lamp \\ud83d"}</script>')
    found = located(root, {"selectors": [{"xpath": "//script", "json_path": ["name"]}]})
    assert typed(found, {"type": "array", "items": {"type": "array"}}) == ["Lamp"]


@pytest.mark.parametrize("xpath", ["//div[ends-with(@class, 'a')]", "//div[@id=$id]", "//div[x:y]", "//div["])
def test_an_xpath_that_would_fail_on_some_page_is_refused(xpath):
    with pytest.raises(UsageError, match="invalid XPath"):
        check_locators({"name": {"selectors": [{"xpath": xpath}]}}, SCHEMA, "scraper.json")
