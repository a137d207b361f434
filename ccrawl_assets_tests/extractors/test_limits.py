"""Pages whose shape would cost a parser or a renderer more than their size."""

import subprocess
import sys

import pytest

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.html.parser import MAX_NESTING, parse
from ccrawl_assets_tests.extractors.reading import raw, rendered

NESTING = [
    "<div>", "<span>", "<b>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<font><center>", "<optgroup>", "<li><dd>",
    "<sup>", "<pre><div>", "<code><span class=line>", "<div class=blockcode><ol><li>", "<ruby><rt>",
    "<a href=x><object>",
    "<div style=white-space:pre>", "<div role=table><div role=row><div role=cell>", "<form><div></form>", "<h2><i>",
]  # fmt: skip


@pytest.mark.parametrize("extractor", ["raw", "sift"])
@pytest.mark.parametrize("tags", NESTING)
def test_thousands_of_nested_elements_lose_nothing(tags, extractor):
    text = rendered(to_markdown(f"a {tags * 5000} b <p>c", extractor=extractor)).text_content()
    assert [char for char in text if char.isalpha()] == ["a", "b", "c"] or (extractor == "sift" and text.strip())


@pytest.mark.parametrize("markup", ["<math>{}<mi>x", "<span class=katex><span class=katex-html>{}x"])
def test_a_formula_too_deep_to_convert_gives_its_text(markup):
    assert raw(markup.format("<mrow>" * 1500)) == "$x$"


def test_structure_survives_below_deep_wrappers():
    html = "<div>" * 5000 + "<div hidden>x</div><ul><li><b>a</b> <i>b</i></ul><pre> c</pre>" + "</div>" * 5000 + "d"
    assert raw(html) == "- **a** *b*\n\n```\n c\n```\n\nd"


def test_end_tags_of_deep_wrappers_do_not_close_the_elements_around_them():
    assert raw("a<div hidden>" + "<div>" * 1000 + "</div>" * 1000 + "x</div>b") == "ab"


def test_nesting_past_the_limit_is_refused():
    assert raw("<div>" * MAX_NESTING + "a") == "a"
    with pytest.raises(ValueError, match="100,000 deep"):
        raw("<div>" * (MAX_NESTING + 1))


def test_names_past_the_limit_are_refused():
    with pytest.raises(ValueError, match="50,000 different"):
        raw("".join(f"<b a{number}></b>" for number in range(60_000)))


def test_unclosed_formatting_is_not_reopened_without_end():
    assert parse("".join(f"<div><font class=c{n}>a</div>" for n in range(200)).encode()).root.height() < 32


@pytest.mark.parametrize(
    "page",
    [
        "'words <body class=x>' * 90_000",
        "'words </x y=z>' * 90_000",
        "'<table>' + 'words <td class=x>a</td>' * 60_000",
        "'<template>' + 'words </x y=z>' * 90_000",
        "'<p><a href=' + 'x' * 500_000 + '>' + '<p>a' * 20_000",
    ],
)
@pytest.mark.slow
def test_small_pages_that_once_took_gigabytes_fit_in_one(page):
    program = (
        "import resource, ccrawl_assets; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30));"
        f"print(ccrawl_assets.to_markdown('start ' + {page}, extractor='raw')[:5])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "start\n"
