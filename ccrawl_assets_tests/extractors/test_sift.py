import pytest

from ccrawl_assets import to_markdown
from ccrawl_assets_tests.samples import prose

MENU = "<nav><ul>" + "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "Blog", "About")) + "</ul></nav>"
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
    ],
)
def test_what_belongs_to_the_text_stays_with_it(part, kept):
    markdown = sifted(part)
    assert (kept in markdown, "Blog" in markdown, "©" in markdown) == (True, False, False)


def test_code_that_ends_the_text_is_kept():
    assert sifted("<pre>b.reset()</pre>", after="").endswith("```\nb.reset()\n```")


def test_a_picture_stays_and_a_forums_button_goes():
    markdown = sifted("<p><img src=/photos/pier.gif></p><p><a href=/r><img src=images/buttons/quote.gif></a></p>")
    assert ("pier.gif" in markdown, "quote.gif" in markdown) == (True, False)
