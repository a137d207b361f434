"""How well documents agree with their pages' labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean

import lxml.html
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from training.pages import LabelledPage, word_f1, words

SCORES_THE_HEADLINE = "wcxb"  # the other sets' labels disagree on it, so there it counts only where it helps
MIN_LINE_WORDS = 8
LINE_END_CHARS = 30

_markdown = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])


def rendered_text(markdown: str) -> str:
    html = _markdown.render(markdown).replace("<br>", " ")
    return lxml.html.document_fromstring(f"<body>{html}</body>").text_content()


def quality(
    pages: list[LabelledPage], documents: Sequence[str], is_markdown: bool = True
) -> dict[str, dict[str, float]]:
    """By collection: mean word F1 for all pages and each type, `opens` and `whole`. Snippets give one pooled F1."""
    scores = defaultdict(lambda: defaultdict(list))
    snippets = defaultdict(Counter)
    for page, document in zip(pages, documents, strict=True):
        text = rendered_text(document) if is_markdown else document
        if page.reference is None:
            flat = " ".join(text.split())
            snippets[page.collection].update("hit" if snippet in flat else "error" for snippet in page.wanted)
            snippets[page.collection].update("error" for snippet in page.unwanted if snippet in flat)
            continue
        for name, score in _scores(page, text, is_markdown and document.startswith("# ")):
            scores[page.collection][name].append(score)
    means = {name: {kind: mean(values) for kind, values in sorted(kinds.items())} for name, kinds in scores.items()}
    pooled = {name: {"all": 2 * n["hit"] / (2 * n["hit"] + n["error"])} for name, n in snippets.items() if n}
    return pooled | means


def _scores(page: LabelledPage, text: str, has_headline: bool) -> Iterator[tuple[str, float]]:
    first_line, _, rest = text.partition("\n")
    f1 = word_f1(text, page.reference)
    if has_headline and page.collection != SCORES_THE_HEADLINE:
        f1 = max(f1, word_f1(rest, page.reference))
    yield from (("all", f1), (page.kind, f1))
    shown = shown_letters(page)
    if shows_title(page, shown):
        yield "opens", has_headline and word_f1(first_line, page.title) >= 0.8
    lines = [_letters(line) for line in page.reference.splitlines() if len(words(line)) >= MIN_LINE_WORDS]
    kept, lines = _letters(text), [line for line in lines if line in shown]
    marks = "".join("x" if line[:LINE_END_CHARS] in kept or line[-LINE_END_CHARS:] in kept else " " for line in lines)
    if len(marks) >= 3:
        yield "whole", not re.search("x +x", marks) and 2 * marks.count("x") >= len(marks)


def shown_letters(page: LabelledPage) -> str:
    document = LexborHTMLParser(page.page().html)
    document.strip_tags(["script", "style", "title"])
    return _letters(document.text())


def shows_title(page: LabelledPage, shown: str) -> bool:
    return bool(page.title) and _letters(page.title) in shown


def _letters(text: str) -> str:
    return "".join(words(text))
