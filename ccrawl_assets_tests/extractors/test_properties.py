"""Seeded property tests of the renderer, and fuzzing of the compiled code."""

import html

from hypothesis import assume, example, given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.html.parser import parse
from ccrawl_assets.extractors.native.text import is_utf8
from ccrawl_assets.steps.language import identify
from ccrawl_assets.text.simhash import simhash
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
    "<ul>", "</li>", "<path", "</path>", "<base href=", "<font class=", "&amp;", "&#", "<annotation-xml",
    " style=visibility:hidden",
]  # fmt: skip


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join), st.sampled_from(["raw", "sift"]))
def test_tag_soup_never_raises_or_leaks_control_characters(soup, extractor):
    markdown = to_markdown(soup, "https://a.example/", extractor)
    assert not any(char < " " and char not in "\n\t" for char in markdown)
    assert 0 <= simhash(markdown) < 2**64
    assert 0 <= identify(markdown * 3)[1] <= 1


BYTES = [
    b"a" * 31,
    "é文😀\ufffd".encode(),
    *(bytes([byte]) for byte in b"\x80\x90\xa0\xc0\xc2\xe0\xe2\xed\xf0\xf4\xff"),
]


@given(st.lists(st.sampled_from(BYTES), max_size=8).map(b"".join))
def test_utf_8_is_told_as_python_tells_it(content):
    assert is_utf8(content) == (content.decode(errors="ignore").encode() == content)


SCRIPT_PIECES = [*"<>/!-sa \r", "<script>", "</script>", "</SCRIPT ", "<style>", "</style>", "<!--", "-->", "</s"]


@given(st.lists(st.sampled_from(SCRIPT_PIECES), max_size=30).map("".join), st.integers(0, 40))
def test_passing_over_scripts_leaves_the_text_that_lexbor_alone_finds(soup, before_chunk_end):
    page = f"<body><!--{' ' * ((1 << 18) - 13 - before_chunk_end)}-->{soup} >end"
    assume("/>" not in soup)  # we read <script/> as XHTML does
    assert "".join(visible_words(parse(page.encode(), shortcuts=False).html())) == "".join(visible_words(page))
