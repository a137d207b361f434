"""Seeded property tests of the renderer, and fuzzing of the compiled code."""

import html

from hypothesis import example, given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.html.slim import slim
from ccrawl_assets.extractors.html.tree import parse
from ccrawl_assets.stages._simhash import simhash
from ccrawl_assets.stages.language import identify
from ccrawl_assets_tests.extractors.reading import GFM, raw, visible_words

PIECES = [
    *"*_`~[]()<>!#-+=|&;:.\"'/",
    "\\*",
    "\\",
    " ",
    " ",
    " ",
    "a",
    "word",
    "1",
    "12.",
    "文",
    "「",
    "。",
    "€",
    "amp;",
    "---",
    "```",
    "<b>",
    "a@b.c",
]
INLINE = ["b", "i", "em", "strong", "del", "span", "code", "sup", "sub", "a href='/x'", "a href='/y(z'"]
BLOCKS = ["p", "div", "section", "blockquote", "h2", "li", "dt", "dd"]

# A backslash before a bracket starts TeX, which is rewritten on purpose.
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: html.escape("".join(pieces)))


def element(names, content):
    return st.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name.split()[0]}>",
        st.sampled_from(names),
        st.lists(content, max_size=4),
    )


inlines = st.recursive(texts | st.sampled_from(["<br>", "\n  "]), lambda inner: element(INLINE, inner), max_leaves=8)
blocks = st.recursive(
    inlines | element(["pre"], texts) | st.just("<hr>"),
    lambda inner: (
        element(BLOCKS, inner)
        | element(["ul", "ol", "ol start=5"], element(["li"], inner))
        | element(["table"], element(["tr"], element(["td", "th", "td colspan=2", "td rowspan=2"], inner)))
    ),
    max_leaves=12,
)


@example("d<del><b>.</b></del> <i><strong>:</strong></i>a")
@example(":<sup><em></em> :</sup>")
@given(st.lists(blocks, max_size=5).map("".join))
def test_rendering_the_markdown_gives_the_visible_words_in_order(page):
    text, markdown = "".join(visible_words(page)), raw(page)
    # Code of several lines is set apart as a block, and an exponent in code gets a caret.
    is_respelled = LexborHTMLParser(page).css_first("code br, code sup, code sub")
    if not ("\\(" in text or "\\[" in text or is_respelled):
        assert visible_words(GFM.render(markdown.replace(" · ", " "))) == visible_words(page)


FRAGMENTS = [
    *"<>/\"'= \n&\x00\ud800😀文", "<!--", "-->", "<script", "</script>", "<style>", "</style>", "<title>",
    "<textarea>", "<svg>",
    "<math>", "<mfrac>", "<pre>", "<code>", "<table>", "<tr>", "<td", "<th>", "<ol", "<li>", "<h1>",
    "<a href=", "<img src=",
    "<div", "</div>", "<p>", "<br>", "<noscript>", "<select>", " class=katex", " class=line", " hidden",
    " colspan=9", " start=",
    " type=math/tex", "\\(", "\\)", "$", "`", "words and more words. ", "<plaintext>", "<sup>", "<b>", "](", "://",
    "<ul>", "</li>", "<path", "</path>", "<base href=", "<font class=", ' id="\x019"', "&amp;", "&#", "<annotation-xml",
]  # fmt: skip


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join), st.sampled_from(["raw", "sift"]))
def test_tag_soup_never_raises_or_leaks_control_characters(soup, extractor):
    markdown = to_markdown(soup, "https://a.example/", extractor)
    assert not any(char < " " and char not in "\n\t" for char in markdown)
    assert 0 <= simhash(markdown) < 2**64
    assert 0 <= identify(markdown * 3)[1] <= 1


TOKENIZER_FRAGMENTS = [
    *"<>\"'= !-a&",
    "<p",
    "<div ",
    "</div>",
    "<!--",
    "-->",
    "--!>",
    "<script>",
    "</script>",
    "</SCRIPT ",
    "<style>",
    "</style>",
    "<?",
    "</",
    "id=",
    "x=",
]


@example("<!--!>a")
@example("<script></script x='>a'>b")
@example("<script><!--<script>--!></script>a")
@given(st.lists(st.sampled_from(TOKENIZER_FRAGMENTS), max_size=30).map("".join))
def test_slimming_does_not_change_the_text_that_the_parser_finds(soup):
    def text(markup):
        document = LexborHTMLParser(markup)
        document.strip_tags(["script", "style"])
        return document.body.text()

    # Slimming drops a tag cut off by the end of the page, and reads <script/> as XHTML does.
    page = f"<body>{soup} >end"
    if "/>" not in page:
        assert text(slim(page).markup) == text(page)


VALUE_PIECES = [*"&#;=x1a <>'\x00", "amp", "copy", "&copy", "&notin", "&#128", "&#x0", "&#xD800;", "&#1114112", "文"]


@given(st.lists(st.sampled_from(VALUE_PIECES), max_size=8).map("".join))
def test_attributes_are_read_as_the_parser_reads_them(value):
    page = f'<img ALT = "{value}" alt=second>'
    expected = LexborHTMLParser(page).css_first("img").attributes["alt"] or ""
    if expected.isprintable():  # we drop references to control characters, which Markdown never gets
        assert parse(slim(page)).children[0].get("alt") == expected
