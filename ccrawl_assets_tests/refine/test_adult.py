"""The pages are made from the filter's own words, so that the project holds no explicit text."""

import random
import tomllib

import pytest

import ccrawl_assets
from benchmarks.junk import reason
from ccrawl_assets.document import Document
from ccrawl_assets.steps.quality.adult import word_lists
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.samples import page

JUDGE, TABLES, REMOVED = Judge(Rules.read()), tomllib.loads(word_lists()), "max_adult_score"
LABELLED = "ara ast ben cat ces deu ell eng fas fin gla hin mar nld nno nob pol rus slk spa tur zho"


def entries(table, count, kind="explicit"):
    listed = [entry.strip().rstrip("*") for entry in TABLES[table][kind].split(",")]
    return random.Random(table).sample(listed, count)


def with_words(listed, length=150):
    return f"{text(1, length // 2)} {', '.join(listed)}. {text(2, length // 2)}"


def verdict(markdown, url="https://site.example/a", **columns):
    return reason(JUDGE, Document(url, markdown, {"language": "eng"} | columns))


@pytest.mark.parametrize("language", LABELLED.split())
def test_explicit_words_remove_a_page_in_any_letter_case(language):
    listed = entries({"nno": "nor", "nob": "nor"}.get(language, language), 4)
    assert {verdict(with_words(own), language=language) for own in (listed, map(str.title, listed))} == {REMOVED}


def test_an_unsure_label_does_not_hide_a_languages_words():
    assert verdict(with_words(entries("rus", 4)), language="bul", language_confidence=0.3) == REMOVED


def test_a_few_words_do_not_remove_a_long_text_and_the_title_and_address_count():
    few = entries("all", 3)
    assert verdict(with_words(few, 3000)) == ""
    assert verdict(text(1), title=" ".join(few)) == verdict(text(1), f"https://a.example/{'-'.join(few)}") == REMOVED


def test_the_words_of_medicine_and_law_excuse_suggestive_ones():
    suggestive = entries("eng", 10, "suggestive")
    assert verdict(with_words(suggestive)) == REMOVED != verdict(with_words(suggestive + entries("eng", 3, "sober")))


@pytest.mark.parametrize(
    ("head", "is_adult"),
    [
        ('<meta name="rating" content="adult">', True),
        ('<META NAME="RATING" CONTENT="RTA-5042-1996-1400-1577-RTA">', True),
        ('<meta name="rating" content="general">', False),
        ('<meta name="description" content="adult">', False),
    ],
)
def test_a_pages_own_rating_is_exported_and_obeyed(refine, corpus, head, is_adult):
    rating = ccrawl_assets.extract(page("a", head=head).body).columns["adult_rating"]
    write(corpus / "a.parquet", [row("rated", adult_rating=rating), row("other", adult_rating=False)])
    assert refine().reasons == ({"rated": f"quality/{REMOVED}"} if is_adult else {})
