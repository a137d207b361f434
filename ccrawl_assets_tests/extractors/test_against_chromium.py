"""`raw` must find the words that a browser shows, however broken the markup."""

import random
import re

import pytest
from playwright.sync_api import sync_playwright

from ccrawl_assets_tests.chromium import launch, needs_chromium
from ccrawl_assets_tests.extractors.reading import raw, rendered

pytestmark = [pytest.mark.slow, needs_chromium]

PAGES = 1500
# Left out is where we differ on purpose: we show closed <details> and formulas, and drop a button inside code.
UNSTYLED = ["html", "body", "head", "script", "style", "title", "template", "noembed", "noscript", "iframe"]
TAGS = UNSTYLED + re.findall(
    r"\S+",
    "div p span b i a font em nobr center h1 h2 ul ol li dl dt dd blockquote pre code table tbody tr td th caption "
    "form label section map xmp br hr img my-tag svg>title svg>style svg>g",
)
ATTRIBUTES = [
    " hidden", " class=a", " href=/x", " title='>'", " style=display:none", " style='DISPLAY : NONE !important'",
    " style='display:none;display:block'", " style='/* display:none */'", " style=visibility:hidden",
    " style=visibility:visible", " hidden style=display:inline", " style='content:\";display:none\"'", ' title="',
]  # fmt: skip
DEBRIS = ["<!--", "-->", "--!>", "<!-- -\r>", "<?", "<!", "</", "<", ">", "\n", "&amp;", "<![CDATA[", "]]>", "\x00"]
WORD = re.compile(r"w\d+z")
# The frame may run scripts, as a reader's browser does, but no script here is valid.
INNER_TEXT = """pages => pages.map(html => {
    const frame = document.body.appendChild(document.createElement('iframe')), page = frame.contentDocument;
    page.open(); page.write(html); page.close();
    const shown = element => getComputedStyle(element).display != 'none';
    page.querySelectorAll('svg').forEach(drawing => drawing.remove());
    const text = shown(page.documentElement) && shown(page.body) ? page.body.innerText : '';
    frame.remove();
    return text;
})"""


def broken_page(chance):
    pieces, names = [chance.choice(["<!doctype html>", ""])], []
    for number in range(chance.randrange(5, 40)):
        roll = chance.random()
        if roll < 0.4:
            name = chance.choice(TAGS)
            attributes = (
                chance.choice(ATTRIBUTES) if chance.random() < 0.3 and name.split(">")[-1] not in UNSTYLED else ""
            )
            pieces.append(f"<{name.replace('>', '><')}{attributes}>")
            names.append(name.partition(">")[0])
        elif roll < 0.6 and names:
            pieces.append(f"</{names.pop(chance.choice([-1, -1, 0]))}>")
        elif roll < 0.65:
            pieces.append(chance.choice(DEBRIS))
        else:
            pieces.append(f" w{number}z ")
    return "".join(pieces)


def test_raw_has_the_words_of_chromiums_inner_text():
    chance = random.Random(1)
    pages = [broken_page(chance) for _ in range(PAGES)]
    with sync_playwright() as playwright:
        shown = launch(playwright).new_page().evaluate(INNER_TEXT, pages)
    found = [WORD.findall(rendered(raw(page, links=False)).text_content()) for page in pages]
    assert sum(map(len, found)) > 2 * PAGES
    differing = [page for page, ours, text in zip(pages, found, shown, strict=True) if ours != WORD.findall(text)]
    assert sorted(differing, key=len)[:3] == []
