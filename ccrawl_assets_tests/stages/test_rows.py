import json
import re
import unicodedata
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.steps.language import Language, identify
from ccrawl_assets.support.urls import doc_id
from ccrawl_assets.text.simhash import simhash
from ccrawl_assets_tests.samples import SHARED, needs_shared, prose

GERMAN = "Der Hafen liegt am frühen Morgen ganz still, und die Boote warten auf die Flut."


@needs_shared
def test_ids_equal_ccrawls():
    cases = json.loads((SHARED / "cases/ids.json").read_bytes())
    assert [doc_id(case["url"]) for case in cases["doc_id"]] == [case["doc_id"] for case in cases["doc_id"]]
    assert [simhash(case["text"]) for case in cases["simhash"]] == [int(case["simhash"]) for case in cases["simhash"]]


def simhash_by_its_definition(text):
    tokens = "".join(c.lower()[0] if re.match("L|Nd", unicodedata.category(c)) else " " for c in text).split()
    features = {" ".join(tokens[at : at + 3]) for at in range(len(tokens) - 2)} or set(tokens)
    hashes = [
        reduce(lambda h, byte: (h ^ byte) * 0x100000001B3 % 2**64, f.encode(), 0xCBF29CE484222325) for f in features
    ]
    return sum(1 << bit for bit in range(64) if 2 * sum(value >> bit & 1 for value in hashes) > len(hashes))


@given(st.text() | st.text("ab İΣ٤_²𐐀") | st.integers(0, 700).map(lambda words: prose(words, words)))
def test_simhash_follows_its_definition(text):
    assert simhash(text) == simhash_by_its_definition(text)


def test_language_is_of_the_prose_alone():
    english = prose(1)
    assert (
        identify(f"{GERMAN} [Hafen](https://a.example/{english.replace(' ', '-')})\n\n```\n{english}\n```")[0] == "deu"
    )
    assert identify("Too short to tell. https://a.example/a-very-long-address-with-english-words") == ("", 0)


def test_confidence_is_the_share_of_the_main_language():
    assert identify(GERMAN)[1] > 0.95
    assert 0.4 < identify(f"{GERMAN}\n" * 4 + "港の朝はとても静かで、船は潮が満ちるのを待っています。" * 3)[1] < 0.8


@pytest.mark.parametrize(
    ("typed", "codes"), [("vie,DE", "deu,vie"), ("cmn, zho;zh", "zho"), ("nb", "nor"), ("ger tl", "deu,fil")]
)
def test_language_codes(typed, codes):
    assert ",".join(Language(typed).wanted) == codes
