import pytest

from ccrawl_assets_tests.extractors.reading import raw

HIGHLIGHTERS = {
    "plain": '<pre><code class="language-python">if a:\n\n    b()\n</code></pre>',
    "pygments": '<div class="highlight-python notranslate"><div class="highlight"><pre><span class="linenos">1</span>'
    '<span class="k">if</span> a:\n<span class="linenos">2</span>\n<span class="linenos">3</span>    b()</pre>'
    '<button class="copybtn">Copy</button></div></div>',
    "pygments table": '<div class="highlight-python notranslate"><table class="highlighttable"><tr><td class="linenos">'
    '<div><pre>1\n2\n3</pre></div></td><td class="code"><div><pre>if a:\n\n    b()</pre></div></td></tr></table></div>',
    "prism": '<div class="code-toolbar"><pre class="line-numbers language-python"><code>if a:\n\n    b()<span '
    'class="line-numbers-rows"><span></span></span></code></pre><div class="toolbar"><span>Python</span><button>Copy'
    "</button></div></div>",
    "docusaurus": '<pre class="prism-code language-python"><code><span class="token-line">if a:<br></span><span '
    'class="token-line"><br></span><span class="token-line">    b()<br></span></code></pre>',
    "highlight.js": '<pre><code class="hljs python"><table class="hljs-ln">'
    + "".join(
        (
            f'<tr><td class="hljs-ln-line hljs-ln-numbers" data-line-number="{n}"></td><td '
            f'class="hljs-ln-line hljs-ln-code">{line}</td></tr>'
        )
        for n, line in enumerate(["if a:", "", "    b()"])
    )
    + "</table></code></pre>",
    "github readme": (
        '<div class="highlight highlight-source-python"><pre>if a:\n\n    b()</pre>'
        "<clipboard-copy></clipboard-copy></div>"
    ),
    "github file": '<table class="highlight" data-lang="Python">\n'
    + "".join(
        f'<tr>\n<td class="blob-num" data-line-number="{n}"></td>\n<td class="blob-code">{line}</td>\n</tr>\n'
        for n, line in enumerate(["if a:", "\n", "    <span>b</span>()"])
    )
    + "</table>",
    "rouge": '<div class="language-python highlighter-rouge"><pre class="highlight">'
    '<code><table class="rouge-table"><tr>'
    '<td class="rouge-gutter gl"><pre class="lineno">1\n2\n3\n</pre></td><td class="rouge-code"><pre>if a:\n\n    b()\n'
    "</pre></td></tr></table></code></pre></div>",
    "hexo": '<figure class="highlight python"><table><tr><td class="gutter"><pre>'
    '<span class="line">1</span><br></pre></td>'
    '<td class="code"><pre><span class="line">if a:</span><br><span class="line"></span><br><span class="line">    b()'
    "</span><br></pre></td></tr></table></figure>",
    "shiki": '<div class="language-python"><button class="copy"></button><span '
    'class="lang">python</span><pre class="shiki">'
    '<code><span class="line">if a:</span>\n<span class="line"></span>\n<span class="line">    b()</span></code></pre>'
    '<div class="line-numbers-wrapper"><span>1</span><br><span>2</span></div></div>',
    "shiki without newlines": '<pre data-language="python"><code><span class="line">if '
    'a:</span><span class="line"></span>'
    '<span class="line">    b()</span></code></pre>',
    "chroma": '<pre class="chroma"><code data-lang="python"><span class="line"><span '
    'class="ln">1</span><span class="cl">if a:\n'
    '</span></span><span class="line"><span style="user-select:none">2</span><span class="cl">\n</span></span>'
    '<span class="line"><span class="ln">3</span><span class="cl">    b()\n</span></span></code></pre>',
    "div per line": '<pre lang="python"><div>if a:</div><div><br></div><div>    b()</div></pre>',
    "div per line without pre": '<div class="code python">\n <div class="line">if a:</div>'
    '\n <div class="line"></div>\n '
    '<div class="line">&nbsp;&nbsp;&nbsp;&nbsp;b()</div>\n</div>',
    "codemirror": '<div class="cm-content" data-language="python"><div class="cm-line">'
    'if a:</div><div class="cm-line"><br></div>'
    '<div class="cm-line">    b()</div></div>',
    "syntaxhighlighter": '<div class="syntaxhighlighter python"><table><tr><td class="gutter">'
    '<div class="line">1</div></td>'
    '<td class="code"><div class="container"><div class="line"><code>if</code> '
    '<code>a:</code></div><div class="line"></div>'
    '<div class="line"><code>&nbsp;&nbsp;&nbsp;&nbsp;</code><code>b()</code></div></div></td></tr></table></div>',
    "header bar": (
        "<div><div><span>python</span><button>Copy code</button></div><div><pre>if a:\n\n    b()</pre></div></div>"
    ),
    "header bar inside pre": "<pre><div><div><span>python</span><button>Copy code</button>"
    '</div><div><code class="language-python">'
    "if a:\n\n    b()</code></div></div></pre>",
    "syntaxhighlighter without a gutter": '<div class="syntaxhighlighter nogutter python"><table><tr><td class="code">'
    '<div class="container"><div class="line"><code>if</code> <code>a:</code></div><div class="line"></div>'
    '<div class="line"><code>&nbsp;&nbsp;&nbsp;&nbsp;</code><code>b()</code></div></div></td></tr></table></div>',
    "medium": '<pre lang="python"><span id="a">if a:<br><br></span><span id="b">    b()</span></pre>',
    "wechat": '<pre data-lang="python"><code>if a:</code><code><br></code><code>    b()</code></pre>',
    "csdn": (
        '<pre><code class="language-python">if a:\n\n    b()\n</code><ul class="pre-numbering"><li>1<li>2</ul></pre>'
    ),
    "unnamed line numbers": '<pre lang="python"><span> 1</span> if a:\n<span> 2</span>\n<span> 3</span>     b()</pre>',
    "geshi": '<div class="python geshifilter-python">if a:<br>\n<br>\n&nbsp; &nbsp; b()</div>',
    "list in a forum": (
        '<div class="blockcode python"><ol><li>if a:<br><li><br><li>&nbsp; &nbsp; b()</ol><em>Copy</em></div>'
    ),
    "crayon": '<textarea class="crayon-plain">if a: b()</textarea><table data-lang="python"><tr>'
    '<td class="crayon-nums">1 2 3<td class="crayon-code"><div>if a:</div><div></div><div>    b()</div></table>',
    "confluence": '<pre data-syntaxhighlighter-params="brush: python; gutter: false">if a:\n\n    b()</pre>',
    "code with breaks": '<code class="lang-python">if a:<br><br>&nbsp;&nbsp;&nbsp;&nbsp;b()</code>',
}


