"""`--language-model`, and `--lang` beyond the languages of CLD2."""

import pytest

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets_tests.models.trained import LANGUAGES, identifier, in_language
from ccrawl_assets_tests.refine.corpus import row, write
from ccrawl_assets_tests.samples import CRAWL, REPO, page, rows_in


@pytest.fixture
def mislabelled(corpus, tmp_path):
    identifier(tmp_path / "lid.bin")
    write(corpus / "a.parquet", [row(label, in_language(label, 200), language="spa") for label in LANGUAGES])
    return {"language_model": "lid.bin", "quality": False}


def test_a_models_labels_replace_the_inputs_before_any_filter(refine, mislabelled, out):
    run = refine(**mislabelled)
    assert {found["language"] for found in run.kept.values()} == {"srp_Cyrl", "srp_Latn", "ast_Latn", "eng"}
    assert {path.name for path in (out / "data").iterdir()} == {"srp_Cyrl", "srp_Latn", "ast_Latn", "eng"}
    assert {*refine(**mislabelled, lang="sr").kept} == {"srp_Cyrl", "srp_Latn"}
    assert {*refine(**mislabelled, where="language = 'eng'").kept} == {"en"}
    run = refine(**mislabelled, lang="ast, SRP-latn")
    assert {*run.kept} == {"ast_Latn", "srp_Latn"} and run.removed["en"]["value"] == "eng"
    assert "spa" not in run.result.funnel.to_json()["languages"]
    for typed, words in (("arz", "does not know 'arz'"), ("ast_Cyrl", "It has ast, ast_Latn")):
        with pytest.raises(UsageError, match=words):
            refine(**mislabelled, lang=typed)


def test_a_text_that_a_stage_changes_is_labelled_by_the_model_again(refine, mislabelled, tmp_path):
    code = "class Longer:\n name, version = 'longer', '1'\n def apply(self, own):\n  for d in own: d.markdown += ' a'"
    (tmp_path / "longer.py").write_text(code)
    assert refine(**mislabelled, stage=["longer:Longer"]).kept["ast_Latn"]["language"] == "ast_Latn"


def test_lang_takes_any_code_of_the_inputs_own_labels(refine, corpus):
    labels = ["arz", "arb", "nds_Latn", "prs", "pes", "swc", "swh"]
    write(corpus / "a.parquet", [row(label, language=label) for label in labels])
    write(corpus / "b.parquet", [row(script, language="srp", language_script=script) for script in ("Cyrl", "Latn")])
    assert {*refine(lang="arz,nds,prs,swh,srp_Cyrl", quality=False).kept} == {"arz", "nds_Latn", "prs", "swh", "Cyrl"}
    with pytest.raises(UsageError, match="Did you mean 'deu'"):
        refine(lang="german")


def test_an_export_uses_the_model_and_keeps_it_in_its_recipe(cli, source, hub, tmp_path, out):
    identifier(tmp_path / "lid.bin")
    write_crawl(source.root, CRAWL, [[page(label, f"<p>{in_language(label, 200)}") for label in LANGUAGES]])
    flags = ["markdown", "export", "--source", source.url, "--repo", REPO, "--min-free-gb", 0, "--out", out]
    assert "--language-model" in cli(*flags, "--lang", "ast").err
    assert cli(*flags, "--lang", "ast", "--language-model", "lid.bin", "--keep-parquet").code == 0
    assert [found["language"] for found in hub.datasets[REPO].rows()] == ["ast_Latn"] == [rows_in(out)[0]["language"]]
    assert "`lid.bin`" in hub.datasets[REPO].card and "CLD2" not in hub.datasets[REPO].card
    assert (
        cli("status", "--repo", REPO).code == cli("refine", out, "--out", tmp_path / "set", "--lang", "ast").code == 0
    )
    (tmp_path / "lid.bin").write_bytes((tmp_path / "lid.bin").read_bytes()[:-1] + b"\0")
    assert "language-model is" in cli(*flags, "--lang", "ast", "--language-model", "lid.bin").err
