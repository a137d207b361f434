"""Cheap measures of a document's quality, read from its Markdown."""

import re
from dataclasses import dataclass

from ccrawl_assets.document import Document
from ccrawl_assets.steps import syntax
from ccrawl_assets.steps.base import BuiltInStage
from ccrawl_assets.support.declare import Column, option

WITH_LINKS = "_with_links"  # the extracted text as it would be with link targets, where those are left out
FENCED = re.compile(syntax.FENCED, re.S | re.M)
CODE_SPAN, IMAGE, LINK = map(re.compile, (syntax.CODE_SPAN, syntax.IMAGE, syntax.LINK))
TABLE_RULE = re.compile(r"^[> ]*\|(?: --- \|)+$", re.M)
FORMULA = re.compile(r"\$\$[^$\n]+\$\$|(?<![\\$])\$(?=[^\s$])[^$\n]*[^\s$\\]\$(?!\d)")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}][^\s{UNSPACED}]*")
SENTENCE_ENDS = tuple(".!?…。！？؟۔।॥።։")
AFTER_SENTENCE = " *_~\"'”’»)」』"


@dataclass(frozen=True)
class Signals(BuiltInStage):
    signals: bool = option(False, "append columns of quality signals")

    columns = (
        Column("word_count", "int64", "Words; each Chinese or Japanese character counts as one"),
        Column("repeated_line_share", "float64", "Share of lines that repeat an earlier one"),
        Column("link_text_share", "float64", "Share of the text that stands in links"),
        Column("sentence_line_share", "float64", "Share of lines that end a sentence"),
        Column("code_block_count", "int64", "Fenced code blocks"),
        Column("table_count", "int64", "Tables"),
        Column("formula_count", "int64", "Formulas"),
    )

    def sentence(self) -> str:
        return "Measure quality signals."

    def apply(self, documents: list[Document]) -> None:
        for document in documents:
            document.columns |= signals(document.markdown)
            if linked := document.columns.pop(WITH_LINKS, None):
                document.columns["link_text_share"] = signals(linked)["link_text_share"]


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
