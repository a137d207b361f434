"""The day of first publication, from what a page declares or shows near its headline."""

import re
from collections.abc import Iterator

from ccrawl_assets.extractors.html.node import NodeView
from ccrawl_assets.extractors.metadata.days import YEAR, day_in, day_of, first_day
from ccrawl_assets.extractors.metadata.linked_data import LinkedData
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift.selection import Selection

PUBLISHED_NAMES = (
    "article:published_time", "datepublished", "og:published_time", "og:article:published_time", "article:published",
    "citation_publication_date", "citation_date", "parsely-pub-date", "sailthru.date", "pubdate", "publishdate",
    "publish-date", "publish_date", "published_time", "published-date", "publication_date", "article.published",
    "dc.date.issued", "dcterms.issued", "dcterms.created", "datecreated", "bytedance:published_time", "published",
)  # fmt: skip
SITES_OWN_NAME = re.compile(r"publi(?:shed|sh|cation)[-_.:]?(?:date|time|at$|on$)|date[-_.:]?published")
SAYS_PUBLISHED = re.compile(
    r"\b(?:posted|published|veröffentlicht|publié|publicado|pubblicato)\b|опубликовано|发布|發布", re.I
)
VAGUE_NAMES = ("dc.date", "dcterms.date", "ms.date", "date")
IN_ADDRESS = re.compile(rf"/{YEAR}[/-](?P<month>\d\d)[/-]?(?P<day>\d\d)(?:[/+_.-]|$)")
NOT_FIRST_PUBLICATION = re.compile(
    r"updat|modif|edit(?:ed)?\b|revi(?:s|ew)|aktualis|geändert|mis à jour|actualiz|aggiorn|atualiz|обновл|更新|"
    r"join|regist|since|seit|注册|©|copyright|expir|until|deadline",
    re.I,
)
STATED_IN_SCRIPT = re.compile(r'datePublished(?:"|&quot;)\s*:\s*(?:"|&quot;)([^"&]*)')
HAS_DIGITS = re.compile(r"\d{4}")
NEAR_BLOCKS = 25
SENTENCE_WORDS = 6


def published_on(page: Page, linked: LinkedData, selection: Selection) -> str | None:
    return next(filter(None, _candidates(page, linked, selection)), None)


def _candidates(page: Page, linked: LinkedData, selection: Selection) -> Iterator[str | None]:
    """From the surest source to the least sure."""
    named, language = page.declared.first, page.declared.language
    yield day_in(linked.text("datePublished"))
    yield from (day_in(named[name]) for name in PUBLISHED_NAMES if name in named)
    yield day_in(linked.text("dateCreated"))
    marked = selection.dates()
    yield from (_shown_by(node, language) for _, node in marked if "datePublished" in node.get("itemprop"))
    yield from (_shown_by(node, language) for distance, node in marked if distance <= NEAR_BLOCKS)
    yield from (
        _unless_labelled_otherwise(line, language) for line in filter(_is_date_line, selection.lines_near_the_start())
    )
    yield from (day_in(value) for name, value in named.items() if "publi" in name and SITES_OWN_NAME.search(name))
    yield from (day_in(named[name]) for name in VAGUE_NAMES if name in named)
    if found := IN_ADDRESS.search(page.url):
        yield day_of(found.groupdict())
    yield from (_shown_by(node, language) for _, node in marked[:3])
    yield from (
        _unless_labelled_otherwise(line, language)
        for line in filter(SAYS_PUBLISHED.search, selection.lines_near_the_end())
    )
    # JSON-LD that does not parse, or is of a kind that we do not know.
    stated = {day[:10] for script in page.declared.linked_data for day in STATED_IN_SCRIPT.findall(script)}
    yield day_in(stated.pop()) if len(stated) == 1 else None


def _is_date_line(line: str) -> bool:
    """And not a sentence of the text, whose day is that of an event."""
    if not HAS_DIGITS.search(line):
        return False
    words = line.split()
    small_words = sum(word.isalpha() and word.islower() and len(word) > 2 for word in words)
    is_sentence = (
        small_words >= SENTENCE_WORDS or (line.endswith((".", "!", "?")) and small_words >= 2) or line.endswith("。")
    )
    return not is_sentence or bool(SAYS_PUBLISHED.search(line))


def _unless_labelled_otherwise(line: str, language: str) -> str | None:
    while found := first_day(line, language):
        if not NOT_FIRST_PUBLICATION.search(line, max(found[0] - 30, 0), found[0]):
            return found[1]
        line = line[found[0] + 10 :]
    return None


def _shown_by(node: NodeView, language: str) -> str | None:
    text, names = node.plain_text(), f"{node.get('class')} {node.get('itemprop')}"
    if "ublish" not in names and NOT_FIRST_PUBLICATION.search(f"{names} {_label_of(node, text)}"):
        return None
    return (
        day_in(node.get("datetime") or node.get("content"))
        or _unless_labelled_otherwise(text, language)
        or day_in(node.get("title"))
    )


def _label_of(node: NodeView, text: str) -> str:
    """The few words before it, or at its own start."""
    around = node.parent.plain_text() if node.parent and node.parent.chars < 200 else text
    start = max(around.find(text), 0)
    return around[max(start - 20, 0) : start + 10]
