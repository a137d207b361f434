"""Recovers each formula's TeX, once, from the markup of the common maths renderers."""

import html
import re
from urllib.parse import parse_qs, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ccrawl_assets.extractors.html.fragment import Fragment
from ccrawl_assets.extractors.html.katex import drawn_to_tex
from ccrawl_assets.extractors.html.mathml import to_tex
from ccrawl_assets.extractors.html.node import Kind, Node, branch, collapse, leaf
from ccrawl_assets.extractors.html.tables import rows_of

TEX_ATTRIBUTES = ("data-latex", "data-tex", "data-math", "data-formula")
RENDERED = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|MJXc-display)(?:\s|$)")
DISPLAYED = re.compile(r"katex-display|_Display|-display\b|\bdisplay(?:ed)?\b|-block\b")
FORMULA_CLASS = re.compile(r"(?:^|[\s_-])(?:latex|tex|math|equation|formula)(?:[\s_-]|$)", re.I)
FORMULA_SERVICE = re.compile(
    r"codecogs\.com|latex\.php|m(?:ime|ath)tex|cht=tx|/math/render/|/render/math|/equation\?tex=|quicklatex|_images/math/"
)
# MathJax 2 leaves a preview, a rendering and the source script in a row.
MATHJAX_2 = re.compile(r"(?:\S+ )*(?:MathJax|MJXc)")
AFTER_RENDERING = re.compile(r"\s*<script")
AFTER_PREVIEW = re.compile(r'\s*<(?:script|\w+ [^>]*class="[^"]*(?:MathJax|MJXc))')
TEX_SIGNS = re.compile(r"[\\^{=]|\w_\w(?!\w)")
DELIMITED = re.compile(r"\$\$(.*)\$\$|\\\[(.*)\\\]|\$(.*)\$|\\\((.*)\\\)", re.S)
STYLE_WRAPPER = re.compile(r"\{\\(?:display|text|script)style\s(.*)\}", re.S)
EQUATION_TABLE = re.compile(r"eqn|equation|formula|numblk", re.I)
EQUATION_NUMBER = re.compile(r"(?:\(([\w.]{1,12})\))?")
COMMENT = re.compile(r"(?<!\\)%.*\n")


def formula(source: Fragment, node: Node) -> Node | None:
    """The formula that an element shows: None if it shows none, an empty one if it is a second copy."""
    classes = node.get("class")
    if node.tag == "script":
        return _from_script(source.inner, node.get("type"))
    if node.kind == Kind.IMAGE:
        return _from_image(node)
    if MATHJAX_2.match(classes) and (AFTER_PREVIEW if "Preview" in classes else AFTER_RENDERING).match(
        source.following
    ):
        return leaf(Kind.MATH, "")
    display = bool(DISPLAYED.search(classes)) or node.get("display") in ("block", "true")
    if tex := next(filter(None, map(node.get, TEX_ATTRIBUTES)), ""):
        return _formula(tex, display or node.tag == "div")
    if node.kind == Kind.MATH or RENDERED.search(classes):
        return _from_rendering(source.element, node, display or node.get("mode") == "display")
    if "math" in classes.split() and "<" not in source.inner:
        text = html.unescape(source.inner).strip()
        if DELIMITED.fullmatch(text) or ("$" not in text and "\\(" not in text and TEX_SIGNS.search(text)):
            return _formula(text, display or node.tag == "div")
    return None


def equations(table: Node) -> Node | None:
    """A displayed formula for each row, where a table only aligns and numbers them."""
    if not EQUATION_TABLE.search(table.get("class")):
        return None
    formulas = []
    for cells in rows_of(table):
        pieces = [piece for cell in cells for piece in _leaves(cell)]
        number = EQUATION_NUMBER.fullmatch("".join(piece.text.strip() for piece in pieces if piece.kind == Kind.TEXT))
        if not number:
            return None
        tex = " ".join(piece.text.removeprefix("\\displaystyle").strip() for piece in pieces if piece.kind != Kind.TEXT)
        formulas += [leaf(Kind.MATH_BLOCK, f"{tex} \\tag{{{number[1]}}}" if number[1] else tex)] if pieces else []
    return branch(Kind.BLOCK, formulas, table)


def _leaves(node: Node) -> list[Node]:
    return [node] if node.text.strip() else [piece for child in node.children for piece in _leaves(child)]


def _formula(tex: str, display: bool) -> Node:
    tex = collapse(COMMENT.sub(" ", tex)).strip()
    if delimited := DELIMITED.fullmatch(tex):
        index = delimited.lastindex or 0
        tex, display = delimited[index].strip(), display or index <= 2
    if wrapped := STYLE_WRAPPER.fullmatch(tex):
        tex = wrapped[1].strip()
    if (len(tex) - len(tex.rstrip("\\"))) % 2:
        tex += ","  # it ended in a control space, and a bare backslash would escape the closing dollar
    return leaf(Kind.MATH_BLOCK if display else Kind.MATH, re.sub(r"(?<!\\)\$", r"\\$", tex))


def _from_script(source: str, media_type: str) -> Node:
    text = source.replace("% <![CDATA[", "").replace("%]]>", "")
    if "mml" in media_type:
        math = LexborHTMLParser(text).css_first("math")
        text = _tex_of(math) if math else ""
    return _formula(text, "display" in media_type)


def _from_rendering(source: LexborNode, node: Node, display: bool) -> Node | None:
    math = source if node.tag.endswith("math") else source.css_first("math")
    if math is None and (carrier := source.css_first("[data-mathml]")):
        math = LexborHTMLParser(carrier.attributes["data-mathml"] or "").css_first("math")
    if math is not None:
        return _formula(_tex_of(math), display or math.attributes.get("display") == "block")
    if drawn := source.css_first("mjx-math, [data-mml-node=math]"):
        return _formula(drawn.attributes.get("data-latex") or to_tex(drawn), display)
    # A sanitiser has removed the MathML's tags, and left the TeX as the last line of their text.
    if (bare := source.css_first(".katex-mathml")) and "\n" in bare.text().strip():
        return _formula(bare.text().strip().rpartition("\n")[2], display)
    if drawn := source.css_first(".katex-html"):
        return _formula(drawn_to_tex(drawn), display)
    return None


def _tex_of(math: LexborNode) -> str:
    for annotation in math.css("annotation"):
        if "tex" in (annotation.attributes.get("encoding") or "").lower().replace("text", ""):
            return annotation.text()
    alternative = math.attributes.get("alttext") or ""
    return alternative if TEX_SIGNS.search(alternative) else to_tex(math) or alternative


def _from_image(image: Node) -> Node | None:
    source, classes = image.get("src"), image.get("class")
    tex = image.get("alt") or image.get("title")
    if FORMULA_SERVICE.search(source):
        query = source.partition("?")[2]
        named = [values[0] for name, values in parse_qs(query).items() if name in ("latex", "chl", "math", "tex")]
        in_address = named[0] if named else unquote(query).replace("&space;", " ")
        tex = tex if TEX_SIGNS.search(tex) or not in_address else in_address
    elif not (
        (FORMULA_CLASS.search(classes) and (TEX_SIGNS.search(tex) or classes in ("latex", "tex", "math")))
        or (classes.startswith("formula") and DELIMITED.fullmatch(tex))
    ):
        return None
    return _formula(tex, bool(DISPLAYED.search(classes))) if tex else None
