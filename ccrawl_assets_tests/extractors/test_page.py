import pytest
from ccrawl_assets.extractors.html.nesting import MAX_NESTING

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.html.tree import parse
from ccrawl_assets.extractors.page import Page, decode
from ccrawl_assets_tests.extractors.reading import raw, rendered
from ccrawl_assets_tests.samples import prose


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>x</p>",
        "<p style='color:red;DISPLAY : none !important'>x</p>",
        "<p style=visibility:hidden>x</p>",
        "<template>x</template><dialog>x</dialog><svg><text>x</text></svg><iframe>x</iframe>",
        "<noscript>x</noscript>",
        "<!-- x --><!--> <?x x?>",
        "<script>if (a<b) '</scrip>x'</script><style>x</style>",
        "<script><!-- document.write('<script>x</script>x') --></script>",
        "<div class=table hidden>x</div>",
    ],
)
def test_hidden_content_is_left_out(html):
    assert raw(f"a {html} b").split() == ["a", "b"]


@pytest.mark.parametrize(
    "html",
    [
        "<details><summary></summary>x</details>",
        "<div role=tabpanel hidden>x</div>",
        "<div class='accordion-body' style='display:none'>x</div>",
        "<div hidden=until-found>x</div>",
        "<button aria-controls=p></button><div id=p hidden>x</div>",
        "<div class='overflow-hidden' aria-hidden=true>x</div>",
        "<form><input type=hidden value=y>x</form>",
        "</body></html>x",
        "<script src=s.js />x",
        "<a title='>' href=>x</a>",
    ],
)
def test_collapsed_and_oddly_placed_content_is_kept(html):
    assert raw(f"a {html} b").split() == ["a", "x", "b"]


@pytest.mark.parametrize("wrapper", ["<noscript>{}</noscript>", "<div style='display:none'>{}</div>"])
def test_a_page_that_waits_for_scripts_to_show_anything_is_read(wrapper):
    assert raw("<body>" + wrapper.format(prose(1, 200))) == prose(1, 200)


@pytest.mark.parametrize(
    "tags", ["<div>", "<span>", "<b>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<font><center>"]
)
def test_thousands_of_nested_elements_lose_nothing(tags):
    assert rendered(raw(f"a {tags * 5000} b <p>c")).text_content().split() == ["a", "b", "c"]


def test_structure_survives_below_deep_wrappers():
    html = "<div>" * 5000 + "<p hidden>x</p><ul><li><b>a</b> <i>b</i></ul><pre> c</pre>" + "</div>" * 5000 + "d"
    assert raw(html) == "- **a** *b*\n\n```\n c\n```\n\nd"


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="100,000 deep"):
        raw("<div>" * (MAX_NESTING + 1))


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("ждём".encode("koi8-r"), "text/html; charset=KOI8-R", "ждём"),
        ("\ufeffñ".encode("utf-16-be"), "text/html; charset=latin1", "ñ"),
        ("<meta charset=iso-8859-1>“€”".encode("cp1252"), "text/html", "“€”"),
        ("<meta charset=shift_jis>①港".encode("cp932"), "", "①港"),
    ],
)
def test_charsets(body, content_type, text):
    assert raw(decode(body, content_type)) == text


def test_the_title_is_the_documents_own():
    assert Page("<svg><title>icon</title></svg><title> A &amp;\n B </title>", "").title == "A & B"


@pytest.mark.parametrize("extractor", ["sift", "h2m", "readability", "raw"])
def test_an_engine_does_not_depend_on_earlier_pages_and_takes_empty_ones(extractor):
    html = (
        f"<html><body><article><h1>T</h1><p>{prose(1)}</p><p>{prose(2)} <a "
        "href='/x'>more</a>.</p></article></body></html>"
    )
    results = [to_markdown(html, "https://a.example/", extractor) for _ in range(4)]
    assert len(set(results)) == 1
    assert prose(1) in results[0]
    assert "(https://a.example/x)" in results[0]
    assert to_markdown(b"", extractor=extractor) == ""


@pytest.mark.parametrize(("unit", "deepest"), [("<p><font class=old>a", 8), ("<div><font class=c{}>a</div>", 13)])
def test_unclosed_formatting_is_not_reopened_without_end(unit, deepest):
    node, depth = parse(Page("".join(map(unit.format, range(200))), "").slimmed).children[-1], 0
    while node.children:
        node, depth = node.children[0], depth + 1
    assert depth <= deepest


def test_text_cannot_pose_as_a_tags_attributes():
    assert raw('<a href=/x></a><svg><textarea><b id="\x0199999999999">b</b></textarea></svg>') == "**b**"
