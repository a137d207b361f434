"""One reader of text serves the rules, duplicates, decontamination and language labels, in every script."""

import json

import pytest

from ccrawl_assets.steps.language import identify
from ccrawl_assets.text.language_codes import standard_code
from ccrawl_assets.text.lexicon import Lexicon
from ccrawl_assets.text.measures import Meter
from ccrawl_assets.text.minhash import sign
from ccrawl_assets.text.scan import Scan
from ccrawl_assets_tests.samples import SHARED, needs_shared


def scanned(text):
    (scan := Scan()).read(text.encode())
    return scan


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ἐν ἀρχῇ ἦν ὁ λόγος καὶ ὁ λόγος", "εν αρχη ην ο λογοσ και ο ΛΟΓΟΣ"),
        ("Ещё оди́н за́мок стои́т на горе́", "еще один замок стоит на горе"),
        ("Đường phố Hà Nội rất đông người", "duong pho ha noi rat dong nguoi"),
        ("Søren købte smør på Færøerne igår", "soren kobte smor pa færoerne igar"),
        ("ذَهَبَ الْوَلَدُ إِلَى الْمَدْرَسَةِ فِي الصَّبَاحِ", "ذهـــب الولد إلى المدرسة في الصباح"),
        ("בְּרֵאשִׁית בָּרָא אֱלֹהִים אֵת הַשָּׁמַיִם", "בראשית ברא אלהים את השמים"),
        ("یک کتاب از ۱۲ کتاب کوچک", "يك كتاب از 12 كتاب كوچك"),
        ("ＯＮＥ 𝐭𝐰𝐨 ﬁve six seven", "one two five six seven"),
    ],
)
def test_two_spellings_are_one_text(one, other):
    assert sign(scanned(one), 5, 14, 8) == sign(scanned(other), 5, 14, 8) != b""


@pytest.mark.parametrize(
    ("one", "other"), [("कल काम कम था न", "कील कीम कूम थी न"), ("がぎぐげござじず", "かきくけこさしす")]
)
def test_marks_that_make_another_word_stay(one, other):
    assert sign(scanned(one), 2, 14, 8) != sign(scanned(other), 2, 14, 8)


@pytest.mark.parametrize("stop", [*".。।॥۔։።᱾။។؟꘎꯫᙮", "፡፡"])
def test_every_scripts_full_stop_ends_a_sentence(stop):
    scan = scanned(" ".join(f"one two three four five six seven {n}{stop}" for n in "abcdefgh" * 4))
    Lexicon([[], []]).mark(scan)
    assert Meter().measure(scan)["sentence_share"] == 1


def test_a_chinese_manual_with_english_commands_is_surely_chinese():
    steps = [
        "sudo apt install nginx certbot",
        "systemctl enable nginx service",
        "docker compose build frontend backend",
    ]
    language, confidence = identify("\n\n".join(f"然后在终端里运行 {step} 命令，等待它完成。" for step in steps))
    assert language == "zho" and confidence >= 0.8


def test_bhojpuri_has_its_own_code():
    assert {standard_code(code) for code in ("bh", "bih", "bho_Deva")} == {"bho"}


@needs_shared
def test_the_shared_cases_get_their_labels():
    cases = list(map(json.loads, (SHARED / "cases/refine/languages.jsonl").read_bytes().splitlines()))
    assert {case["name"]: identify(case["text"])[0] for case in cases} == {c["name"]: c["language"] for c in cases}
