import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccrawl_assets
from ccrawl_assets.text.plain import plain_text
from ccrawl_assets_tests.refine.test_quality import markdown

SIGNS = st.text("ab1 *[]()<>&#`|~!\\-+.é港", min_size=1, max_size=20).map(lambda text: " ".join(f"x{text}x".split()))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("# A **bold** _move_\n\n> - one\n> 2. ~~two~~\n\n---\n", "A bold move\none\ntwo"),
        ("See [the *map*](https://a.example/(1) 'Map')![A quay](q.png) [![x](y)](z)now [1].", "See the map now [1]."),
        ("| a | b |\n| --- | :-: |\n| 1 \\| 2 | c<br>d |", "a b\n1 | 2 c d"),
        ("```py\n# x = a[0]*b\n```\n`*p` is 2*3 * x_y &lt; ~5, $a_1*b$", "# x = a[0]*b\n*p is 2*3 * x_y < ~5, $a_1*b$"),
    ],
)
def test_syntax_goes_and_text_stays(written, plain):
    assert plain_text(written) == plain


@given(SIGNS, st.sampled_from(["p", "h2", "li", "blockquote", "b"]))
def test_a_pages_own_text_comes_back(text, tag):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    assert plain_text(ccrawl_assets.to_markdown(f"<{tag}>{escaped}</{tag}>", extractor="raw")) == text


@given(markdown.map(lambda text: text.encode(errors="replace").decode()))
def test_any_text_only_gets_shorter(written):
    assert len(plain_text(written)) <= len(written)
