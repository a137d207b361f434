"""Recovers each formula's TeX, once, from the markup of the common maths renderers."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from ccrawl_assets.extractors.html.dom import Element
from ccrawl_assets.extractors.html.katex import drawn_to_tex
from ccrawl_assets.extractors.html.mathml import to_tex
from ccrawl_assets.extractors.html.node import NodeView
from ccrawl_assets.extractors.html.parser import parse
from ccrawl_assets.extractors.html.tables import rows_of
from ccrawl_assets.extractors.html.tags import Kind
from ccrawl_assets.extractors.native.memory import collapse

TEX_ATTRIBUTES = ("data-latex", "data-tex", "data-math", "data-formula")
RENDERED = re.compile(r"(?:^|\s)(?:katex(?:-display)?|mwe-math-element|MathJax(?:_\w+)?|MJXc-display)(?:\s|$)")
DISPLAYED = re.compile(r"katex-display|_Display|-display\b|\bdisplay(?:ed)?\b|-block\b")
FORMULA_CLASS = re.compile(r"(?:^|[\s_-])(?:latex|tex|math|equation|formula)(?:[\s_-]|$)", re.I)
FORMULA_SERVICE = re.compile(
    r"codecogs\.com|latex\.php|m(?:ime|ath)tex|cht=tx|/math/render/|/render/math|/equation\?tex=|quicklatex|_images/math/"
)
# MathJax 2 leaves a preview, a rendering and the source script in a row.
MATHJAX_2 = re.compile(r"(?:\S+ )*(?:MathJax|MJXc)")
TEX_SIGNS = re.compile(r"[\\^{=]|\w_\w(?!\w)")
DELIMITED = re.compile(r"\$\$(.*)\$\$|\\\[(.*)\\\]|\$(.*)\$|\\\((.*)\\\)", re.S)
STYLE_WRAPPER = re.compile(r"\{\\(?:display|text|script)style\s(.*)\}", re.S)
EQUATION_TABLE = re.compile(r"eqn|equation|formula|numblk", re.I)
EQUATION_NUMBER = re.compile(r"(?:\(([\w.]{1,12})\))?")
COMMENT = re.compile(r"(?<!\\)%.*\n")
MAX_LEVELS = 120  # of markup in one formula; a deeper one gives its text


class Formula(NamedTuple):
    """With no TeX and no way to make it, it is a second copy of another."""

    tex: str = ""
    display: bool = False
    convert: Callable[[NodeView], str] | None = None  # for markup that is worth converting only if it is kept


def formula(element: Element, kind: int) -> Formula | None:
    classes, tag = element.get("class"), element.tag
    if tag == "script":
        return _from_script(element.text(), element.get("type"))
    if kind == Kind.IMAGE:
        return _from_image(element)
    if MATHJAX_2.match(classes) and _is_copy(classes, element.next):
        return Formula()
    display = bool(DISPLAYED.search(classes)) or element.get("display") in ("block", "true")
    if tex := next(filter(None, map(element.get, TEX_ATTRIBUTES)), ""):
        return _formula(tex, display or tag == "div")
    if kind == Kind.MATH or RENDERED.search(classes):
        return _from_rendering(element, display or element.get("mode") == "display")
    if "math" in classes.split() and not element.children:
        text = element.text().strip()
        if DELIMITED.fullmatch(text) or ("$" not in text and "\\(" not in text and TEX_SIGNS.search(text)):
            return _formula(text, display or tag == "div")
    return None


def _is_copy(classes: str, following: Element | None) -> bool:
    if following is None:
        return False
    if following.tag == "script":
        return following.get("type").startswith("math/")
    return "Preview" in classes and bool(MATHJAX_2.match(following.get("class")))


def equations(table: NodeView) -> list[str] | None:
    """A formula for each row, where a table only aligns and numbers them."""
    if not EQUATION_TABLE.search(table.get("class")):
        return None
    formulas = []
    for cells in rows_of(table):
        leaves = (leaf for cell in cells for leaf in cell.outermost(Kind.TEXT, Kind.MATH, Kind.MATH_BLOCK))
        pieces = [leaf for leaf in leaves if leaf.text.strip()]
        number = EQUATION_NUMBER.fullmatch("".join(piece.text.strip() for piece in pieces if piece.kind == Kind.TEXT))
        if not number:
            return None
        tex = " ".join(piece.text.removeprefix("\\displaystyle").strip() for piece in pieces if piece.kind != Kind.TEXT)
        formulas += [f"{tex} \\tag{{{number[1]}}}" if number[1] else tex] if pieces else []
    return formulas


def _formula(tex: str, display: bool) -> Formula:
    tex = collapse(COMMENT.sub(" ", tex)).strip()
    if delimited := DELIMITED.fullmatch(tex):
        index = delimited.lastindex or 0
        tex, display = delimited[index].strip(), display or index <= 2
    if wrapped := STYLE_WRAPPER.fullmatch(tex):
        tex = wrapped[1].strip()
    if (len(tex) - len(tex.rstrip("\\"))) % 2:
        tex += ","  # it ended in a control space, and a bare backslash would escape the closing dollar
    return Formula(re.sub(r"(?<!\\)\$", r"\\$", tex), display)


def _converted(element: Element, convert: Callable[[Element], str], display: bool) -> Formula:
    def tex(_: NodeView) -> str:
        return _formula(convert(element) if element.height() <= MAX_LEVELS else element.text(), display).tex

    return Formula(display=display, convert=tex)


def _math_in(markup: str) -> Element | None:
    return parse(markup.encode()).root.first("math")


def _from_script(source: str, media_type: str) -> Formula:
    text, display = source.replace("% <![CDATA[", "").replace("%]]>", ""), "display" in media_type
    if "mml" not in media_type:
        return _formula(text, display)
    return _converted(math, _tex_of, display) if (math := _math_in(text)) else Formula()


def _from_rendering(source: Element, display: bool) -> Formula | None:
    math = source if source.tag.endswith("math") else source.first("math")
    if math is None and (carrier := source.first(having="data-mathml")):
        math = _math_in(carrier.get("data-mathml"))
    if math is not None:
        return _converted(math, _tex_of, display or math.get("display") == "block")
    if drawn := source.first("mjx-math") or source.first(having="data-mml-node"):
        return _converted(drawn, lambda drawing: drawing.get("data-latex") or to_tex(drawing), display)
    # A sanitiser has removed the MathML's tags, and left the TeX as the last line of their text.
    if (bare := source.first(of_class="katex-mathml")) and "\n" in bare.text().strip():
        return _formula(bare.text().strip().rpartition("\n")[2], display)
    if drawn := source.first(of_class="katex-html"):
        return _converted(drawn, drawn_to_tex, display)
    return None


def _tex_of(math: Element) -> str:
    for annotation in math.select("annotation"):
        if "tex" in annotation.get("encoding").lower().replace("text", ""):
            return annotation.text()
    alternative = math.get("alttext")
    return alternative if TEX_SIGNS.search(alternative) else to_tex(math) or alternative


def _from_image(image: Element) -> Formula | None:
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
