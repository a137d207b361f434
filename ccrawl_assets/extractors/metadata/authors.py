"""The names of a page's authors, from what it declares or from its byline."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ccrawl_assets.extractors.html.node import NodeView
from ccrawl_assets.extractors.html.tags import Kind
from ccrawl_assets.extractors.metadata.linked_data import LinkedData
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift.selection import Selection
from ccrawl_assets.support.urls import host_of

AUTHOR_NAMES = (
    "author", "article:author", "og:article:author", "parsely-author", "sailthru.author", "byl", "dc.creator",
    "dcterms.creator", "citation_author", "authors",
)  # fmt: skip
LEAD_IN = (
    r"(?:(?:written|posted|published|reported|story|words|text|articles?|(?:more|all) (?:posts|articles)|"
    r"geschrieben|écrit|escrito|publicado) )?(?:by|von|par|por|door|di|av|af|oleh)\b ?:?|"
    r"(?:about the |meet the )?(?:authors?|autor(?:in|a|e)?|auteur|автор)\b ?:?|"
    r"(?:本文)?(?:作者|记者|撰文|執筆者?|著者)[ ：:]*|文 ?[/|：]"
)
STARTS_BYLINE = re.compile(rf"\W*(?:{LEAD_IN}) ?", re.I)
HOLDS_BYLINE = re.compile(
    r"(?:^|[|·•—–] ?|\d,? )(?:(?:[Ww]ritten|[Pp]osted|[Pp]ublished|[Ss]tory|[Ww]ords) )?"
    r"(?:[Bb]y|BY|Von|Par|Por|Door|Author:|Autor(?:in)?:|Автор:)(?: |: ?)(?=[^\W\d_a-z])|作者[：:] ?"
)
BEFORE_NAMES = re.compile(
    r"(?:written |authored )?(?:by|von|par|por):? |(?:text[eo]?|текст|auth?or)\b[^:]{0,15}: ", re.I
)
AFTER_NAMES = re.compile(
    r"\s*(?:[|·•—–(/\[]| [-»] |\b(?:on|in|am|at|le|updated|published|posted|last|reviewed|edited|follow|view)\b|"
    r"来源|编辑|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\s\d|\d{4}).*",
    re.I,
)
BETWEEN_NAMES = re.compile(r"\s*(?:[;、&]|,? \b(?:and|und|et)\b )\s*")
NO_NAME = re.compile(
    r"https?|www\.|^\.*/|\.(?:html?|txt|php)\b|[@{}<>%=:：!！]|facebook|twitter|linkedin|instagram|"
    r"^\W*(?:image|photo)|^(?:by|admin\w*|unknown|anonymous|null|none|n/a|user|guest|staff|editor|authors?|name|profile|"
    r"home|about.*|contact.*|(?:log|sign) ?(?:in|up|out)|register|my .*|more .*|all .*|see .*|read .*)$",
    re.I,
)
AUTHOR_MARK = re.compile(r"aut(?:h?or|eur)|byline|writer|contributor|creator", re.I)
AUTHORS_PAGE = re.compile(rf"(?:{AUTHOR_MARK.pattern})(?:e?s|en|in)?[/=_-]\w", re.I)
MAX_NAME_WORDS = 7
NEAR_BLOCKS = 20


def author_of(page: Page, linked: LinkedData, selection: Selection) -> str:
    return next(filter(None, _candidates(page, linked, selection)), "")


def _candidates(page: Page, linked: LinkedData, selection: Selection) -> Iterator[str]:
    """From the surest source to the least sure. A site often declares itself as the author, and shows a person."""
    declared = [_joined(linked.authors())]
    for name in filter(page.declared.first.get, AUTHOR_NAMES):
        values = [value for key, value in page.declared.named if key == name]
        declared.append(_joined(map(_given_name_first, values) if name == "citation_author" else values))
    site = _letters(f"{page.declared.site_name} {host_of(page.url)}")
    yield from (names for names in declared if _letters(names) not in site and len(names) > 3)
    yield from selection.speakers[:1]
    people = _innermost([(distance, node) for distance, node in selection.people() if _is_marked_as_author(node)])
    yield from _shown(node for distance, node in people if distance <= NEAR_BLOCKS)
    lines = list(selection.lines_near_the_start())
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if found := HOLDS_BYLINE.search(f"{line} {following}" if len(line) < 14 else line):
            yield _if_like_a_name(_byline(found.string[found.end() :]))
    yield from _shown(node for _, node in people[:4])
    yield from declared


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _given_name_first(name: str) -> str:
    return " ".join(name.split(",", 1)[::-1])


def _is_marked_as_author(node: NodeView) -> bool:
    """A link to a profile may as well lead to a social network or a login."""
    # A generator makes a section's id, and the links to it, of its heading, such as "Authoring plug-ins".
    own_id, address = node.get("id"), node.get("href").partition("#")[0]
    is_slug = own_id and _letters(node.plain_text()).startswith(_letters(own_id))
    names = f"{node.get('class')} {'' if is_slug else own_id} {node.get('itemprop')}"
    return "comment" not in names and bool(AUTHOR_MARK.search(names) or AUTHORS_PAGE.search(address))


def _innermost(people: list[tuple[int, NodeView]]) -> list[tuple[int, NodeView]]:
    """An element around a link or a marked name also holds a date or a job title."""
    outer: list[NodeView | None] = []
    for _, node in people:
        around = node.parent if node.chars > 3 else None
        for _ in range(4):
            outer.append(around)
            around = around and around.parent
    return [person for person in people if person[1] not in outer]


def _shown(nodes: Iterable[NodeView]) -> Iterator[str]:
    """Names that stand side by side in the same markup are one byline."""
    for _, same in groupby(nodes, lambda node: (node.tag, node.get("class"))):
        yield _joined(_if_like_a_name(_byline(text)) for node in same for text in _parts(node))


def _parts(node: NodeView) -> list[str]:
    """Only a style sheet may part the names of several authors."""
    inner = node
    while len(children := [child for child in inner.children if child.chars]) == 1:
        inner = children[0]
    if len(children) > 1 and all(child.kind != Kind.TEXT for child in children):
        parts = [child.plain_text() for child in children]
        if len({(child.tag, child.get("class")) for child in children}) == 1 and all(" " in part for part in parts):
            return parts
    return [node.plain_text()]


def _if_like_a_name(text: str) -> str:
    """Unlike a phrase, it is one word, or has few that start with a small letter."""
    words = text.split()
    return _joined([text]) if len(words) == 1 or 2 * sum(word.islower() for word in words) < len(words) else ""


def _byline(text: str) -> str:
    """Without what stands before and after the names."""
    lead_in = STARTS_BYLINE.match(text)
    return AFTER_NAMES.sub("", text[lead_in.end() if lead_in else 0 :])


def _joined(given: Iterable[str]) -> str:
    names = []
    for text in given:
        text = " ".join(text[:500].split())
        lead_in = BEFORE_NAMES.match(text)
        for name in BETWEEN_NAMES.split(text[lead_in.end() if lead_in else 0 :]):
            name = name.strip(" ,:|-")
            if len(name) > 1 and len(name.split()) <= MAX_NAME_WORDS + 2 * name.count(",") and not NO_NAME.search(name):
                names.append(name)
    return ", ".join(dict.fromkeys(name for name in names if any(map(str.isalpha, name))))
