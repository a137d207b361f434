"""`make test-transformers` runs these, with the extra installed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.refine.corpus import COMMON, TERMS, row, text, write
from ccrawl_assets_tests.samples import rows_in

pytestmark = pytest.mark.transformers
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def saved(folder, kind="BertForSequenceClassification", **settings):
    """With random weights."""
    import torch
    import transformers

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *COMMON, *TERMS]
    tokenizer = transformers.BertTokenizer({word: number for number, word in enumerate(words)})
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(vocab_size=len(words), initializer_range=0.5, **sizes, **settings)
    model = getattr(transformers, kind)(config).eval()
    model.save_pretrained(folder), tokenizer.save_pretrained(folder)
    return model, tokenizer


def test_a_regression_from_the_hub_gives_its_own_output_whatever_the_batch(refine, corpus, hub, tmp_path):
    model, tokenizer = saved(tmp_path / "edu", num_labels=1)
    files = {path.name: path.read_bytes() for path in (tmp_path / "edu").iterdir()}
    config = json.loads(files["config.json"]) | {"attn_implementation": "lab/kernel"}
    files |= {"config.json": json.dumps(config).encode(), "pytorch_model.bin": b"a pickle", "modeling.py": b"exit()"}
    hub.holds("lab/edu", files)
    plain = {str(n): text(n, 20 + 37 * n) for n in range(20)}
    write(corpus / "a.parquet", [row(name, f"## **{own}**") for name, own in plain.items()])
    run = refine(classifier=["edu=lab/edu"], quality=False)
    for name, own in plain.items():
        expected = model(**tokenizer(own, truncation=True, max_length=510, return_tensors="pt")).logits.item()
        assert run.kept[name]["edu"] == pytest.approx(expected, abs=1e-3)
    assert not [request for request in map(str, hub.requests) if re.search(r"\.bin|\.py|kernel", request)]


def test_code_pickles_and_other_models_are_refused_before_any_work(refine, corpus, out):
    write(corpus / "a.parquet", [row("a")])
    saved("base", "BertModel"), saved("own"), saved("pickled"), saved("labels", id2label={0: "bad", 1: "fine"})
    Path("pickled/model.safetensors").rename("pickled/pytorch_model.bin")
    Path("own/code.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "code.C", "AutoModelForSequenceClassification": "code.M"}}
    Path("own/config.json").write_text(json.dumps(own))
    faults = {"base": "no sequence classifier", "own": "own code", "pickled": "pickled", "labels": "bad, fine"}
    for folder, words in faults.items():
        with pytest.raises(UsageError, match=words):
            refine(classifier=[f"score={folder}"])
    assert not Path("ran").exists() and not list(out.rglob("*.json"))


def test_a_published_classifier_picks_the_best_half(model_hub, corpus, out):
    texts = ["A wonderful, moving film.", "I loved every page.", "A dull and tiresome mess.", "The food was awful."]
    write(corpus / "a.parquet", [row(str(n), own) for n, own in enumerate(texts)])
    flags = ["--classifier", f"joy={SENTIMENT}#positive", "--top", "joy=50%", "--quality=false", "--workers=1"]
    subprocess.run(
        [Path(sys.executable).with_name("ccrawl-assets"), "refine", corpus, "--out", out, *flags], check=True
    )
    assert [found["markdown"] for found in rows_in(out / "data/eng")] == texts[:2]
