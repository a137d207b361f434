"""Small fastText models, trained by the library."""

import random

import fasttext

from ccrawl_assets_tests.refine.corpus import TERMS, sentences, words

LIKED, DISLIKED = TERMS[:30], TERMS[30:60]
SERBIAN = {
    "srp_Cyrl": "ово је реченица коју смо написали да видимо како модел ради када чита наш језик",
    "srp_Latn": "ovo je rečenica koju smo napisali da vidimo kako model radi kada čita naš jezik",
}
LANGUAGES = SERBIAN | {
    "ast_Latn": "esti ye un testu escritu n'asturianu pa ver cómo trabaya'l modelu cola nuesa llingua",
    "en": "this is a sentence that we wrote to see how the model works when it reads our language",
}


def trained(path, lines, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".txt").write_text("".join(f"__label__{label} {text}\n" for label, text in lines), "utf-8")
    usual = {"dim": 8, "bucket": 5000, "epoch": 10, "lr": 0.5, "thread": 1, "verbose": 0}
    model = fasttext.train_supervised(str(path.with_suffix(".txt")), **usual | settings)
    model.save_model(str(path))
    return model


def text_with(seed, liked, disliked=0):
    listed, chance = words(seed), random.Random(seed)
    for at, word in enumerate(chance.choices(LIKED, k=liked) + chance.choices(DISLIKED, k=disliked)):
        listed[1 + 3 * at] = word
    return sentences(listed)


def scorer(path, labels=("good", "other"), seed=0):
    pairs = ((text_with(f"{seed}-{n}", 30), text_with(f"{seed}+{n}", 0, 30)) for n in range(100))
    return trained(path, [line for pair in pairs for line in zip(labels, pair, strict=True)])


def in_language(label, seed, count=80):
    return " ".join(random.Random(seed).choices(LANGUAGES[label].split(), k=count))


def identifier(path):
    return trained(
        path, [(label, in_language(label, n, 20)) for n in range(100) for label in LANGUAGES], minn=2, maxn=4
    )
