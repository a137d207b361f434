from dataclasses import replace

import pytest

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.page import Page, decode
from ccrawl_assets.extractors.registry import built_in
from ccrawl_assets_tests.extractors.reading import raw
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
        "<noscript><p>x</noscript>",
        "<!-- x -\r> x -->",
        "<svg><title>x</svg>",
        "<svg><style>x</svg>",
        "<p style='display:none!important;display:block'>x</p>",
        "<p style='display:block;display:none;display:nonsense'>x</p>",
        "<p style='visibility:hidden'>x <img src=x.png> <b>x</b></p>",
        "<table>" + "<td><font class=a>" * 30 + "</table><font style=display:none>x</font>",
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
        "<map><area>x",
        "<span style='visibility:hidden'>y <span style='visibility:visible'>x</span></span>",
        "<p style='/* display:none; */'>x</p>",
        "<p style='display:none;display:block'>x</p>",
        "<p style='--display:none;content:\";display:none;\"'>x</p>",
        "<p hidden style=display:flex>x</p>",
    ],
)
def test_collapsed_and_oddly_placed_content_is_kept(html):
    assert raw(f"a {html} b").split() == ["a", "x", "b"]


def test_a_style_left_open_in_the_heads_noscript_swallows_nothing():
    assert raw("<head><noscript><style>a{}</noscript></head><p>x") == "x"


@pytest.mark.parametrize("wrapper", ["<noscript>{}</noscript>", "<div style='display:none'>{}</div>"])
def test_a_page_that_waits_for_scripts_to_show_anything_is_read(wrapper):
    assert raw("<body>" + wrapper.format(prose(1, 200))) == prose(1, 200)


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


@pytest.mark.parametrize("text", [b"\xc3\xa9", b"\xc2<b>\x85</b> \xed\xa0\x80"])
def test_a_page_that_is_served_reads_as_it_would_once_decoded(text):
    body = b"\xef\xbb\xbf<p>" + text
    page = Page.served(body, "", {})
    assert built_in("raw").extract(page) == raw(decode(body, ""))
    assert replace(page, url="x") == Page(decode(body, ""), "x")
