"""Copies of labelled pages, changed in ways that the web has and the benchmarks lack. They keep the labels."""

import codecs
import random
import re
from collections.abc import Callable, Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from training.pages import letters
from training.written import Wording

HEADING_TAG = re.compile(r"<(/?)h[1-6]\b", re.I)
SEMANTIC_TAG = re.compile(r"<(/?)(?:article|aside|footer|header|main|nav|section)\b", re.I)
NAMES = re.compile(r"""(?<=\sclass=")[^"]*|(?<=\sid=")[^"]*""")
SOCIAL_TITLE = re.compile(r"(og|twitter):(title|site_name)")
LEAST_PARAGRAPH_LETTERS = 40
BOXES = (
    "<div>{}</div>",
    '<div class="{name}">{}</div>',
    '<div class="{name}"><div class="{name}-inner">{}</div></div>',
    '<section class="box mt-4 border">{}</section>',
    "<aside>{}</aside>",
)
LINES = ("<p>{}</p>", "<p>{}</p>", "<p><em>{}</em></p>", "<p><strong>{}</strong></p>", "<div>{}</div>")
BOX_NAMES = {
    "content": "text block paragraph",
    "appeal": "cta support callout follow app",
    "wall": "paywall gate premium locked offer",
    "notice": "notice disclaimer note info hint",
    "consent": "consent privacy banner bar",
    "dialog": "modal popup layer lightbox terms",
    "pointer": "related more inline link",
    "label": "ad slot label",
    "motto": "tagline slogan description",
}
OUTSIDE_THE_TEXT = ("consent", "dialog", "motto")


