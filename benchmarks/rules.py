"""What each of sift's rules is worth: how the scores on held-out hosts change when it is left out."""

import argparse
from functools import cache
from pathlib import Path

from ccrawl_assets.extractors.sift import markdown_of, sifted
from ccrawl_assets.extractors.sift.rules import RULES as IN_ORDER
from training.pages import FOLDS, read_pages
from training.quality import scores_of, summed
from training.validate import models_without

RULES = [name for name in IN_ORDER if name != "apply_threshold"]
MEASURES = ("all", "whole", "blocks", "complete")
LEAST_CHANGE = 0.001


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="labelled pages in WCXB's layout")
    pages = read_pages(parser.parse_args().folders)
    models, choices = models_without(range(FOLDS), pages), [(), *((rule,) for rule in RULES)]
    documents, scores = [], []
    for labelled in pages:
        page, model, scored = labelled.page(), models[labelled.fold(FOLDS)], cache(scores_of)
        own = [markdown_of(page, sifted(page, model, without)) or "" for without in choices]
        documents.append([document != own[0] for document in own])
        scores.append([scored(labelled, document) for document in own])
    whole, *others = (summed(pages, column) for column in zip(*scores, strict=True))
    for collection, measures in whole.items():
        print(collection, *(f"{name}={score:.3f}" for name, score in measures.items()))
    for number, (rule, without) in enumerate(zip(RULES, others, strict=True), 1):
        gains = {
            f"{collection} {name}": score - without[collection][name]
            for collection, measures in whole.items()
            for name, score in measures.items()
            if name in MEASURES
        }
        shown = ", ".join(f"{name} {gain:+.3f}" for name, gain in gains.items() if abs(gain) >= LEAST_CHANGE)
        print(f"{rule} changes {sum(changed[number] for changed in documents)} documents: {shown}")


if __name__ == "__main__":
    main()
