"""How well documents agree with their pages' labels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from statistics import mean

import lxml.html
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets.extractors.sift.layout import Layout
from training.pages import LabelledPage, block_keys, letters, word_f1, words

SCORES_THE_HEADLINE = "wcxb"  # the other sets' labels disagree on it, so there it counts only where it helps
MIN_LINE_WORDS = 8
LINE_END_CHARS = 30
MIN_BLOCK_LETTERS = 10  # a shorter one may stand in the document by chance

Scores = list[tuple[str, float]]

_markdown = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])


def rendered_text(markdown: str) -> str:
    html = _markdown.render(markdown).replace("<br>", " ")
    return lxml.html.document_fromstring(f"<body>{html}</body>").text_content()


def quality(
    pages: list[LabelledPage], documents: Sequence[str], is_markdown: bool = True
) -> dict[str, dict[str, float]]:
    return summed(pages, (scores_of(*pair, is_markdown) for pair in zip(pages, documents, strict=True)))


def summed(pages: list[LabelledPage], scores: Iterable[Scores]) -> dict[str, dict[str, float]]:
    """By collection, the mean of each measure. Snippets give one pooled F1."""
    values = defaultdict(lambda: defaultdict(list))
    for page, own in zip(pages, scores, strict=True):
        for name, score in own:
            values[page.collection][name].append(score)
    for measures in values.values():
        hits, errors = (sum(measures.pop(name, ())) for name in ("hits", "errors"))
        if hits or errors:
            measures.setdefault("all", [2 * hits / (2 * hits + errors)])
    return {name: {kind: mean(own) for kind, own in sorted(kinds.items())} for name, kinds in values.items()}


def scores_of(page: LabelledPage, document: str, is_markdown: bool = True) -> Scores:
    text = rendered_text(document) if is_markdown else document
    headline = text.partition("\n")[0] if is_markdown and document.startswith("# ") else ""
    by_label = _by_snippets(page, text) if page.reference is None else _by_reference(page, text, headline)
    return [*by_label, *(_by_blocks(page, text, headline) if page.blocks else ())]


def _by_snippets(page: LabelledPage, text: str) -> Iterator[tuple[str, float]]:
    flat = " ".join(text.split())
    yield "hits", (hits := sum(snippet in flat for snippet in page.wanted))
    yield "errors", len(page.wanted) - hits + sum(snippet in flat for snippet in page.unwanted)


def _by_reference(page: LabelledPage, text: str, headline: str) -> Iterator[tuple[str, float]]:
    f1 = word_f1(text, page.reference)
    if headline and page.collection != SCORES_THE_HEADLINE:
        f1 = max(f1, word_f1(text.removeprefix(headline), page.reference))
    yield from (("all", f1), (page.kind, f1))
    shown, kept = shown_letters(page), letters(text)

    def is_kept(line: str) -> bool:
        return line[:LINE_END_CHARS] in kept or line[-LINE_END_CHARS:] in kept

    if shows_title(page, shown):
        yield "opens", word_f1(headline, page.title) >= 0.8
    lines = [letters(line) for line in page.reference.splitlines() if len(words(line)) >= MIN_LINE_WORDS]
    marks = "".join("x" if is_kept(line) else " " for line in lines if line in shown)
    if len(marks) >= 3:
        yield "whole", not re.search("x +x", marks) and 2 * marks.count("x") >= len(marks)
    if page.collection.endswith("manuals"):  # whose snippets are all the paragraphs and blocks of code
        yield "complete", all(is_kept(letters(snippet)) for snippet in page.wanted)


def _by_blocks(page: LabelledPage, text: str, headline: str) -> Iterator[tuple[str, float]]:
    """F1 in which each block counts once, however short, as it does to a reader."""
    blocks, kept = _blocks_of(page), letters(text)
    wanted = {own for key, own in blocks.items() if key in page.blocks.kept and len(own) >= MIN_BLOCK_LETTERS}
    content = " ".join(wanted)
    strays = {own for own in blocks.values() if len(own) >= MIN_BLOCK_LETTERS and own in kept and own not in content}
    hits = sum(own in kept for own in wanted)
    yield "blocks", 2 * hits / (hits + len(strays) + len(wanted)) if wanted or strays else 1
    yield "headline", letters(headline) == blocks.get(page.blocks.headline, "")


@cache
def _blocks_of(labelled: LabelledPage) -> dict[str, str]:
    page = labelled.page()
    texts = [block[0] for block in Layout(page.tree(), page.declared).block_facts()]
    return dict(zip(block_keys(texts), map(letters, texts), strict=True))


@cache
def shown_letters(page: LabelledPage) -> str:
    document = LexborHTMLParser(page.page().html)
    document.strip_tags(["script", "style", "title"])
    return letters(document.text())


def shows_title(page: LabelledPage, shown: str) -> bool:
    return bool(page.title) and letters(page.title) in shown
