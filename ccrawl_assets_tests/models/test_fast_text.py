import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccrawl_assets.models.fast_text import FastText
from ccrawl_assets.models.model import Model
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.models.trained import LANGUAGES, in_language, scorer, trained

SETTINGS = [
    {},
    {"wordNgrams": 3},
    {"minn": 1, "maxn": 4, "wordNgrams": 2},
    {"minn": 2, "maxn": 5, "loss": "hs"},
    {"loss": "ova", "minCount": 50},
]
WORDS = [*" ".join(LANGUAGES.values()).split(), "__label__en", "港", "\t", "\0", "\xa0"]


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def pair(request, tmp_path_factory):
    """Some labels are equally common, which decides the shape of a tree."""
    lines = [(f"{label}{n % 3 % 2}", in_language(label, n, 9)) for n in range(60) for label in LANGUAGES]
    path = tmp_path_factory.mktemp("model") / "model.bin"
    return trained(path, lines, **request.param), FastText(path)


@given(st.lists(st.sampled_from(WORDS) | st.text(st.characters(codec="utf-8", exclude_characters="\n"), max_size=6)))
def test_probabilities_are_the_librarys(pair, listed):
    theirs, ours = pair
    expected = dict(zip(*theirs.predict(" ".join(listed), k=-1), strict=True))
    tolerance = 0.01 if theirs.loss.name == "ova" else 2e-4  # the library reads its sigmoid from a table
    found = ours.probabilities([" ".join(listed)])[0].tolist()
    assert found == pytest.approx([expected.get(f"__label__{label}", 0) for label in ours.labels], abs=tolerance)


@pytest.mark.parametrize("qnorm", [False, True])
def test_a_quantized_model_runs(tmp_path, qnorm):
    model = trained(tmp_path / "a.bin", [(k, in_language(k, n)) for n in range(50) for k in LANGUAGES], wordNgrams=2)
    model.quantize(cutoff=1000, qnorm=qnorm)
    model.save_model(str(tmp_path / "a.ftz"))
    ours = FastText(tmp_path / "a.ftz")
    assert ours.labels[ours.probabilities([in_language("en", 99) + "\nmore"])[0].argmax()] == "en"
    (tmp_path / "cut.ftz").write_bytes((tmp_path / "a.ftz").read_bytes()[:-2000])
    with pytest.raises(UsageError, match="cut short"):
        Model.named("cut.ftz")


def test_a_damaged_file_is_refused_or_harmless(tmp_path):
    trained(tmp_path / "a.bin", [("a", "one two"), ("b", "three")], wordNgrams=2, maxn=3, bucket=20)
    whole, chance, refused = (tmp_path / "a.bin").read_bytes(), random.Random(1), 0
    for _ in range(600):
        at = chance.randrange(200)
        damaged = chance.choice([whole[:at], whole[:at] + chance.randbytes(1) + whole[at + 1 :]])
        (tmp_path / "b.bin").write_bytes(damaged)
        try:
            assert FastText(tmp_path / "b.bin").probabilities(["one three"]).shape == (1, 2)
        except ValueError:
            refused += 1
    assert refused > 300


def test_a_model_on_the_hub_is_the_same_as_its_file(hub, tmp_path):
    scorer(tmp_path / "a.bin")
    hub.holds("lab/one", {"model.bin": (tmp_path / "a.bin").read_bytes(), "README.md": b"A model"})
    hub.holds("lab/two", {"v1.bin": b"", "v2.bin": b""})
    named = [Model.named(typed) for typed in ("a.bin", "lab/one", "lab/one/model.bin", "hf://lab/one@main/model.bin")]
    assert len({model.digest for model in named}) == 1 and named[2].name == "lab/one/model.bin"
    for typed, words in (("lab/two", "v1.bin, v2.bin"), ("lab/none", "neither"), ("lab/one/other.bin", "neither")):
        with pytest.raises(UsageError, match=words):
            Model.named(typed)
