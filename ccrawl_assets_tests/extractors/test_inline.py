import pytest

from ccrawl_assets_tests.extractors.reading import raw


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("a<b> b </b>c", "a **b** c"),
        ("<b>a</b><strong>b</strong> <b><b>c</b></b>", "**ab** **c**"),
        ("<b>a <i>b</i> c</b>", "**a *b* c**"),
        ("un<i>tie</i>d", "un*tie*d"),
        ("<b></b><i> </i>a", "a"),
        ("文<b>「字」</b>文", "文「**字**」文"),
        ("<b>注意：</b>これ", "**注意**：これ"),
        ("<b>（一）</b>总则", "（**一**）总则"),
        ("<b style='font-weight:normal'><p>a</p></b>", "a"),
        ("<ruby>行<rp>(</rp><rt>い</rt><rp>)</rp></ruby>きます", "行(い)きます"),
        ("<span style='display:block'>a</span><span style='display: block'>b</span>", "a\n\nb"),
        ("<div style='display:flex'><span>Weight</span><span>3 kg</span></div>", "Weight 3 kg"),
        ("<label>Linux</label><label>Windows</label>", "Linux Windows"),
        ("<div style='white-space:pre-wrap'>a\n\n<b>b\nc</b></div>", "a\n\n**b  \nc**"),
        ("Next <i class='material-icons'>arrow_forward</i>", "Next"),
        ("<del>old</del> new", "~~old~~ new"),
        ("<b><p>a</p><p>b</p></b>", "**a**\n\n**b**"),
        ("a<br>b<br> <br>c<br>", "a  \nb\n\nc"),
        ("a&nbsp;\n b so&shy;ft\x08\x1b", "a b soft"),
        ("<code>a`b</code> <kbd>Ctrl</kbd><code> x </code>y", "`` a`b `` `Ctrl` `x` y"),
        (
            "10<sup>6</sup> H<sub>2</sub>O 2<sup>2<sup>n</sup></sup>",
            "10<sup>6</sup> H<sub>2</sub>O 2<sup>2<sup>n</sup></sup>",
        ),
        ("the 4<sup>th</sup> claim<sup>[2]</sup>", "the 4th claim[2]"),
        ("<h2><b>A</b><br>b <a href='#a'>¶</a></h2>", "## A b"),
        ("<h3>C #</h3>", "### C \\#"),
        ("<button>Yes</button><button>No</button>", "Yes No"),
    ],
)
def test_inline_markup(html, markdown):
    assert raw(html) == markdown


@pytest.mark.parametrize(
    "text",
    ["snake_case_name", "2 * 3 * 4", "Price* and tax*", "[1] and (2)", "a < b > c", "AT&T", "C:\\Users", "#tag",
     "3.14", "-5", "~5 to ~10", "$5 or $10", "a | b", "it`s", "wow!", "x<y"],
)  # fmt: skip
def test_no_needless_backslashes(text):
    assert raw(text.replace("&", "&amp;").replace("<", "&lt;")) == text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("*a* _b_", r"\*a\* \_b\_"),
        ("1) a<br>+ b<br>===<br>&gt; c", "1\\) a  \n\\+ b  \n\\===  \n\\> c"),
        ("&lt;b&gt; &amp;amp;", r"\<b> \&amp;"),
        ("[a](b) `c`", r"[a]\(b) \`c\`"),
        ("[a]: b", r"\[a]: b"),
        ("Look!<a href='/x'>a ] b</a>", r"Look\![a \] b](https://site.example/x)"),
    ],
)
def test_text_that_looks_like_markup_stays_text(html, markdown):
    assert raw(html) == markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<a href='../b c(1.html'>x</a>", "[x](https://site.example/b%20c%281.html)"),
        ("<base href='//cdn.example/d/'><a href='e?f=1&amp;g'>x</a>", "[x](https://cdn.example/d/e?f=1&g)"),
        ("<a href=' JaVa\tScript:go()'>x</a> <a href='data:text/html,x'>y</a> <a href='#'>z</a>", "x y z"),
        ("<a href='/x'> <b>x</b> </a>y", "[**x**](https://site.example/x) y"),
        ("<a href='/x'><h2>T</h2><p>d</p></a>", "## [T](https://site.example/x)\n\n[d](https://site.example/x)"),
        ("<b><a href='/x'>链接</a></b>文字", "[**链接**](https://site.example/x)文字"),
        ("<img src='/none.gif' file='/c.jpg'>", "![](https://site.example/c.jpg)"),
        ("<a href='/x'></a><a href='http://['>y</a>", "[y](http://[)"),
        ("<img src='blank.gif' data-lazy-src='i.png' alt='a]'>", "![a\\]](https://site.example/a/i.png)"),
        ("<img src='data:,' srcset='s.png 1x, w_2,h_3/l.png 2x'>", "![](https://site.example/a/w_2,h_3/l.png)"),
        ("<picture><source srcset='/p.webp'><img alt=p></picture>", "![p](https://site.example/p.webp)"),
        ("<img src='data:,'><noscript><img src='/n.png'></noscript>", "![](https://site.example/n.png)"),
        ("<img data-src='/n.png'><noscript><img src='/n.png'></noscript>", "![](https://site.example/n.png)"),
        ("a<img src='/t.gif' width=1 height=1><img class=emoji alt='🙂' src='/e.png'>", "a🙂"),
    ],
)
def test_links_and_images(html, markdown):
    assert raw(html) == markdown


def test_links_and_images_can_be_left_out():
    html = "<a href='/x'>text <img src='/i.png' alt='i'></a>"
    assert raw(html, links=False) == "text ![i](https://site.example/i.png)"
    assert raw(html, images=False) == "[text](https://site.example/x)"