class Copy:
    def __init__(self, html: str, kept: set[str], headline: str, chance: random.Random) -> None:
        """`kept` has the letters of each block of the content."""
        self._document, self._chance = LexborHTMLParser(html), chance
        self.paragraphs = [
            node
            for node in self._document.css("p")
            if len(own := letters(node.text())) >= LEAST_PARAGRAPH_LETTERS and own in kept
        ]
        links = (" ".join(node.text().split()) for node in self._document.css("a"))
        self._titles = [text for text in links if 25 < len(text) < 120 and letters(text) not in kept]
        self._kept, self._headline = kept, headline

    @property
    def html(self) -> str:
        return self._document.html

    def thin(self) -> None:
        """Leaves a few paragraphs of the text, so that menus and notices outweigh it."""
        places = self._chance.sample(range(len(self.paragraphs)), min(self._chance.randint(1, 5), len(self.paragraphs)))
        self.paragraphs = [self.paragraphs[place] for place in sorted(places)]
        others = self._kept - {self._headline}
        spared = {node.mem_id for paragraph in self.paragraphs for node in _with_ancestors(paragraph)}
        for node in self._document.css("p, li, h2, h3, h4, h5, pre, table, blockquote")[::-1]:
            if node.mem_id not in spared and letters(node.text()) in others:
                node.decompose()

    def prune(self) -> None:
        """Takes much of the site's frame away, since small sites have little."""
        spared = {node.mem_id for paragraph in self.paragraphs for node in _with_ancestors(paragraph)}
        share, wanted = self._chance.uniform(0.5, 1), [text for text in (*self._kept, self._headline) if len(text) > 3]
        for node in [node for node in self._document.css("body, body *") if node.mem_id in spared][::-1]:
            for child in [child for child in node.iter() if child.mem_id not in spared and node.tag != "p"]:
                own = letters(child.text())
                if self._chance.random() < share and not any(text in own for text in wanted):
                    child.decompose()

    def insert(self, wording: Wording) -> None:
        """Content is inserted too, so that only its words can tell clutter in a paragraph's place."""
        chance, markup = self._chance, self._markup(wording)
        if wording.kind in OUTSIDE_THE_TEXT or (wording.kind == "notice" and chance.random() < 0.3):
            place = self.paragraphs[0]
            for _ in range(chance.choice((1, 2, 3, 20, 20))):
                place = place.parent if place.parent.tag not in ("body", "html") else place
            is_before = wording.kind == "motto" or chance.random() < 0.5
        else:
            is_inside = chance.random() < (0.8 if wording.kind in ("pointer", "label") else 0.25)
            place, is_before = chance.choice(self.paragraphs) if is_inside else self.paragraphs[-1], False
        for node in markup if is_before else markup[::-1]:
            (place.insert_before if is_before else place.insert_after)(node)

    def _markup(self, wording: Wording) -> list[LexborNode]:
        chance, lines = self._chance, []
        line_markup, own_class = chance.choice(LINES), self.paragraphs[-1].attributes.get("class")
        if wording.kind in ("notice", "dialog", "motto") and chance.random() < 0.25:
            line_markup = "<p><small>{}</small></p>"
        elif own_class and chance.random() < 0.5:
            line_markup = f'<p class="{escape(own_class).replace("{", "").replace("}", "")}">{{}}</p>'
        for line in escape(wording.text).split("\n"):
            line = re.sub(r"\[\*]", lambda _: f"[{escape(self._other_title())}]", line)
            line = re.sub(r"\{(.*?)}", r"<button>\1</button>", re.sub(r"\[(.*?)]", r'<a href="/a/b">\1</a>', line))
            lines.append(f"<h3>{line[2:]}</h3>" if line.startswith("# ") else line_markup.format(line))
        html = "".join(lines)
        if wording.kind == "appeal" and "newsletter" in html.lower() and chance.random() < 0.5:
            return _nodes(f"<div>{html}<form><input type=email><input type=submit></form></div>")
        if (
            len(lines) > 2
            or wording.kind in OUTSIDE_THE_TEXT
            or chance.random() < (0.35 if wording.is_content else 0.5)
        ):
            meaningless = "".join(chance.choices("bcdfgjklmpqrstvwxz", k=6))
            name = chance.choice(BOX_NAMES[wording.kind].split()) if chance.random() < 0.4 else meaningless
            html = chance.choice(BOXES).format(html, name=name)
        return _nodes(html)

    def _other_title(self) -> str:
        """A link's text, or failing that some words of the page in another order."""
        if self._titles:
            return self._chance.choice(self._titles)
        text = self._chance.choice(self.paragraphs).text()[:400]
        return " ".join(self._chance.choices(text.split(), k=8))[:70]

    def behead(self) -> None:
        """Not every page shows a headline."""
        for node in self._document.css("h1, h2, h3, title")[::-1]:
            if letters(node.text()) == self._headline or (node.tag == "title" and self._chance.random() < 0.5):
                node.decompose()

    def misname(self, site: str) -> None:
        """Gives the main heading to the site's name or a phone number, as many small sites do."""
        chance, tag = self._chance, self._chance.choice(("h2", "h2", "h3", "div"))
        self._document = LexborHTMLParser(re.sub(r"<(/?)h1\b", rf"<\1{tag}", self.html, flags=re.I))
        phone = " ".join(f"{chance.randrange(1000):02}" for _ in range(4))
        name = escape(chance.choice((site, site, site, phone)))
        heading = LexborHTMLParser(f"<h1><a href=/>{name}</a></h1>" if chance.random() < 0.3 else f"<h1>{name}</h1>")
        place = self._document.css_first("header > *, #header > *") or self._document.body.first_child
        place.insert_before(heading.css_first("h1"))


def _nodes(html: str) -> list[LexborNode]:
    return list(LexborHTMLParser(html).body.iter())


def _with_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while node:
        yield node
        node = node.parent


def as_older_sites_write(html: str, chance: Callable[[], float]) -> str:
    """No semantic tags, and often no headings, or class names in another language."""
    html = SOCIAL_TITLE.sub("", SEMANTIC_TAG.sub(r"<\1div", html))
    if chance() < 0.5:
        html = HEADING_TAG.sub(r"<\1div", html)
    return NAMES.sub(lambda found: codecs.encode(found[0], "rot13"), html) if chance() < 0.6 else html
