"""Cheap measures of a document's quality, read from its Markdown."""

import re

FENCED = re.compile(r"^(?:[> ]|[-\d.)]+ )*+(`{3,})[^`\n]*\n.*?^[> ]*\1$", re.S | re.M)
CODE_SPAN = re.compile(r"(?<![\\`])(`+)(?!`)[^\n]*?(?<!`)\1(?!`)")
TARGET = r"\((?:[^\s()]|\([^\s()]*\))*+\)"
IMAGE = re.compile(rf"!\[[^\[\]]*+\]{TARGET}")
LINK = re.compile(rf"\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]{TARGET}")
TABLE_RULE = re.compile(r"^[> ]*\|(?: --- \|)+$", re.M)
FORMULA = re.compile(r"\$\$[^$\n]+\$\$|(?<![\\$])\$(?=[^\s$])[^$\n]*[^\s$\\]\$(?!\d)")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}][^\s{UNSPACED}]*")
SENTENCE_ENDS = tuple(".!?…。！？؟۔।॥።։")
AFTER_SENTENCE = " *_~\"'”’»)」』"


def signals(markdown: str) -> dict[str, int | float]:
    text, code_blocks = FENCED.subn("", markdown)
    text, tables = TABLE_RULE.subn("", text)
    formulas = len(FORMULA.findall(CODE_SPAN.sub("", text))) if "$" in text else 0
    text = IMAGE.sub("", text)
    link_chars = sum(map(len, LINK.findall(text)))
    text = LINK.sub(r"\1", text)
    lines = [line for line in (line.strip("> \t") for line in text.splitlines()) if line and line != "---"]
    sentences = sum(line.rstrip(AFTER_SENTENCE).endswith(SENTENCE_ENDS) for line in lines)
    return {
        "word_count": len(WORD.findall(text)),
        "repeated_line_share": _share(len(lines) - len(set(lines)), len(lines)),
        "link_text_share": _share(link_chars, sum(map(len, lines))),
        "sentence_line_share": _share(sentences, len(lines)),
        "code_block_count": code_blocks,
        "table_count": tables,
        "formula_count": formulas,
    }


def _share(part: int, whole: int) -> float:
    return round(min(part / whole, 1.0), 4) if whole else 0.0
