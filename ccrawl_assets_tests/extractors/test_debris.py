"""Markup that leaves something in the Markdown which no reader of the page sees."""

import pytest

from ccrawl_assets import extract, to_markdown
from ccrawl_assets_tests.extractors.reading import raw
from ccrawl_assets_tests.extractors.test_sift import sifted
from ccrawl_assets_tests.samples import prose

REST = (
    "he tide came in early that morning, and the boats that had been left on the mud were afloat before anyone woke up."
)


def table(*rows, first="<tr>"):
    return "<table>" + "".join(
        ("<tr>" if at else first) + "<td>" + "<td>".join(row.split()) for at, row in enumerate(rows)
    )


@pytest.mark.parametrize(
    ("html", "has_header"),
    [
        (table("Port Coast", "Dover south", "Hull east", first="<tr bgcolor=#ccc>"), True),
        (table("Port Coast", "Dover south", "Hull east", "Oban west", first="<tr class=head>"), True),
        (table("Port High Low", "Dover 6:10 0:05", "Hull 7:00 1:15"), True),
        (table("Dover 6:10 0:05", "Hull 7:00 1:15", "Oban 8:00 2:00"), False),
        (table("Hull Oak", "Beam 4m", "Berths 6"), False),
        (table("Hull: Oak", "Keel: Elm", "Mast: Fir", first="<tr class=first>"), False),
    ],
)
def test_a_first_row_that_is_set_apart_is_the_header(html, has_header):
    assert raw(html).startswith("|  |") != has_header


@pytest.mark.parametrize(
    "feed",
    [
        '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Notes</title><entry><title><![CDATA[Tides'
        ']]></title><content type="html"><![CDATA[<p>High <b>water</b></p>]]></content></entry></feed>',
        "<rss><channel><title>Notes</title><item><title>Tides</title><link>https://a.example/</link>"
        "<description>&lt;p&gt;High &lt;b&gt;water&lt;/b&gt;</description></item>",
    ],
)
def test_a_feed_is_its_entries(feed):
    assert (raw(feed), extract(feed, extractor="raw").columns["title"]) == (
        "# Notes\n\n## Tides\n\nHigh **water**",
        "Notes",
    )


@pytest.mark.parametrize(
    "html",
    [
        f"<div class=big>T</div><p>{REST} {REST}",
        f"<p><span style='float:left;font-size:3em'>T</span>\n  {REST}",
        f"<p><span class=drop-cap>T</span> {REST}",
        f"<p><img src=t.png alt=T>{REST}",
    ],
)
def test_a_drop_capital_joins_its_word(html):
    assert raw(html).startswith("The tide")


@pytest.mark.parametrize("html", ["<p><b class=key>B</b> is the answer", "<div>B</div><div>because it is salt</div>"])
def test_other_letters_stay_apart(html):
    assert raw(html).replace("*", "").split()[0] == "B"


@pytest.mark.parametrize(
    "note", ["span class=Note_marginNote__a1", "small role=note", "span style=float:right", "span class=x"]
)
def test_a_margin_note_is_set_off(note):
    html = f"<p>Damp kills bees<{note}>So our club found.</{note.split()[0]}> in winter."
    assert raw(html) == "Damp kills bees (So our club found.) in winter."


@pytest.mark.parametrize("tag", ["ul", "ol"])
def test_an_item_that_holds_the_page_is_no_item(tag):
    assert (
        raw(f"<{tag}><li><h2>Tides</h2><p>{prose(1)}<p>{prose(2)}</{tag}>") == f"## Tides\n\n{prose(1)}\n\n{prose(2)}"
    )


@pytest.mark.parametrize(
    "part",
    [
        "<ul>" + "<li><img src=/partners/a.png>" * 4 + "</ul>",
        "<p>" + "<a href=/p><img src=/partners/a.png alt=''></a>" * 3,
        "<p>Hello {{ user.name }}, you have {{cart.count}} items.</p>",
        "<h2>{{title}}</h2>",
    ],
)
def test_logos_and_unfilled_templates_go(part):
    assert sifted(part) == sifted("")


def test_text_about_templates_stays():
    markdown = sifted(f"<p>Write {{{{ name }}}} there. {prose(5)}</p><pre>{{{{ name }}}}</pre>")
    assert markdown.count("{{ name }}") == 2


def test_no_rule_stands_under_the_headline():
    markdown = to_markdown(f"<title>Guide</title><h1>Guide</h1><hr><p>{prose(1)}<hr><p>{prose(2)}")
    assert markdown == f"# Guide\n\n{prose(1)}\n\n---\n\n{prose(2)}"
