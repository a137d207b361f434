"""Markup that a browser shows in another order or shape than it is written."""

import pytest

from ccrawl_assets_tests.extractors.reading import raw
from ccrawl_assets_tests.samples import prose


def word_item(level, marker, text):
    padded = f"<span style='mso-list:Ignore'>{marker}<span>&nbsp;&nbsp; </span></span>"
    return f"<p style='mso-list:l0 level{level} lfo1'><![if !supportLists]>{padded}<![endif]>{text}</p>"


def shadow(inside, light):
    return f"<x-card><template shadowrootmode=open>{inside}</template>{light}</x-card>"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (shadow("<p><slot name=b></slot><p><slot>none</slot>", "a<i slot=b>b</i><i slot=c>c</i>"), "*b*\n\na"),
        (shadow("<slot>fallback</slot>", " "), "fallback"),
        (shadow(shadow("<p>a <slot></slot>", "<slot></slot>"), "b"), "a b"),
        ("<p>a</p><!--$?--><template id=B:1></template><p>wait<!--/$--></p>", "a\n\nwait"),
        (
            "<body><!--$?--><template id=B:0></template><p>wait</p><!--/$--><p>c</p>"
            "<div hidden id=S:0><p>a</p><template id=P:1></template></div><div hidden id=S:1><p>b</p></div>",
            "a\n\nb\n\nc",
        ),
        ("<div hidden id=S:0><template id=P:0></template>a</div>", "a"),
        ('<a class=__cf_email__ href=/cdn-cgi/l/email-protection data-cfemail="01604163">[email protected]</a>', "a@b"),
        ("<span class=__cf_email__ data-cfemail=zz>kept</span>", "kept"),
        (word_item(1, "3.", "a") + word_item(2, "o", "b") + word_item(1, "4.", "c") + "d", "3. a\n   - b\n4. c\n\nd"),
        ("<p class=MsoListParagraph>·&nbsp;&nbsp; a<p class=MsoListParagraph>No marker", "- a\n\nNo marker"),
        ("<div class=drop-cap>T</div>\n<p>he tide", "The tide"),
        ("<p><img class=dropcap alt=T src=t.png>he tide", "The tide"),
        ("<div>A</div><div>anchor</div>", "A\n\nanchor"),
        ("<div class=initial>A</div> <!-- -->", "A"),
        ("<p>Tide<span class=marginnote>At noon.</span> turns", "Tide (At noon.) turns"),
        ("<p><span class=tooltip>Ebb<span class=tooltiptext>Falling water</span></span> tide", "Ebb tide"),
        ("<p>Ebb<span role=tooltip>Falling water</span> tide", "Ebb tide"),
        ("<x-a><x-b>one</x-b><x-c>two</x-c></x-a>", "one\n\ntwo"),
        ("<p>At <x-a><x-b>one</x-b><x-c>two</x-c></x-a>", "At one two"),
        ("<p>un<x-a>bro</x-a><x-b>ken</x-b>", "unbroken"),
        ("<p>石橋の\n  修理<b>が\n始</b>\nまる abc\n漢 한\n글", "石橋の修理**が始**まる abc 漢 한 글"),
        ("<h2>Costs <a class=anchor href=#c>Permalink</a></h2><h3><a href=#d>Dues</a></h3>", "## Costs\n\n### Dues"),
        ("<ol type=a start=2><li>x<li>y</ol>", "- b. x\n- c. y"),
        ("<ol style='list-style-type:upper-roman' start=4><li><pre>x</pre></ol>", "- IV.\n\n  ```\n  x\n  ```"),
        (
            "<table><tr><th>a<th>b<tr><td>c<td><pre>if x:\n    y</pre></table>",
            "| a | b |\n| --- | --- |\n| c | `if x:`<br>`    y` |",
        ),
        (
            "<div><ul role=tablist><li role=tab>pip<li role=tab>uv</ul>"
            "<div role=tabpanel>a</div><div role=tabpanel hidden>b</div></div>",
            "**pip**\n\na\n\n**uv**\n\nb",
        ),
        ("<div><ul role=tablist><li>pip<li>uv</ul><div role=tabpanel>b</div></div>", "- pip\n- uv\n\nb"),
        (
            "See https://a.example/_x_/*y*. Or https://a.example/a_b",
            "See <https://a.example/_x_/*y*>. Or https://a.example/a_b",
        ),
        ("<div class=language-svelte><span class=lang>svelte</span><pre>a</pre></div>", "```svelte\na\n```"),
    ],
)
def test_the_markdown_has_what_a_reader_sees(html, markdown):
    assert raw(html) == markdown


def test_posts_without_end_tags_keep_their_order():
    html = "".join(f"<div class='post n{number}'><p>{number}</p>" for number in range(12)) + "</div></div>end"
    assert raw(html).split() == [*map(str, range(12)), "end"]


def test_a_forum_that_needs_scripts_is_read_from_its_fallback():
    assert prose(2, 400) in raw(f"<div>{prose(1)}</div><noscript><p>{prose(2, 400)}</p></noscript>")