@pytest.mark.parametrize("name", HIGHLIGHTERS)
def test_every_highlighter_gives_the_same_block(name):
    assert raw(HIGHLIGHTERS[name]) == "```python\nif a:\n\n    b()\n```"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<pre>\n\n  a\t b \n c</pre>", "```\n  a\t b \n c\n```"),
        ("<pre>````\n```</pre>", "`````\n````\n```\n`````"),
        ('<pre>x = <span class="hljs-number">1</span> <span class="copyright">2</span></pre>', "```\nx = 1 2\n```"),
        ('<div class="lang-en"><pre class="language-none">a</pre></div>', "```\na\n```"),
        ('<pre data-lang="a`b c">a</pre>', "```\na\n```"),
        ("<ul><li>a<pre>b\n\n c</pre></li></ul>", "- a\n\n  ```\n  b\n\n   c\n  ```"),
        ("<code>10<sup>9</sup></code><pre>a<sub>i+1</sub></pre>", "`10^9`\n\n```\na_(i+1)\n```"),
        ('<pre><span class="mi">1</span> a\n<span class="mi">2</span> b</pre>', "```\n1 a\n2 b\n```"),
        ("<table><tr><th>a.py<tr><td><pre>1</pre><td><pre>a</pre></table>", "a.py\n\n```\na\n```"),
        ("<table><tr><td>Code:<tr><td class=code>a<br>&nbsp;b</table>", "Code:\n\n```\na\n b\n```"),
        ("<div><p>Go</p><pre>a</pre></div>", "Go\n\n```\na\n```"),
    ],
)
def test_code_blocks(html, markdown):
    assert raw(html) == markdown


def test_a_stray_break_does_not_make_a_block_of_inline_code():
    assert raw("<p>Run <code>make<br></code> first") == "Run `make` first"
