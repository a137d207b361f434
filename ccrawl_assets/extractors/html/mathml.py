"""Presentation MathML to TeX. MathJax 3's drawn output mirrors the same elements and is read too."""

import re
import unicodedata

from ccrawl_assets.extractors.html.dom import Element

GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
NAMED_SYMBOLS = (
    "∑sum ∏prod ∫int ∬iint ∮oint ∞infty ∂partial ∇nabla ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ≤leq ≥geq ≠neq ≈approx "
    "≡equiv ∼sim ∝propto ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ∪cup ∩cap ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee "
    "→to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇔Leftrightarrow ↦mapsto …ldots ⋯cdots ⟨langle ⟩rangle ⊗otimes ⊕oplus "
    "⊥perp ℏhbar ℓell ϕphi ϵepsilon ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil \\backslash"
)


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return f"\\{name.title() if letter.isupper() else name} "


SYMBOLS = str.maketrans(
    {letter: _greek_command(letter) for letter in GREEK}
    | {entry[0]: f"\\{entry[1:]} " for entry in NAMED_SYMBOLS.split()}
    | {char: "\\" + char for char in "{}%#&_"}
    | {"−": "-", "′": "'", "∗": "*"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")
)
FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|max|min|sup|inf|det|gcd|dim|arg")
ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "overline", "‾": "overline", "―": "overline", "~": "tilde", "˜": "tilde"}
ACCENTS |= {"\\to": "vec", "\u20d7": "vec", "˙": "dot", "¨": "ddot", "⏞": "overbrace"}
FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
TAKES_LIMITS = ("\\sum", "\\prod", "\\int", "\\lim", "\\max", "\\min", "\\sup", "\\inf")
TOKENS = ("mi", "mn", "mo", "mtext", "ms")
SILENT = ("annotation", "annotation-xml", "mphantom", "none", "surd", "defs")
PRESCRIPTS = "{}"  # marks where the scripts before the base begin
GLYPH_CODE = re.compile(r"(?:^|mjx-c)([0-9A-F]{2,5})\b", re.M)
NEEDLESS_SPACE = re.compile(r"(\\[a-zA-Z]+) +(?=[_^})\]]|$)")


def to_tex(math: Element) -> str:
    return tidy(_convert(math))


def tidy(tex: str) -> str:
    return NEEDLESS_SPACE.sub(r"\1", tex).strip()


def _name(node: Element) -> str:
    return node.get("data-mml-node") or node.tag.rpartition(":")[2].removeprefix("mjx-")


def group(tex: str) -> str:
    return tex if len(tex) == 1 else f"{{{tex}}}"


def _base(tex: str) -> str:
    return tex if re.fullmatch(r"\\[a-zA-Z]+ ?|[\d.]+|.|.*[)\]]", tex) else f"{{{tex}}}"


def _scripts(pairs: list[str]) -> str:
    """Of subscripts and superscripts in turn, some of them empty."""
    return "".join("_^"[index % 2] + group(tex) for index, tex in enumerate(pairs) if tex)


def _arguments(node: Element) -> list[str]:
    """The TeX of each child, looking through the boxes that MathJax adds for layout."""
    arguments = []
    for child in node.children:
        name = _name(child)
        if name.startswith("m") or name in ("TeXAtom", "texatom", "semantics", "none"):
            arguments.append(_convert(child))
        elif name not in SILENT:
            arguments += _arguments(child)
    return arguments


def _token(node: Element, name: str) -> str:
    text = node.text().strip()
    if not text:
        glyphs = node.select(having="data-c") or node.select("mjx-c")
        codes = GLYPH_CODE.findall("\n".join(glyph.get("data-c") or glyph.get("class") for glyph in glyphs))
        text = unicodedata.normalize("NFKC", "".join(chr(int(code, 16)) for code in codes))
    if FUNCTION.fullmatch(text):
        return f"\\{text} "
    if name in ("mtext", "ms"):
        return "\\text{" + re.sub(r"([{}%#&_])", r"\\\1", node.text() or text) + "}" if text else " "
    tex = text.translate(SYMBOLS)
    font = FONTS.get(node.get("mathvariant")) or ("mathrm" if name == "mi" and len(text) > 1 else "")
    return f"\\{font}{{{tex}}}" if font else tex


def _convert(node: Element) -> str:
    name = _name(node)
    if name in SILENT:
        return ""
    if name in TOKENS:
        return _token(node, name)
    parts = _arguments(node)
    first, second, third = [*parts, "", "", ""][:3]
    if node.tag == "mjx-msubsup":
        second, third = third, second  # drawn top to bottom
    elif node.tag == "mjx-munderover":
        first, second, third = second, third, first
    elif node.tag in ("mjx-mover", "mjx-mroot"):
        first, second = second, first
    match name:
        case "mfrac":
            command = "binom" if node.get("linethickness") in ("0", "0pt", "0px") else "frac"
            return f"\\{command}{{{first}}}{{{second}}}"
        case "msqrt":
            return "\\sqrt{" + "".join(part for part in parts if part != "√") + "}"
        case "mroot":
            return f"\\sqrt[{second}]{{{first}}}"
        case "msup" if second and not second.strip("'"):
            return _base(first) + second
        case "msup":
            return f"{_base(first)}^{group(second)}"
        case "msub":
            return f"{_base(first)}_{group(second)}"
        case "msubsup" | "munderover":
            return _base(first) + _scripts([second, third])
        case "mprescripts":
            return PRESCRIPTS
        case "mmultiscripts":
            split = parts.index(PRESCRIPTS) if PRESCRIPTS in parts else len(parts)
            before = _scripts(parts[split + 1 :])
            return (before and "{}" + before) + _base(first) + _scripts(parts[1:split])
        case "mover" if second.strip() in ACCENTS:
            return f"\\{ACCENTS[second.strip()]}{{{first}}}"
        case "mover" | "munder" if first.strip() in TAKES_LIMITS:
            return f"{first}{'^' if name == 'mover' else '_'}{group(second)}"
        case "mover" | "munder":
            return f"\\{name[1:]}set{{{second}}}{{{first}}}"
        case "mfenced":
            opening, closing = node.get("open", "("), node.get("close", ")")
            separator = node.get("separators", ",")[:1]
            return opening.translate(SYMBOLS) + separator.join(parts) + closing.translate(SYMBOLS)
        case "mtable":
            return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "mspace":
            return "\\,"
        case "semantics":
            return first
    return "".join(parts) if parts else "".join(text for text in node.content if isinstance(text, str)).strip()
