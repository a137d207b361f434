"""The shortcut past lexbor's tokenizer gives the tree that lexbor alone builds."""

import gzip
import random

import pytest

from ccrawl_assets.extractors.html.parser import parse
from ccrawl_assets_tests.samples import SHARED, needs_shared

TAGS = """a A b i font nobr p div DIV span li ul h1 table tr td tbody caption col colgroup select option form input
button img image br hr pre textarea title script style noscript template svg path foreignObject math mi annotation-xml
html head body frameset frame my-Tag o:p blockquote figcaption a@b meta plaintext
h2 ol dl dd label section object""".split()  # noqa: SIM905
NAMES = ["id", "CLASS", "class", "type", "color", "encoding", "xlink:href", "@click.stop", "[x]", "é", "=", "hidden"]
SIGNS = "a é 文 < > = / & ; # ' \" \0 \r \n \r\n \t \f \x01 hidden text/html"
NAMED = "&amp; &amp &AMP; &lt &notit; &not= &copy=1 &nbsp; &Aacute; &aacute; &nosuch; &NotSquareSubset; &a1"
NUMBERED = "&#65; &#x1F600; &#X41 &#0; &#10; &#13; &#150; &#xD800; &#xFFFF; &#99999999999; &#; &#xg; &#1a;"
TEXTS = [*f"{SIGNS} {NAMED} {NUMBERED}".split(" "), " ", "sixteen or more plain bytes"]
OTHERS = ["<!-- c -->", "<!doctype html>", "<![CDATA[x]]>", "<?x?>", "</>", "</ x>", "<!x>", "<"]


def soup(seed):
    pick = random.Random(seed)
    tags, tidiness, opened = pick.sample(TAGS, 8), pick.random(), []

    def text():
        return "".join(pick.choices(TEXTS, k=pick.randint(0, 3)))

    def attribute():
        value = pick.choice(["", f'="{text()}"', f" = '{text()}'", f"={text()}", '="x"', "=hidden"])
        return pick.choice([" ", " ", "\r\n", "", "/"]) + pick.choice(NAMES) + value

    def start():
        opened.append(pick.choice(tags))
        if pick.random() < tidiness:
            return f"<{opened[-1]}{pick.choice(['', ' id=a'])}>{pick.choice(['', 'x', '&amp;'])}"
        attributes = "".join(attribute() for _ in range(pick.choice([0, 1, 1, 2, 3])))
        return f"<{opened[-1]}{attributes}{pick.choice(['>', '>', '>', ' >', '/>', ' / >'])}"

    def end():
        if opened and pick.random() < tidiness:
            return f"</{opened.pop()}>"
        return f"</{pick.choice(tags)}{pick.choice(['>', '>', ' >', '/>', ' id=x>'])}"

    return "".join(pick.choice([text, start, start, start, end, end, lambda: pick.choice(OTHERS)])() for _ in range(40))


def outline(element):
    inside = [part if isinstance(part, str) else outline(part) for part in element.content]
    return element.tag, element.attributes, inside


def assert_same_tree(page):
    expected, copy = outline(parse(page, shortcuts=False).root), bytearray(page)
    assert outline(parse(page).root) == expected and page == copy, copy[-1000:]


@pytest.mark.parametrize("first", range(0, 4000, 1000))
def test_on_tag_soup(first):
    for seed in range(first, first + 1000):
        assert_same_tree(soup(seed).encode())


def test_wherever_a_chunk_of_the_page_ends():
    tail = b"<p id='a&amp;b' CLASS=c>x &#65;\r\ny &lt; z<a href=u><br></p>w"
    for cut in range(len(tail)):
        assert_same_tree(b"<body><!--" + b" " * ((1 << 18) - 16 - cut) + b"--><i>" + tail)


def test_a_long_link_is_not_reopened_without_end():
    assert_same_tree(b'<body><p>x<a href="/' + b"u" * 400_000 + b'">y' + b"<p>words" * 300)


@needs_shared
def test_on_real_pages():
    pages = sorted(SHARED.glob("unselected/crawl/**/*.html.gz"))
    assert pages
    for path in pages:
        assert_same_tree(gzip.decompress(path.read_bytes()).decode(errors="replace").encode())
