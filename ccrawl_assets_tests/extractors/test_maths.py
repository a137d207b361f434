import pytest

from ccrawl_assets_tests.extractors.reading import raw

MATHML = "<msup><mi>x</mi><mn>2</mn></msup>"
ANNOTATED = f'<math><semantics>{MATHML}<annotation encoding="application/x-tex">x^2</annotation></semantics></math>'
INLINE = {
    "katex": (
        f'<span class="katex"><span class="katex-mathml">{ANNOTATED}</span><span class="katex-html">x2</span></span>'
    ),
    "mathjax 2 source": '<script type="math/tex">x^2</script>',
    "mathjax 2 rendered": (
        '<span class="MathJax_Preview">x2</span><span class="MathJax"><nobr>x2</nobr>'
        '</span><script type="math/tex">x^2</script>'
    ),
    "mathjax 2 without its script": f'<span class="MathJax" data-mathml="<math>{MATHML}</math>">x2</span>',
    "mathjax 3": (
        f"<mjx-container><mjx-math>x2</mjx-math><mjx-assistive-mml><math>{MATHML}</math>"
        "</mjx-assistive-mml></mjx-container>"
    ),
    "mathjax 3 glyphs": '<mjx-container><mjx-math><mjx-msup><mjx-mi><mjx-c class="mjx-c1D465 '
    'TEX-I"></mjx-c></mjx-mi><mjx-script>'
    '<mjx-mn><mjx-c class="mjx-c32"></mjx-c></mjx-mn></mjx-script></mjx-msup></mjx-math></mjx-container>',
    "mathjax 3 svg": '<mjx-container><svg><g data-mml-node="math"><g data-mml-node="msup">'
    '<g data-mml-node="mi"><path data-c="1D465"/>'
    '</g><g data-mml-node="mn"><use data-c="32"/></g></g></g></svg></mjx-container>',
    "mathml": f"<math>{MATHML}</math>",
    "prefixed mathml": "<m:math><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math>",
    "annotation": ANNOTATED,
    "wikipedia": '<span class="mwe-math-element"><span style="display: none"><math alttext="{\\displaystyle x^2}">'
    f'{MATHML}</math></span><img class="mwe-math-fallback-image-inline" '
    f'src="/x.svg" alt="{{\\displaystyle x^2}}"></span>',
    "image with alt": '<img class="latex" src="/f.png" alt="x^2">',
    "image service": '<img src="https://latex.codecogs.com/gif.latex?x%5E2">',
    "pandoc": '<span class="math inline">\\(x^2\\)</span>',
    "attribute": '<span class="math" data-latex="x^2"></span>',
    "parentheses": "\\( x^2 \\)",
    "katex without its tags": '<span class="katex"><span class="katex-mathml">\n x 2\n x^2\n</span>x2</span>',
    "katex drawing alone": '<span class="katex"><span class="katex-html">x<span class="msupsub"><span class="vlist-r">'
    '<span class="vlist"><span>2</span></span></span></span></span></span>',
    "doxygen": '<img class="formulaInl" alt="$x^2$" src="form_1.png">',
    "shortcode": "[latex]x^2[/latex]",
    "padded dollars": "$ x^2 $",
    "dollars": "$x^2$",
}


@pytest.mark.parametrize("name", INLINE)
def test_a_formula_appears_once(name):
    assert raw(f"<p>So {INLINE[name]} grows.</p>") == "So $x^2$ grows."


@pytest.mark.parametrize(
    "html",
    [
        f'<span class="katex-display"><span class="katex">{ANNOTATED}</span></span>',
        '<div class="MathJax_Display">x2</div><script type="math/tex; mode=display">x^2 % a note\n</script>',
        f'<math display="block">{MATHML}</math>',
        "\\[<br>x^2<br>\\]",
    ],
)
def test_displayed_formulas(html):
    assert raw(html) == "$$x^2$$"


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<msup><mi>f</mi><mo>′</mo></msup>", "f'"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_6^{14}C"),
        ("<mfrac><mi>π</mi><msqrt><mi>n</mi></msqrt></mfrac>", r"\frac{\pi}{\sqrt{n}}"),
        (
            "<munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mn>10</mn></munderover><mi>i</mi>",
            r"\sum_{i=1}^{10}i",
        ),
        ("<mi>sin</mi><mo>&#x2061;</mo><mfenced><mi>a</mi><mi>b</mi></mfenced>", r"\sin (a,b)"),
        (
            "<mover><mi>v</mi><mo>→</mo></mover><mtext> if </mtext><mroot><mi>x</mi><mn>3</mn></mroot>",
            r"\vec{v}\text{ if }\sqrt[3]{x}",
        ),
        (
            "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd><mn>3</mn></mtd></mtr></mtable>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
    ],
)
def test_mathml_without_an_annotation(mathml, tex):
    assert raw(f"<math>{mathml}</math>") == f"${tex}$"


def test_tex_in_text_is_unescaped_but_cannot_carry_html():
    assert raw(r"*a* $a_1 * b_{2} * \{c\}$") == r"\*a\* $a_1 * b_{2} * \{c\}$"
    assert raw(r"设$\{a_n\}$为数列") == r"设$\{a_n\}$为数列"
    assert raw(r"\(a_1 &lt;script&gt;\)") == "$a_1 < script>$"


def test_a_class_that_only_mentions_maths_changes_nothing():
    assert raw('<div class="math-lesson"><span class="math">Algebra</span></div>') == "Algebra"


def test_a_table_that_aligns_equations_gives_displayed_formulas():
    row = "<tr><td><math alttext='{}'></math><td><math alttext='=|b|'></math><td>{}"
    html = f"<table class=ltx_eqn_table>{row.format('a_1', '(1)')}{row.format('a_2', '')}</table>"
    assert raw(html) == "$$a_1 =|b| \\tag{1}$$\n\n$$a_2 =|b|$$"
