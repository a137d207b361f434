import importlib.util
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.rules import good_texts, kept_shares, removed_shares
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules, default_rules
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.minhash import sign
from ccrawl_assets.text.scan import Scan
from ccrawl_assets_tests.refine.corpus import text, words
from ccrawl_assets_tests.samples import SHARED, needs_shared

JUDGE = Judge(Rules.read())
PIECES = [
    *"[]()`$|\n #\\>&….港กé\u200b\0",
    "![",
    "](",
    "```",
    "$$",
    "\n\n",
    "- ",
    "1. ",
    "<a",
    "http://",
    "word",
    "    ",
]
markdown = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=60).map("".join)


def scanned(document):
    scan = Scan(with_letters=True)
    scan.read(document.encode(errors="replace"))
    return scan


def verdict(document, language="eng", judge=JUDGE):
    passes, rule, _ = judge.judge(judge.measure(scanned(document), language), language)
    return "" if passes else rule


@given(markdown)
def test_any_text_has_measures_in_range_and_loses_only_link_syntax(document):
    scan = scanned(document)
    measures = JUDGE.measures(scan, "eng")
    shares = [
        value for name, value in measures.items() if name.endswith(("share", "frac", "ratio")) and value is not None
    ]
    assert all(0 <= share <= 1 for share in shares)
    assert len(sign(scan, 5, 14, 8)) in (0, 8 * 18)
    plain = scan.without_targets().decode()
    letters = iter(document)
    assert all(char in letters for char in plain) and ("](" in document or plain == document)


@pytest.mark.parametrize(
    "content",
    [
        "```python\n" + "".join(f"def step_{n}(x):\n    return x[{n}] * {n}\n\n\n" for n in range(40)) + "```",
        "| Year | Boats | Tons |\n| --- | --- | --- |\n"
        + "".join(f"| {1900 + n} | {n * 7} | {n * 131} |\n" for n in range(80)),
        "\n\n".join(f"$$x_{{{n}}} = \\frac{{a^{n}}}{{b + {n * 3}}}$$" for n in range(40)),
    ],
    ids=["code", "table", "formulas"],
)
def test_structure_counts_as_content(content):
    assert verdict(f"# Notes\n\n{text(1, 24)}\n\n{content}") == ""


def test_a_transcript_needs_no_punctuation_and_a_list_of_keywords_is_no_transcript():
    assert verdict(" ".join(words(1, 300))) == ""
    assert verdict(" ".join(word for word in words(1, 300) if len(word) > 4)) == "min_sentence_share"


def test_generated_junk_of_every_kind_is_removed():
    shares = removed_shares((text(seed, 600) for seed in range(20)), count=20)
    assert {kind: share for kind, share in shares.items() if share < 0.95} == {}


@needs_shared
@pytest.mark.slow
def test_labelled_articles_and_documentation_are_kept_and_junk_from_their_words_is_not():
    texts = list(good_texts(SHARED / folder for folder in ("pages/news", "pages/blogs", "eval-only/daniel")))
    groups = {name: kept / count for name, (kept, count) in kept_shares(texts).items() if count >= 40}
    assert {"all", "zho", "rus", "pol"} <= groups.keys() and min(groups.values()) >= 0.95
    assert min(removed_shares((one.markdown for one in texts), count=60).values()) >= 0.9


@pytest.mark.skipif(not importlib.util.find_spec("datatrove"), reason="needs the examples extra")
def test_measures_with_datatroves_names_have_its_values_on_plain_text():
    from datatrove.data import Document
    from datatrove.pipeline.filters import FineWebQualityFilter, GopherRepetitionFilter

    def fineweb(**limit):
        return FineWebQualityFilter(**{"line_punct_thr": 0, "short_line_thr": 1, "char_duplicates_ratio": 1} | limit)

    def gopher(**limit):
        off = dict.fromkeys(("dup_line_frac", "dup_para_frac", "dup_line_char_frac", "dup_para_char_frac"))
        return GopherRepetitionFilter(**off | limit, top_n_grams=(), dup_n_grams=())

    def breaks(rule, name, document):
        return rule.filter(Document(document, "")) == (False, name)

    filters = {
        "dup_line_frac": lambda value, margin: gopher(dup_line_frac=value - margin),
        "dup_line_char_frac": lambda value, margin: gopher(dup_line_char_frac=value - margin),
        "line_punct_ratio": lambda value, margin: fineweb(line_punct_thr=value + margin),
        "short_line_ratio": lambda value, margin: fineweb(short_line_thr=value - margin),
    }
    for seed in range(25):
        chosen = random.Random(seed)
        lines = [" ".join(words(f"{seed}-{n}", 2 + n)) + ["", ".", "?", ","][n % 4] for n in range(12)]
        document = "".join(
            line + chosen.choice(["\n", "\n\n"]) for line in [*lines, *chosen.choices(lines, k=9)]
        ).strip()
        measures = JUDGE.measures(scanned(document), "eng")
        for name, at in filters.items():
            assert [breaks(at(measures[name], margin), name, document) for margin in (1e-9, -1e-9)] == [True, False], (
                name
            )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_changes_a_rule_for_all_and_for_one_language(tmp_path, encoding):
    typed = "Min-Words = 200\r\n\r\n[language.DE]\r\nmin_words = false\r\nmax_brand_density = 0\r\n"
    typed += "[lists]\r\nbrand = 'Acme Corp'"
    (tmp_path / "rules.toml").write_bytes(typed.encode(encoding))
    judge = Judge(Rules.read("rules.toml"))
    assert [verdict(text(1), language, judge) for language in ("eng", "deu")] == ["min_words", ""]
    assert verdict(text(1) + " It is by ACME corp.", "deu", judge) == "max_brand_density"


def test_the_printed_rules_read_back_as_the_defaults(cli, tmp_path):
    (tmp_path / "rules.toml").write_text(cli("refine", "--show-rules").out, "utf-8")
    assert (tmp_path / "rules.toml").read_text("utf-8") == default_rules() and Rules.read("rules.toml") == Rules.read()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("min_wrods = 3", "Did you mean min_words"),
        ("max_link_share = 55", "from 0 to 1"),
        ("min_words = 'many'", "a number of 0 or more"),
        ("min_words: 3", "is not TOML"),
        ("[deu]\nmin_words = 3", r"under \[language.deu\]"),
        ("[language.klingonese]\nmin_words = 3", "no language code"),
        ("max_words = 10", "no document can meet"),
    ],
)
def test_a_bad_rule_is_named(tmp_path, typed, words):
    (tmp_path / "rules.toml").write_text(typed)
    with pytest.raises(UsageError, match=words):
        Rules.read("rules.toml")
