import zlib
from array import array

import pytest

from ccrawl_assets import to_markdown
from ccrawl_assets.extractors.html import maths
from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift.layout import Layout
from ccrawl_assets.extractors.sift.model import Model, shipped_model
from ccrawl_assets.extractors.sift.row import FEATURES
from ccrawl_assets_tests.samples import prose

MENU = "<nav><ul>" + "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "Blog", "About")) + "</ul></nav>"
EMBED_NOTICE = "Here you would see external content. If you load it, personal data may be sent to third parties."
ENDING = f"<p>{prose(3)}.</p>"


def sifted(part, after=ENDING):
    article = f"<article><h1>Guide</h1><p>{prose(1)}.</p><p>{prose(2)}.</p>{part}{after}</article>"
    return to_markdown(f"<title>Guide</title>{MENU}<main>{article}</main><footer>© Harbour</footer>")


@pytest.mark.parametrize(
    ("part", "kept"),
    [
        ("<p>It is <span>1</span><span class=sr-only>/</span><span>2</span> full, and has been for a week.", "1/2"),
        ("<aside class=footnote role=doc-footnote><p>Measured at low tide.</p></aside>", "Measured at low tide."),
        ("<div class=faq><button>Can I cancel?</button><p>Yes, at any time, from the account page.</div>", "cancel?"),
        (f"<blockquote><p>{prose(4)}.</p>— Harbour office <a href=/t>May 1</a></blockquote>", "Harbour office"),
        ("<figure><img src=a.png><figcaption class=caption>Figure 2: The pier</figcaption></figure>", "2: The pier"),
    ],
)
def test_what_belongs_to_the_text_stays_with_it(part, kept):
    markdown = sifted(part)
    assert (kept in markdown, "Blog" in markdown, "©" in markdown) == (True, False, False)


def test_labels_and_values_under_a_description_stay():
    facts = {"Draught": "2 m", "Beam": "4 m", "Berths": "6", "Hull": "Oak"}
    rows = "".join(f"<div class=line><p>{label}<p>{value}</div>" for label, value in facts.items())
    markdown = to_markdown(f"{MENU}<div><h1>The Tern</h1><div><p>{prose(1)}</div><div>{rows}</div></div>")
    assert markdown.endswith("\n\n".join(part for pair in facts.items() for part in pair))


def test_code_that_ends_the_text_is_kept():
    assert sifted("<pre>b.reset()</pre>", after="").endswith("```\nb.reset()\n```")


def test_a_picture_stays_and_a_forums_button_goes():
    markdown = sifted("<p><img src=/photos/pier.gif></p><p><a href=/r><img src=images/buttons/quote.gif></a></p>")
    assert ("pier.gif" in markdown, "quote.gif" in markdown) == (True, False)


def test_weights_for_other_features_are_refused():
    stored = shipped_model().encode()
    assert Model.decode(stored).encode() == stored
    with pytest.raises(ValueError, match="other features"):
        Model.decode(zlib.compress(bytes(8) + zlib.decompress(stored)[8:]))


def test_each_feature_has_its_own_name():
    page = Page("<title>Tides</title><p>Ten letters <a href=/x>in</a> all")
    rows, _ = shipped_model().scored(Layout(page.tree(), page.declared))
    row = dict(zip(FEATURES, array("f", rows.table()), strict=True))
    assert len(row) == len(FEATURES)
    assert (row["own.size"], row["own.links"], row["ancestry.coverage.footer"]) == (15, 1, -1)


def test_formulas_are_worked_out_only_where_they_are_kept(monkeypatch):
    converted = []
    monkeypatch.setattr(maths, "to_tex", lambda math: converted.append(math.text()) or math.text())
    menu = "<nav><ul>" + "<li><a href=/a>Home <math><mi>y</mi></math></a>" * 5 + "</ul></nav>"
    assert "$x$" in to_markdown(f"{menu}<article><p>{prose(1)} <math><mi>x</mi></math> {prose(2)}</p></article>")
    assert converted == ["x"]


@pytest.mark.parametrize(
    "top",
    [
        "<header><h1><a href=/>Harbour Notes</a></h1></header><h2>Why the tide turns late</h2>",
        "<nav><h1>Harbour Notes</h1><a href=/>Home</a></nav><h2>Why the tide turns late</h2>",
        "<div class=logo>Harbour Notes</div><div class=title>Why the tide turns late</div>",
        "<h1>Why the tide turns late<button>Copy</button></h1><p>By the office</p><h2>Why the tide turns late</h2>",
    ],
)
def test_a_document_opens_with_its_headline_once(top):
    text = f"<div><p>{prose(1)}<p>{prose(2)}<h1>Causes</h1><p>{prose(3)}</div>"
    markdown = to_markdown(f"<title>Why the tide turns late - Harbour Notes</title>{MENU}{top}{text}")
    assert [line for line in markdown.splitlines() if "turns late" in line or line.startswith("# ")] == [
        markdown.split("\n")[0]
    ]
    assert markdown.startswith("# Why the tide turns late\n")


