"""What a user writes in a card's header stays as they wrote it."""

import pyarrow as pa
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.storage.hub.card import Card
from ccrawl_assets.support.literal import as_text
from ccrawl_assets_tests.extractors.reading import rendered

CARD = Card(
    "# Ours", {"default": {"train": ["data/**"]}}, pa.schema({"url": pa.string()}), licence={"license": "other"}
)
THEIRS = [
    "language: [no, en]",
    "version: 1.10",
    "updated: 2026-02-30",
    "# a comment\nlicense: mit  # and another",
    "pretty_name: 'It''s 010'",
    "extra_gated_prompt: >\n  Two\n  lines",
    "size_categories:\n- 1K<n<10K",
    "title: Café ☕",
]
CONFIGS = [
    "",
    "configs:",
    "configs: [mine]",
    "configs: mine",
    "configs:\n- config_name: default\n  data_files: data/crawl=*/*",
    "configs:\n  - config_name: no\n    data_files: |\n      mine/*\ndataset_info: {features: []}",
    "configs: [{config_name: mine, data_files: mine/*,\n  default: true}]",
]


def header(card):
    return card.split("---\n")[1]


@given(st.lists(st.sampled_from(THEIRS), unique=True), st.sampled_from(CONFIGS), st.integers(0, len(THEIRS)))
def test_every_other_entry_keeps_its_text(entries, configs, place):
    lines = "".join(f"{line}\n" for line in (*entries[:place], configs, *entries[place:]) if line)
    once = CARD.written_into(f"---\n{lines}---\nMine.")
    assert CARD.written_into(once) == once
    assert all(f"{entry}\n" in header(once) for entry in entries)
    listed = yaml.load(header(once), yaml.BaseLoader)["configs"]
    assert listed[0]["data_files"] == [{"split": "train", "path": "data/**"}]
    assert (len(listed), "default" in listed[0]) == (1 + ("mine" in configs), "default: true" not in configs)


@pytest.mark.parametrize(
    "text",
    [
        "{language: [no], version: 1.10}",
        "  version: 1.10",
        "- 1.10",
        "version: 1.10\n...",
        "a: [1.10",
        "configs: &mine [1.10]\nagain: *mine",
        "[" * 9000 + "1.10",
    ],
    ids=range(7),
)
def test_an_odd_or_broken_header_is_kept_too(text):
    card = CARD.written_into(f"---\n{text}\n---\n")
    assert ("1.10" in card, "configs" in yaml.safe_load(header(card))) == (True, True)


@given(st.text("ab \\`*_[]()<>|&;#!$~\n"))
def test_text_stays_text(text):
    assert rendered(f"x {as_text(text)} x").text_content().split() == ["x", *text.split(), "x"]
