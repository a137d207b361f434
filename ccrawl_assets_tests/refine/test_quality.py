import importlib.util
import json
import random
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccrawl_assets
from benchmarks.junk import is_article, made_junk, reason
from ccrawl_assets.document import Document
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules, default_rules
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.text.minhash import sign
from ccrawl_assets.text.scan import Scan
from ccrawl_assets_tests.refine.corpus import row, text, words, write
from ccrawl_assets_tests.samples import SHARED, needs_shared
from training.junk.altered import MISREAD
from training.junk.texts import HERE, pages, written

JUDGE = Judge(Rules.read())
UNSEEN = list(written(Path(__file__).with_name("pages.jsonl")))  # model-written, and not trained on
MANUAL = Path("/usr/share/doc/python3.11/html")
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
    scan = Scan()
    scan.read(document.encode(errors="replace"))
    return scan


def verdict(document, language="eng", judge=JUDGE):
    return reason(judge, Document("https://site.example/a", document, {"language": language}))


def measured(document):
    return JUDGE.measures(Document("", document.encode(errors="replace").decode()), "eng", True)


@given(markdown)
def test_any_text_has_measures_in_range_and_loses_only_link_syntax(document):
    scan = scanned(document)
    measures = measured(document)
    shares = [
        value
        for name, value in measures.items()
        if name.endswith(("share", "frac", "ratio", "score")) and value is not None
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


def test_good_pages_stay_whatever_their_script_form_or_subject(refine, corpus):
    rows = [
        row(str(n), one.document.markdown, **one.document.columns) | {"url": one.name} for n, one in enumerate(UNSEEN)
    ]
    write(corpus / "a.parquet", rows)
    run = refine()
    assert len(run.kept) >= 0.97 * len(rows) and "quality/max_adult_score" not in run.reasons.values()
    assert all(0 <= kept[name] <= 0.5 for kept in run.kept.values() for name in ("junk_score", "adult_score"))


def test_walls_lists_and_spam_are_removed_with_their_score(refine, corpus):
    junk = [one.document for one in written(HERE / "written.jsonl") if one.label != "good"][::5]
    write(corpus / "a.parquet", [row(str(n), one.markdown, **one.columns) for n, one in enumerate(junk)])
    run = refine()
    assert len(run.kept) <= 0.05 * len(junk)
    assert min(float(one["value"]) for one in run.removed.values() if one["reason"] == "max_junk_score") > 0.5
    Path("rules.toml").write_text("max_junk_score = false")
    assert len(refine(quality_rules="rules.toml").kept) > 0.7 * len(junk)


@pytest.mark.parametrize(("written_in", "read_as"), [pair for pair in MISREAD if pair[1] != "gb18030"])
def test_text_in_the_wrong_encoding_is_removed(written_in, read_as):
    language = {"gb18030": "zho", "cp1256": "ara", "euc-kr": "kor"}.get(written_in, "rus")
    own = [one.document.markdown for one in UNSEEN if one.document.columns["language"] == language]
    assert own and all(verdict(one.encode(written_in, "ignore").decode(read_as, "replace"), "") for one in own)


@needs_shared
@pytest.mark.slow
def test_the_shared_cases_pass(cli):
    spec = importlib.util.spec_from_file_location("check_refine", SHARED / "tools/check_refine.py")
    spec.loader.exec_module(checker := importlib.util.module_from_spec(spec))
    cases = list(map(json.loads, (SHARED / "cases/refine/rows.jsonl").read_bytes().splitlines()))
    assert checker.failures(cases, lambda *arguments: cli("refine", *arguments, "--workers", 1)) == {}


@pytest.mark.skipif(not MANUAL.is_dir(), reason="needs Debian's python3.11-doc")
@pytest.mark.parametrize("name", ["c-api/object", "c-api/long", "glossary", "library/errno", "whatsnew/3.8"])
def test_long_reference_pages_stay(name):
    assert (
        reason(JUDGE, ccrawl_assets.extract((MANUAL / f"{name}.html").read_bytes(), f"https://a.example/{name}")) == ""
    )


@needs_shared
@pytest.mark.slow
def test_articles_that_were_not_trained_on_stay_and_junk_from_their_words_does_not():
    articles, kept = list(filter(is_article, pages("daniel", [SHARED / "eval-only/daniel"], {}))), defaultdict(list)
    for one in (*articles, *made_junk(articles, 40)):
        kept[one.source, one.document.columns.get("language", one.label)].append(not reason(JUDGE, one.document))
    shares = {group: sum(own) / len(own) for group, own in kept.items() if len(own) >= 20}
    assert {("daniel", "zho"), ("daniel", "rus"), ("made", "tag_cloud")} <= shares.keys()
    articles, made = ([share for (source, _), share in shares.items() if source == name] for name in ("daniel", "made"))
    assert min(articles) >= 0.95 and max(made) <= 0.25 and sum(made) / len(made) <= 0.03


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
        measures = measured(document)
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
