"""Tells a page's own content from the site's menus."""

import re
from functools import cached_property
from itertools import groupby, islice, pairwise

from ccrawl_assets.extractors import sift
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.fields.learn.sample import Sample, SamplePage, TextNode
from ccrawl_assets.support.errors import PageRefused
from ccrawl_assets.text.markup import without_markup

FURNITURE = ("select", "button", "nav", "footer", "title", "textarea")
LEAST_MENU_LINKS = 5
WORD = re.compile(r"[^\W_]+")


def is_link(text: TextNode) -> bool:
    return text.parent.tag == "a" or any(outer.tag == "a" for outer in islice(text.parent.iterancestors(), 2))


def _style(text: TextNode) -> list[str | None]:
    return [text.parent.get("class"), *(outer.tag for outer in islice(text.parent.iterancestors(), 2))]


class Regions:
    def __init__(self, sample: Sample, page: SamplePage) -> None:
        self._sample, self._page = sample, page
        self._furniture = {inner for element in page.root.iter(*FURNITURE) for inner in element.iter()}

    @cached_property
    def _link_lists(self) -> set[TextNode]:
        """Runs of like links that nearly every page has. Sift takes some of those for content."""
        wordy = (text for text in self._page.texts if WORD.search(text.text))
        runs = groupby(wordy, lambda text: self._sample.constancy(text.text) > 0.8 and is_link(text) and _style(text))
        lists = (list(run) for style, run in runs if style)
        return {text for run in lists if len(run) >= LEAST_MENU_LINKS for text in run}

    @cached_property
    def _word_pairs(self) -> set[tuple[str, str]]:
        try:
            content = without_markup(sift.extract(Page(self._page.html)) or "", links=False, images=False)
        except PageRefused:
            content = ""
        return set(pairwise(WORD.findall(content)))

    def is_menu(self, text: TextNode) -> bool:
        return text.parent in self._furniture or text in self._link_lists

    def is_content(self, text: TextNode) -> bool:
        """Whether sift keeps it. A neighbour's word tells apart the places that have the same text."""
        texts, at = self._page.texts, text.position
        before = WORD.findall(" ".join(other.text[-40:] for other in texts[max(0, at - 2) : at]))[-1:]
        after = WORD.findall(" ".join(other.text[:40] for other in texts[at + 1 : at + 3]))[:1]
        own = WORD.findall(text.text)
        return bool(own) and any(
            {*pairwise(words)} <= self._word_pairs for words in ([*before, *own], [*own, *after]) if words[1:]
        )

    def standing(self, text: TextNode) -> float:
        """Sift also drops many tables of facts, so what it leaves out loses only a little."""
        return 0.3 if self.is_menu(text) else 1.0 if self.is_content(text) else 0.88
