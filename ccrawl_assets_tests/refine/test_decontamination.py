import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.steps.decontaminate.evaluation_sets import EvaluationSets
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.refine.corpus import row, text, write
from ccrawl_assets_tests.refine.test_quality import scanned

QUESTION = "A ferry's crew loads 14 crates, then unloads half of them at Skye; how many crates stay aboard?"
CHINESE = "一艘渡轮上午装了十四箱货物，中午在码头卸下一半，船上还剩多少箱？"
CODE = "def tide_height(hours, table):\n    return table[hours % 12](offset) * scale_factor + datum_level"
RULES = Rules.read()


def finder(*paths):
    index = EvaluationSets([str(path) for path in paths], RULES).index()
    return lambda page: (index.find(scanned(f"{text(1)}\n\n{page}\n\n{text(2)}")) or [None])[0]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("sets") / "sums.jsonl"
    stock = "Read the passage below about maritime navigation and then select the single best answer."
    records = [
        {"question": QUESTION, "choices": ["seven", "None of the above", "All of the above are true"]},
        {"turns": [{"text": CHINESE}], "code": CODE, "thanks": "Thank you very much for all of your help with this."},
        {
            "id": "7",
            "question": "Which knot makes a loop?",
            "choices": ["bowline", "reef", "sheet bend"],
            "answer": "A",
        },
        {"question": text("q", 20), "choices": ["The Office of the Harbour Master of the Port of Aberdeen"]},
        {"passage": text("passage", 300)},
        *({"instruction": stock, "question": f"{stock} {text(f'q{n}', 24)}"} for n in range(8)),
    ]
    path.write_text("\n".join(map(json.dumps, records)))
    return finder(path)


@pytest.mark.parametrize(
    "page",
    [
        QUESTION,
        QUESTION.upper().replace("'", "’").replace(",", " —"),
        "> 3. A **ferry's** crew loads `14` crates, then\n"
        "> [unloads half](https://a.example/x_(y)) of them at *Skye*: how many crates stay aboard",
        "| A ferrys crew loads 14 crates | then unloads half of them at Skye | how many crates stay aboard |",
        f"```\n{QUESTION}\n```",
        f"题目{CHINESE.replace('，', ', ')}答案",
        f"```python\n{CODE}\n```",
        text("passage", 300)[700:950],
        text("q3", 24),
        "Which knot makes a loop?\n\n- (A) Bowline\n- (B) Reef\n- (C) Sheet bend",
    ],
)
def test_a_quotation_is_found_in_any_dress(found, page):
    assert found(page) == "sums.jsonl"


@pytest.mark.parametrize(
    "page",
    [
        "Which knot makes a loop? Ask the Office of the Harbour Master of the Port of Aberdeen.",
        "Seven. None of the above. All of the above are true.",
        "Thank you very much for all of your help with this.",
        "Read the passage below about maritime navigation and then select the single best answer.",
        "A ferry's crew loads cars at Skye. How many crates stay aboard is up to them.",
    ],
)
def test_short_strings_and_stock_phrases_remove_nothing(found, page):
    assert found(page) is None


@given(
    st.lists(
        st.sampled_from([" ", "  ", ", ", " **", "* ", "\n", " - ", "! ", " _", "\u00a0"]), min_size=19, max_size=19
    )
)
def test_no_punctuation_between_the_words_hides_a_quotation(found, gaps):
    assert found("".join(word + gap for word, gap in zip(QUESTION.split(), gaps, strict=False))) == "sums.jsonl"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.JSONL", b"\xef\xbb\xbf\r\n" + json.dumps({"q": QUESTION}).encode() + b"\r\n\r\n"),
        ("a.json", json.dumps({"data": [{"q": QUESTION}]}, indent=2).encode()),
        ("a.jsonl.gz", gzip.compress(json.dumps(QUESTION).encode())),
        ("a.csv", f'id,q\n1,"{QUESTION}"\n'.encode()),
        ("a.csv", f'id;q\r\n1;"{QUESTION}"\r\n'.encode("utf-16")),
        ("a.csv", f"question\n{QUESTION}\n".encode()),
        ("a.csv", f"{QUESTION}\n".encode()),
        ("a.tsv", f'id\tq\n1\t"Quoted" once\n2\t{QUESTION}\n'.encode()),
        ("a.txt", QUESTION.replace("then ", "then\n").replace("Skye; ", "Skye;\n").encode()),
        ("questions", QUESTION.encode()),
    ],
)
def test_each_kind_of_file_is_read_as_users_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert finder(name)(QUESTION) == name


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jsonl", b"", "nothing to match"),
        ("a.jsonl", b'{"answer": "B", "score": 3}', "nothing to match"),
        ("a.jsonl", b'{"q": "x"}\n{"q": ', "line 2"),
        ("a.jsonl", b"[" * 100_000, "nested too deeply"),
        ("a.csv", "café".encode("cp1252") * 9, "not UTF-8"),
        ("a.jsonl.gz", b"plain", "inflate failed"),
        ("a.parquet", b"PAR1", "damaged"),
    ],
)
def test_a_file_that_gives_nothing_is_an_error(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{name}.*{words}"):
        finder(name)


def test_the_reason_names_the_file_in_its_folder(refine, corpus, tmp_path):
    (sets := tmp_path / "sets/maths").mkdir(parents=True)
    pq.write_table(pa.table({"item": [{"turns": [QUESTION]}]}), sets / "test.parquet")
    (sets / "README.md").write_text(text("innocent"))
    (tmp_path / "zh.txt").write_text(CHINESE, "utf-8")
    write(
        corpus / "a.parquet", [row("innocent"), row("en", f"{text(1)} {QUESTION}"), row("zh", f"{text(2)} {CHINESE}")]
    )
    run = refine(decontaminate=[sets.parent, "zh.txt"])
    assert run.reasons == {"en": "decontaminate/sets/maths/test.parquet", "zh": "decontaminate/zh.txt"}
