"""The day of first publication, from what a page declares or shows near its headline."""

import re
from collections.abc import Iterator
from datetime import date

from ccrawl_assets.extractors.html.node import NodeView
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
# How each month's name starts, in the languages of most of the web.
MONTH_STARTS = (
    "jan jän ene gen sty led oca янв січ ιαν tammi",
    "feb fév fev lut úno şub фев лют φεβ helmi",
    "mar mär mrz maa bře мар бер μαρ μάρ",
    "apr avr abr kwi dub nis апр кві απρ huhti",
    "may mai mag mei maj kvě мая май тра μαΐ μαϊ μάι touko",
    "jun juin giu cze června haz июн чер ιουν ιούν kesä",
    "jul juil lug lip července tem июл лип ιουλ ιούλ heinä",
    "aug aoû ago agu sie srp ağu авг сер αυγ αύγ elo",
    "sep set wrz zář eyl сен вер σεπ syys",
    "oct okt ott out paź říj eki окт жов οκτ loka",
    "nov lis kas ноя лис νοε νοέ marras",
    "dec déc dez dic des gru pro ara дек гру δεκ joulu",
)
MONTHS = {start: number for number, starts in enumerate(MONTH_STARTS, 1) for start in starts.split()}
YEAR = r"(?P<year>199\d|20\d\d)"
MONTH_NAME = r"(?P<name>[^\W\d_]{3,12})"
HAS_YEAR = re.compile(YEAR)
FORMS = [
    re.compile(form)
    for form in (
        rf"(?<!\d){YEAR}(?:[-/.年년] ?)(?P<month>\d\d?)(?:[-/.月월] ?)(?P<day>\d\d?)",
        rf"(?<![^\W\d]){MONTH_NAME}\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? ?{YEAR}",
        rf"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?{MONTH_NAME}[.,]*[ -](?:de )?{YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{YEAR}",
        rf"(?<![\d/])(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]{YEAR}",
        rf"^{YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    )
]
IN_ADDRESS = re.compile(rf"/{YEAR}[/-](?P<month>\d\d)[/-]?(?P<day>\d\d)(?:[/+_.-]|$)")
NOT_FIRST_PUBLICATION = re.compile(
    r"updat|modif|edit(?:ed)?\b|revi(?:s|ew)|aktualis|geändert|mis à jour|actualiz|aggiorn|atualiz|обновл|更新|"
    r"join|regist|since|seit|注册|©|copyright|expir|until|deadline",
    re.I,
)
STATED_IN_SCRIPT = re.compile(r'datePublished(?:"|&quot;)\s*:\s*(?:"|&quot;)([^"&]*)')
NEAR_BLOCKS = 25


def day_in(text: str) -> str | None:
    """The first day that a short text names. One that could be read in two ways, such as 3/4/2020, is none."""
    found = _first_day(text)
    return found and found[1]


def _first_day(text: str) -> tuple[int, str] | None:
    text = text[:200].strip()
    if not HAS_YEAR.search(text):
        return None
    days = []
    for form in FORMS:
        if (found := form.search(text)) and (day := _day_of(found.groupdict())):
            days.append((found.start(), day))
            if not found.start():
                break
    return min(days, default=None)


def _day_of(parts: dict[str, str]) -> str | None:
    if "name" in parts:
        name = parts["name"].lower()
        month = next((MONTHS[name[:length]] for length in range(8, 2, -1) if name[:length] in MONTHS), 0)
        day = int(parts["day"])
    elif "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        month = month if day > 12 or day == month else 0
    else:
        month, day = int(parts["month"]), int(parts["day"])
    try:
        return date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        return None


def published_on(page: Page, linked: LinkedData, selection: Selection) -> str | None:
    return next(filter(None, _candidates(page, linked, selection)), None)


def _candidates(page: Page, linked: LinkedData, selection: Selection) -> Iterator[str | None]:
    """From the surest source to the least sure."""
    named = page.declared.first
    yield day_in(linked.text("datePublished"))
    yield from (day_in(named[name]) for name in PUBLISHED_NAMES if name in named)
    yield day_in(linked.text("dateCreated"))
    marked = selection.dates()
    yield from (_shown_by(node) for _, node in marked if "datePublished" in node.get("itemprop"))
    yield from (_shown_by(node) for distance, node in marked if distance <= NEAR_BLOCKS)
    yield from map(_unless_labelled_otherwise, selection.lines_near_the_start())
    yield from (day_in(value) for name, value in named.items() if "publi" in name and SITES_OWN_NAME.search(name))
    yield from (day_in(named[name]) for name in VAGUE_NAMES if name in named)
    if found := IN_ADDRESS.search(page.url):
        yield _day_of(found.groupdict())
    yield from (_shown_by(node) for _, node in marked[:3])
    yield from map(_unless_labelled_otherwise, filter(SAYS_PUBLISHED.search, selection.lines_near_the_end()))
    # JSON-LD that does not parse, or is of a kind that we do not know.
    stated = {day[:10] for script in page.declared.linked_data for day in STATED_IN_SCRIPT.findall(script)}
    yield day_in(stated.pop()) if len(stated) == 1 else None


def _unless_labelled_otherwise(line: str) -> str | None:
    while found := _first_day(line):
        if not NOT_FIRST_PUBLICATION.search(line, max(found[0] - 30, 0), found[0]):
            return found[1]
        line = line[found[0] + 10 :]
    return None


def _shown_by(node: NodeView) -> str | None:
    text, names = node.plain_text(), f"{node.get('class')} {node.get('itemprop')}"
    if "ublish" not in names and NOT_FIRST_PUBLICATION.search(f"{names} {_label_of(node, text)}"):
        return None
    return (
        day_in(node.get("datetime") or node.get("content"))
        or _unless_labelled_otherwise(text)
        or day_in(node.get("title"))
    )


def _label_of(node: NodeView, text: str) -> str:
    """The few words before it, or at its own start."""
    around = node.parent.plain_text() if node.parent and node.parent.chars < 200 else text
    start = max(around.find(text), 0)
    return around[max(start - 20, 0) : start + 10]
