"""Cheap measures of a document's quality, read from its Markdown."""

import re
from dataclasses import dataclass

from ccrawl_assets.document import Document
from ccrawl_assets.engine.step import Step
from ccrawl_assets.steps.markup import LINK_SHARES, UNREWRITTEN
from ccrawl_assets.support.declare import Column, option
from ccrawl_assets.text.letters import ends_a_sentence
from ccrawl_assets.text.lines import split_at_code

TARGET = r"\((?:[^\s()]|\([^\s()]*\))*+(?: \"[^\"\n]*\")?\)"
IMAGE = re.compile(rf"!\[[^\[\]]*+\]{TARGET}")
LINK = re.compile(rf"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]{TARGET}")
TABLE_RULE = re.compile(r"^[> ]*\|(?: --- \|)+$", re.M)
FORMULA = re.compile(r"\$\$[^$\n]+\$\$|(?<![\\$])\$(?=[^\s$])[^$\n]*[^\s$\\]\$(?!\d)")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}][^\s{UNSPACED}]*")
AFTER_SENTENCE = " *_~\"'”’»)」』"


@dataclass(frozen=True)
class Signals(Step):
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
    summary = "Measure quality signals."

    def measure(self, document: Document) -> None:
        columns = document.columns
        columns |= signals(document.markdown)
        if LINK_SHARES[0] in columns:
            columns["link_text_share"] = signals(columns[UNREWRITTEN])["link_text_share"]


def signals(markdown: str) -> dict[str, int | float]:
    parts = split_at_code(markdown) if "`" in markdown else [markdown]
    unfenced = [part for at, part in enumerate(parts) if not (at % 2 and "\n" in part)]
    text, tables = TABLE_RULE.subn("", "".join(unfenced))
    code_blocks, formulas = len(parts) - len(unfenced), len(FORMULA.findall("".join(parts[::2]))) if "$" in text else 0
    text = IMAGE.sub("", text)
    link_chars = sum(map(len, LINK.findall(text)))
    text = LINK.sub(r"\1", text)
    lines = [line for line in (line.strip("> \t") for line in text.splitlines()) if line and line != "---"]
    sentences = sum(ends_a_sentence(line.rstrip(AFTER_SENTENCE)[-1:].strip(";")) for line in lines)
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
