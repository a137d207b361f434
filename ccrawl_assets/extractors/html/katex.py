"""TeX from the boxes that KaTeX draws, for pages that ship nothing else."""

from selectolax.lexbor import LexborNode

from ccrawl_assets.extractors.html.mathml import FUNCTION, SYMBOLS, group, tidy


def drawn_to_tex(drawing: LexborNode) -> str:
    return tidy(_convert(drawing))


def _convert(node: LexborNode) -> str:
    if node.is_text_node:
        text = (node.text_content or "").replace("\u200b", "")
        return f"\\{text} " if FUNCTION.fullmatch(text) else text.translate(SYMBOLS)
    classes = (node.attributes.get("class") or "").split()
    if not {"mfrac", "sqrt", "msupsub", "op-limits"}.intersection(classes) or not (stack := node.css_first(".vlist")):
        return "".join(map(_convert, node.iter(include_text=True)))
    boxes = [tex for box in stack.iter() if (tex := _convert(box).strip())] or [""]  # from the bottom up
    # Only a stack that reaches below the line has a second row.
    descends = bool(stack.parent and stack.parent.next)
    if "mfrac" in classes:
        return f"\\frac{{{boxes[-1]}}}{{{boxes[0]}}}"
    if "sqrt" in classes:
        return f"\\sqrt{{{boxes[0]}}}"
    below = f"_{group(boxes.pop(0))}" if descends else ""
    operator = boxes.pop(0) if boxes and "op-limits" in classes else ""
    return operator + below + (f"^{group(boxes[0])}" if boxes else "")
