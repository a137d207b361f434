"""TeX from the boxes that KaTeX draws, for pages that ship nothing else."""

from ccrawl_assets.extractors.html.dom import Element
from ccrawl_assets.extractors.html.mathml import FUNCTION, SYMBOLS, group, tidy

STACKING = frozenset(("mfrac", "sqrt", "msupsub", "op-limits"))


def drawn_to_tex(drawing: Element) -> str:
    return tidy(_convert(drawing))


def _convert(node: Element | str) -> str:
    if isinstance(node, str):
        text = node.replace("\u200b", "")
        return f"\\{text} " if FUNCTION.fullmatch(text) else text.translate(SYMBOLS)
    classes = node.get("class").split()
    if STACKING.isdisjoint(classes) or not (stack := node.first(of_class="vlist")):
        return "".join(map(_convert, node.content))
    boxes = [tex for box in stack.children if (tex := _convert(box).strip())] or [""]  # from the bottom up
    # Only a stack that reaches below the line has a second row.
    descends = bool(stack.parent and stack.parent.next)
    if "mfrac" in classes:
        return f"\\frac{{{boxes[-1]}}}{{{boxes[0]}}}"
    if "sqrt" in classes:
        return f"\\sqrt{{{boxes[0]}}}"
    below = f"_{group(boxes.pop(0))}" if descends else ""
    operator = boxes.pop(0) if boxes and "op-limits" in classes else ""
    return operator + below + (f"^{group(boxes[0])}" if boxes else "")
