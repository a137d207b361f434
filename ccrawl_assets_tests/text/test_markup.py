import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ccrawl_assets.text.markup import without_markup
from ccrawl_assets_tests.extractors.reading import raw, rendered
from ccrawl_assets_tests.extractors.test_properties import blocks, texts

MARKUP = [
    "<img src=i.png alt='{0}'>",
    "<a href=/a>{0}</a>",
    "<a href=/b><b>{0}</b></a>",
    "<p><img src=i.png></p>",
    "{0}",
]
marked_up = st.builds(str.format, st.sampled_from(MARKUP), texts)
WRAPPERS = ["{}", "<li>{}</li>", "<ol><li>{}<li>b</ol>", "<blockquote>{}</blockquote>", "<h2>{}</h2>", "<i>{}</i>"]
wrapped = st.builds(str.format, st.sampled_from(WRAPPERS), st.lists(marked_up, max_size=4).map("".join))
pages = st.lists(blocks | wrapped, max_size=6).map("".join)


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("See [![Cover [2nd]](a.png)](https://shop/?key=1) it", "See it"),
        ("Wow\\![go](url)", "Wow!go"),
        ("[# tag](url)", "\\# tag"),
        ("a  \n[1. b](u)  \n[---](u)", "a  \n1\\. b  \n\\---"),
        ("[[1]](u)(see) [a \\[ b](u) c](d)", "[1]\\(see) a [ b c]\\(d)"),
        ("One\n\n![a](a.png)\n\n![b](b.png)\n\nTwo", "One\n\nTwo"),
        ("![a](a.png)\n\n---\n\nOne\n\n---\n\n![b](b.png)\n\n---\n\nTwo\n\n## ![c](c.png)", "One\n\n---\n\nTwo"),
        ("- a\n- ![b](b.png)\n- ![c](c.png)\n\n  c\n- d", "- a\n- c\n- d"),
        ("> a\n>\n> ![b](b.png)\n\nc", "> a\n\nc"),
        ("- a\n  1. ![b](b.png)\n  2. c", "- a\n\n  2. c"),
        ("**![a](a.png) b** [**c**](u)[**d**](v) [`e`](u)[`f`](v)", "**b** **cd** `ef`"),
        ("| ![a](a.png) | b |\n| --- | --- |\n| ![c](c.png) | [d\\|e](u) |", "| b |\n| --- |\n| d\\|e |"),
        ("A [wrapped\nlink](<a b> 'Title') _here_\n", "A wrapped\nlink *here*\n"),
        ("$5 [or](https://a.example/$x) $f[0](x)$ \\(a\\) `[b](c)`", "$5 or $f[0](x)$ \\(a\\) `[b](c)`"),
        ("~~~\n[a](b)\n\n\n~~~\n\n    ![a](b)", "~~~\n[a](b)\n\n\n~~~\n\n    ![a](b)"),
    ],
)
def test_what_is_left_reads_as_if_it_had_never_had_them(markdown, plain):
    assert without_markup(markdown, links=False, images=False) == plain


@example("\\<img src=i.png>", True, False)
@example("<p><img src=i.png></p>_", False, False)
@given(pages, st.booleans(), st.booleans())
def test_a_reader_sees_the_same_words_and_only_what_is_kept(page, links, images):
    before = raw(page)
    after = without_markup(before, links, images)
    shown, wanted = rendered(after), rendered(before)
    assert "".join(shown.text_content().split()) == "".join(wanted.text_content().split())
    assert len(shown.findall(".//img")) == len(wanted.findall(".//img")) * images
    assert links or all(link.text_content().startswith("http") for link in shown.findall(".//a"))
    assert without_markup(after, links, images) == after


@given(st.lists(st.sampled_from([*"[]()!*_~`$\\|<>#- \na\0\1é", "](u)", "![", "1. ", "```", "| --- |"]), max_size=40))
def test_any_text_keeps_its_letters(pieces):
    markdown = "".join(pieces)
    plain = without_markup(markdown, links=False, images=True)
    assert "\2" not in plain and (plain.count("é") == markdown.count("é") or re.search(r"\]\([^)]*[é(]", markdown))


@pytest.mark.parametrize("piece", ["](", "[", "![a](", "```\n", "*a ", "$a", "<a", "- ", "`a``", "![a](b)\n\n", "|"])
def test_a_long_run_of_one_piece_is_read_to_its_end(piece):
    assert without_markup(f"{piece * 100_000}\n\n[end](url)", links=False, images=False).endswith("end")


def test_other_tools_references_and_padded_targets_go_too():
    text = "See [a][1], ![pic][2], x[0] and [b]( https://x.example/?k=3 ).\n\n[1]: https://x.example/?k=1\n[2]: a.png\n"
    assert without_markup(text, links=False, images=False) == "See a, , x[0] and b.\n"
