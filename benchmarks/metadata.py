"""How often the headline, date and author agree with the labels: ours on held-out hosts, and trafilatura's."""

import argparse
from collections import defaultdict
from datetime import date
from pathlib import Path

from trafilatura import extract_metadata

from ccrawl_assets.extractors.metadata import metadata_of
from ccrawl_assets.extractors.sift import markdown_of
from training.pages import read_pages, word_f1
from training.quality import shown_letters, shows_title
from training.validate import held_out

LEAST_F1 = {"headline": 0.8, "author": 0.6}


def agrees(column: str, found: str, label: str) -> bool:
    if column == "published":
        return abs((date.fromisoformat(found) - date.fromisoformat(label)).days) <= 1  # for time zones
    return word_f1(found, label) >= LEAST_F1[column]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="labelled pages in WCXB's layout")
    pages = read_pages(parser.parse_args().folders)
    results = defaultdict(list)
    for labelled, (page, main_content) in zip(pages, held_out(pages), strict=True):
        labels = {
            "headline": shows_title(labelled, shown_letters(labelled)) and labelled.title,
            "published": labelled.published[:10] if len(labelled.published) >= 10 else "",
            "author": labelled.author,
        }
        ours, theirs = metadata_of(page, main_content.selection), extract_metadata(page.html, default_url=page.url)
        values = {
            "sift": ours[:3] if markdown_of(page, main_content) else (None,) * 3,
            "trafilatura": (theirs.title, theirs.date, theirs.author),
        }
        for tool, found in values.items():
            for (column, label), value in zip(labels.items(), found, strict=True):
                if label:
                    results[labelled.collection, column, tool].append(agrees(column, value, label) if value else None)
    for key, marks in sorted(results.items()):
        right, given = marks.count(True), len(marks) - marks.count(None)
        print(*key, f"{right / len(marks):.3f} of {len(marks)} labels, {right / max(given, 1):.3f} of its values")


if __name__ == "__main__":
    main()
