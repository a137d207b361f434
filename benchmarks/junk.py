"""What a default refine's quality step keeps, beside FineWeb's four filters. No text is judged by a model that saw it.

python -m benchmarks.junk DATA
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ccrawl_assets.document import Document
from ccrawl_assets.steps.quality.judge import Judge, language_of
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.text.markup import without_markup
from ccrawl_assets.text.scans import SCANS
from training.junk.kinds import KINDS, Material
from training.junk.texts import ADULT, FOLDS, GOOD, UNSURE, pages, read_texts
from training.pages import words

FEWEST_WORDS = 150  # of an article
MADE_OF_A_KIND = 100


def reason(judge, document):
    """Empty for a document that is kept."""
    language, is_sure = language_of(document)
    verdict = judge.verdict(judge.in_order(judge.measures(document, language, is_sure)), language)
    SCANS.release()
    return verdict.reason if verdict and verdict.removes else ""


def is_article(text):
    """Or documentation. trafilatura's set, whose kind is `mixed`, is nearly all articles."""
    page = text.page
    if not (page and text.source != "crawl" and text.document.markdown):
        return False
    reference = text.document.markdown if page.reference is None else page.reference
    return page.kind in ("article", "documentation", "mixed") and len(words(reference)) >= FEWEST_WORDS


def made_junk(texts, count=MADE_OF_A_KIND):
    """From the words of these texts."""
    usable = [(text, m) for text in texts if (m := Material(text.document.markdown, text.name)).is_enough]
    for name, make in KINDS.items():
        for text, material in (usable[number * 7919 % len(usable)] for number in range(count)):
            yield replace(text, source="made", label=name, document=Document("", make(material)), page=None)


def fineweb_filters():
    from datatrove.pipeline import filters

    repeats, quality = filters.GopherRepetitionFilter(), filters.GopherQualityFilter()
    return [repeats, quality, filters.C4QualityFilter(filter_no_terminal_punct=False), filters.FineWebQualityFilter()]


def fineweb_keeps(filters, text):
    from datatrove.data import Document as Plain

    plain = without_markup(text.document.markdown, False, False).replace("\n\n", "\n")
    documents = iter([Plain(plain, text.name)] * bool(plain.strip()))
    for step in filters:
        documents = step.run(documents)
    return any(documents)


def groups_of(text):
    label = text.label if text.label in (GOOD, UNSURE, ADULT, "unnatural") else "junk"
    language = text.document.columns.get("language")
    if text.source == "made":
        return ["made: all kinds", f"made: {text.label}"]
    own = [f"{text.source}: {label}"] * (text.source != "daniel")
    articles = ["articles: all", f"articles: {language}"] * is_article(text)
    # How far a model that reads each excerpt agrees with people, which bounds what can be learned from their labels.
    own += [
        f"people: {label}, and a model says {'junk' if text.second_label not in (GOOD, UNSURE) else 'otherwise'}"
    ] * (text.source == "people")
    return [
        *own,
        *articles,
        *[f"language: {text.document.columns.get('language_and_script')}"] * (text.source == "languages"),
    ]


def main(data):
    from training.junk.fit import Trainer, examples_of

    texts, filters = read_texts(data), fineweb_filters()
    trainer = Trainer(examples_of(texts))
    judges = [Judge(Rules.read(), trainer.fit(without=fold)) for fold in range(FOLDS)]
    texts += pages("daniel", [data / "eval-only/daniel"], {})
    kept, english = defaultdict(list), defaultdict(list)
    for text in (*texts, *made_junk(filter(is_article, texts))):
        is_kept, is_english = (
            not reason(judges[text.fold], text.document),
            text.document.columns.get("language") == "eng",
        )
        theirs = is_english and fineweb_keeps(filters, text)
        for group in groups_of(text):
            kept[group].append(is_kept)
            english[group] += [(is_kept, theirs)] * is_english
    print("| Texts | Count | Kept | English | Kept | FineWeb keeps |\n|---|--:|--:|--:|--:|--:|")
    for group, own in sorted(kept.items()):
        both = " | ".join(str(sum(pair[side] for pair in english[group])) for side in range(2))
        print(f"| {group} | {len(own)} | {sum(own)} ({sum(own) / len(own):.1%}) | {len(english[group])} | {both} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders `pages`, `unselected` and `eval-only`")
    main(parser.parse_args().data)