POSTS = {
    "boxes": "<div class=post><div class=user><a class=username href=/u/{0}>{0}</a><p>Veteran<p>Posts: 31</div>"
    "<div class=postbody>{1}</div><div class=signature>Fair winds to all who sail here</div></div>",
    "tables": "<table class=tborder><tr><td class=alt2><a class=bigusername href='member.php?u=1'>{0}</a>"
    "<div class=smallfont>Veteran</div><div class=smallfont>Posts: 31</div>"
    "<td class=alt1><div class=post_message>{1}</div></table>",
    "rows": "<table class=forumline><tr><td class=row1><a href='/profile.php?u=1'>{0}</a><td>Posts: 31"
    "<tr><td colspan=2><div class=postbody>{1}</div><tr><td><a href=#top>Back to top</a></table>",
    "liked": "<div class=post><a href=/~{0}>{0}</a><blockquote class=messageText><p>{1}<p>Last edited by pilot"
    "</blockquote><div class=likes><a class=username href=/u/9>gull</a> likes this.</div></div>",
    "avatars": "<div class=row><div class=post><a href=/user/{0}><span class=avatar>J</span> Offline</a>"
    "<ul class=profile-icons><li>Quote this</ul><a href=/user/{0}>{0}</a><div class=content>{1}</div></div></div>",
    "items": "<li class='forum-post reply'><header><span class=author>{0}</span> <time>5 May</time></header>"
    "<div class=message-body><p>{1}</div><a class=button href=/r>Reply</a></li>",
}
SAID = [("skipper", prose(1)), ("deckhand7", "Same here."), ("bosun", prose(2)), ("pilot", prose(3))]
THREAD = "# Late tides\n\n" + "\n\n---\n\n".join(f"**{name}**\n\n{message}" for name, message in SAID)


def thread(posts, after=""):
    top = f"<title>Late tides - Forum</title>{MENU}<h1>Late tides</h1>"
    return to_markdown(f"{top}<div class='forum thread'>{posts}</div>{after}")


def written(post, said=SAID):
    return "".join(post.format(*pair) for pair in said)


@pytest.mark.parametrize("post", POSTS.values(), ids=POSTS)
def test_a_thread_is_speakers_and_their_messages(post):
    assert thread(written(post)) == THREAD


def test_lists_around_posts_and_rules_inside_them_are_layout():
    post = POSTS["boxes"].replace("<div class=postbody>", "<div class=postbody><hr>")
    assert thread(f"<ol>{written(f'<li>{post}</li>')}</ol>") == THREAD


def test_a_quotation_in_a_div_is_quoted_and_the_softwares_lines_go():
    reply = "<div class=bbcode_quote>It was late.</div><p>Click to shrink...<p>Same here.<p>Edited May 5 by deckhand7"
    markdown = thread(written(POSTS["boxes"], [SAID[0], ("deckhand7", reply), *SAID[2:]]))
    assert markdown == THREAD.replace("Same here.", "> It was late.\n\nSame here.")


def test_a_post_with_a_class_of_its_own_is_still_a_post():
    owners = POSTS["boxes"].replace("class=post>", "class='owner post'>")
    assert thread(written(POSTS["boxes"], SAID[:3]) + written(owners, SAID[3:])) == THREAD


def test_an_opening_post_of_another_make_has_its_speaker():
    question = "<section class=question><p><a href=/u/{0}>{0}</a> asked<div class=question-text><p>{1}</div></section>"
    assert thread(written(question, SAID[:1]) + written(POSTS["boxes"], SAID[1:])) == THREAD


def test_a_feed_in_the_sidebar_is_not_the_thread():
    feed = written(POSTS["items"], [(name, prose(seed, 120)) for seed, name in enumerate(("gull", "tern", "skua"), 5)])
    assert thread(written(POSTS["boxes"]), f"<aside class=widget><ul>{feed}</ul></aside>").startswith(THREAD)


@pytest.mark.parametrize("opening", ["<p class=article-dek>", "<div class=Story_standfirst__x1><p>"])
def test_the_standfirst_stays(opening):
    standfirst = "A late tide is seldom the fault of the moon, whatever the pilots say"
    top = f"<header><h1>Guide</h1>{opening}{standfirst}</header><div class=share><a href=/s>Share</a></div>"
    markdown = to_markdown(f"<title>Guide</title>{MENU}{top}<article><p>{prose(1)}<p>{prose(2)}</article>")
    assert markdown.startswith(f"# Guide\n\n{standfirst}\n\n{prose(1)}")


@pytest.mark.parametrize(
    "part",
    [
        "<p><b>Lire aussi :</b> <a href=/x>Pourquoi la marée tourne si tard cette année</a></p>",
        "<div><p>Get the harbour news in your inbox every week.</p><form><input type=email></form></div>",
        "<div class=cookie-banner><p>We use cookies to improve your experience.</p><button>OK</button></div>",
        f"<div><p>{EMBED_NOTICE}</p><p><button>Show it</button></div>",
        f"<div><p>{EMBED_NOTICE}</p><input type=checkbox><p>I agree.</div>",
        "<p>Advertisement</p>",
        "<p>- Anzeige -</p>",
    ],
)
def test_what_interrupts_the_text_goes(part):
    assert sifted(part) == sifted("")


@pytest.mark.parametrize(
    "end",
    [
        "<h2>More to come</h2>",
        "<p>Share this:</p><div class=share><a href=/s>Mail</a></div>",
        "<p>You may also like...<p><a href=/a>Why the ferry left early</a><p><a href=/b>Who pays for the pier</a>",
    ],
)
def test_a_document_does_not_end_on_a_heading_or_a_lead_in(end):
    assert sifted("", ENDING + end) == sifted("")


def test_an_article_under_a_row_of_labels_is_no_table():
    html = f"<table><tr><th>Office<th>5 May<tr><td colspan=2><h2>Tides</h2><p>{prose(1)}<p>{prose(2)}</table>"
    assert "|" not in to_markdown(html)
