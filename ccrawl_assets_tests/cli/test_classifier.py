import json
import random
from pathlib import Path

import fasttext
import pytest

from ccrawl_assets.classifier.examples import Example, split
from ccrawl_assets_tests.models.trained import text_with
from ccrawl_assets_tests.refine.corpus import HAN, text, words, write


@pytest.fixture
def train(cli, monkeypatch):
    monkeypatch.setattr("ccrawl_assets.classifier.train.LINES_TO_LEARN", 40_000)
    monkeypatch.setattr("ccrawl_assets.classifier.train.FEWEST_PAIRS", 2000)

    def call(good, other, *flags):
        write(Path("good/a.parquet"), [{"url": f"https://g{n // 4}.example/", "text": t} for n, t in enumerate(good)])
        write(Path("other/a.parquet"), [{"url": f"https://o{n}.example/", "markdown": t} for n, t in enumerate(other)])
        return cli("classifier", "train", "--good", "good", "--other", "other", "--out", "new/model.bin", *flags)

    return call


@pytest.mark.slow
def test_it_learns_from_few_examples_and_writes_the_same_ordinary_file_each_time(train):
    good, other = [text_with(n, 12) for n in range(200)], [text(f"o{n}") for n in range(1500)]
    found, first = json.loads(train(good, [*other, *good], "--json").out), Path("new/model.bin").read_bytes()
    assert found["auc"] > 0.97 and found["good"] == {"trained": 160, "held_out": 40, "by_host": True}
    assert {one["kind"] for one in found["top"]} == {"good"} and found["other"]["trained"] == 1200
    assert fasttext.load_model("new/model.bin").predict(text_with("new", 30))[0] == ("__label__good",)
    assert "AUC" in train(good, [*other, *good]).out and Path("new/model.bin").read_bytes() == first
    assert train(good, other, "--seed", 1).code == 0 and Path("new/model.bin").read_bytes() != first


def test_it_learns_neither_markdown_nor_length(train):
    def dressed(listed):
        parts = (" ".join(listed[at : at + 12]) for at in range(0, len(listed), 12))
        return "\n\n".join(f"- **[{part}](https://a.example/x)** ![logo](l.png)" for part in parts)

    good, other = [" ".join(words(n, 40)) for n in range(400)], [dressed(words(f"o{n}", 600)) for n in range(400)]
    assert 0.35 < json.loads(train(good, other, "--json").out)["auc"] < 0.65


def test_it_learns_a_script_without_spaces(train):
    chance = random.Random(1)
    good, other = (["".join(chance.choices(HAN[:300] + own, k=200)) for _ in range(200)] for own in (HAN[300:340], []))
    assert json.loads(train(good, other, "--json").out)["auc"] > 0.95


def test_no_host_is_on_both_sides_unless_there_is_only_one():
    def examples(hosts, count):
        return [Example(b"", "", f"host{n % hosts}", n) for n in range(count)]

    good, other = split([examples(30, 300), examples(200, 2000)], 0)
    trained, held = ({one.host for one in (*good[side], *other[side])} for side in range(2))
    assert not trained & held and len(good.held_out) == 60 and good.is_by_host
    good, _ = split([examples(1, 300), examples(200, 2000)], 0)
    assert len(good.held_out) == 60 and not good.is_by_host


def test_too_few_examples_and_another_file_in_the_way_are_refused(train, cli):
    assert (
        "at least 20" in train([text(1)] * 50, [text(n) for n in range(50)]).err and not Path("new/model.bin").exists()
    )
    assert (
        "is no .bin" in cli("classifier", "train", "--good", "good", "--other", "other", "--out", "good/a.parquet").err
    )
