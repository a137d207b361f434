"""Markdown without its link targets, images or chosen lines. Blocks that have none stay as they are, byte for byte."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ccrawl_assets.extractors.markdown import pipe_table
from ccrawl_assets.text.lines import split_at_code, split_lines
from ccrawl_assets.text.paragraph import rewritten

ITEM_MARK = re.compile(r"[-*+]|\d+[.)]")
TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\|(?: *+:?-++:? *+)?)++\s*")
CELL_BORDER = re.compile(r"(?<!\\)\|")
CLOSING_HASHES = re.compile(r"(?:^|(?<= ))(?=#+$)")
DEFINITION = re.compile(r"""^\[([^\[\]\n^\\]{1,99})\]: +(\S*[./]\w\S*|https?:\S+)(?: ["'(].*["')])? *$\n*""", re.M)
REFERENCE = re.compile(r"(?<!\\)\[([^\[\]\n]{1,999}+)\](?:\[([^\[\]\n]{0,99}+)\])?(?!\()")
PADDED = re.compile(r"(?<!\\)\]\( {1,9}(https?:[^\s()]{1,2000}+) {0,9}\)")
EMPTY_SCRIPT = re.compile(r"<(su[bp])></\1>")


class Line(NamedTuple):
    kind: str  # `blank`, `rule`, `words` or `code`; `gone` once nothing is left of it
    marks: str  # of quotes, lists and headings
    text: str

    @property
    def opens_item(self) -> bool:
        return bool(self.marks.strip(" \t>#"))

    @property
    def indent(self) -> str:
        """What stands before the lines that continue it."""
        return ITEM_MARK.sub(lambda mark: " " * len(mark[0]), self.marks.partition("#")[0])


def without_markup(markdown: str, links: bool, images: bool) -> str:
    """`links` and `images` say which of the two are kept."""
    if links and (images or "![" not in markdown):
        return markdown
    if "](" not in (markdown := _with_plain_targets(markdown)):
        return markdown
    lines: list[Line] = []
    for block in _blocks(markdown):
        has_markup = block[0].kind == "words" and any("](" in line.text for line in block)
        rewrite = _table if block[1:] and TABLE_RULE.fullmatch(block[1].text) else _paragraph
        lines += rewrite(block, links, images) if has_markup else block
    if any(line.kind == "gone" for line in lines):
        lines = _closed_up(lines)
    return "\n".join(line.marks + line.text for line in lines) + "\n" * (bool(lines) and markdown.endswith("\n"))


def without_lines(markdown: str, numbers: Collection[int]) -> str:
    lines = [Line("gone" if at in numbers else kind, *rest) for at, (kind, *rest) in enumerate(split_lines(markdown))]
    return "\n".join(line.marks + line.text for line in _closed_up(lines)) + "\n" * markdown.endswith("\n")


def _with_plain_targets(markdown: str) -> str:
    """Other tools write `[text][1]` with `[1]: address` below it, or pad an address with spaces."""
    if "]: " not in markdown and "]( " not in markdown:
        return markdown
    parts = split_at_code(markdown)
    targets = {found[1].lower(): found[2] for part in parts[::2] for found in DEFINITION.finditer(part)}

    def inline(found: re.Match[str]) -> str:
        target = targets.get((found[2] or found[1]).lower())
        return f"[{found[1]}]({target})" if target else found[0]

    parts[::2] = (REFERENCE.sub(inline, DEFINITION.sub("", PADDED.sub(r"](\1)", part))) for part in parts[::2])
    return "".join(parts).rstrip("\n") + "\n" * markdown.endswith("\n") if targets else "".join(parts)


def _blocks(markdown: str) -> Iterator[list[Line]]:
    """The lines of a paragraph or a table together, and any other line alone."""
    block: list[Line] = []
    for line in map(Line._make, split_lines(markdown)):
        if block and not (line.kind == "words" == block[0].kind and _continues(block[0], line)):
            yield block
            block = []
        elif len(block) > 1 and TABLE_RULE.fullmatch(line.text):  # a table's header may follow a paragraph at once
            yield block[:-1]
            block = block[-1:]
        block.append(line)
    yield block


def _continues(first: Line, line: Line) -> bool:
    opens_quote = line.marks.count(">") > first.marks.count(">")
    return not (opens_quote or line.opens_item or "#" in first.marks + line.marks)


def _paragraph(block: list[Line], links: bool, images: bool) -> list[Line]:
    first, place = block[0], "heading" if "#" in block[0].marks else "block"
    text = rewritten("\n".join(line.text for line in block), links, images, place)
    if text is None:
        return block
    if not (text := EMPTY_SCRIPT.sub("", text).strip()):
        return [first._replace(kind="gone")]
    if place == "heading" and text.endswith("#"):
        text = CLOSING_HASHES.sub(r"\\", text, count=1)
    if not any(line.text.endswith(("  ", "\\")) for line in block[:-1]):
        text = text.replace("  \n", "\n")  # the lines were only wrapped
    return _under(first, text)


def _table(block: list[Line], links: bool, images: bool) -> list[Line]:
    def cell(text: str) -> str:
        new = rewritten(text.strip().replace("\\|", "|"), links, images, "cell") if "](" in text else None
        if new is None:
            return text
        new = EMPTY_SCRIPT.sub("", new).replace("|", "\\|")
        return f" {new} " if text.startswith(" ") else new

    before = [CELL_BORDER.split(line.text) for line in block]
    after = [list(map(cell, row)) for row in before]
    filled = [
        [{n: text.strip() for n, text in enumerate(row) if text.strip()} for row in rows] for rows in (before, after)
    ]
    if sum(map(len, filled[0])) == sum(map(len, filled[1])):
        return [line._replace(text="|".join(row)) for line, row in zip(block, after, strict=True)]
    text = pipe_table.lines(filled[1][0], filled[1][2:])
    return _under(block[0], text) if text else [block[0]._replace(kind="gone")]


def _under(first: Line, text: str) -> list[Line]:
    return [Line("words", first.indent if n else first.marks, line) for n, line in enumerate(text.split("\n"))]


def _closed_up(lines: list[Line]) -> list[Line]:
    """Without the lines that are gone, and without the blank lines and rules that only parted them from others."""
    kept: list[Line] = []
    gap: list[Line] = []
    for line in lines:
        if line.kind in ("blank", "gone") or (line.kind == "rule" and gap):
            gap.append(line)
        else:
            is_hole = any(between.kind == "gone" for between in gap)
            kept += _bridge(kept[-1] if kept else None, gap, line) if is_hole else [*gap, line]
            gap = []
    return kept + ([] if any(line.kind == "gone" for line in gap) else gap)


def _bridge(above: Line | None, gap: list[Line], below: Line) -> list[Line]:
    """What stands in place of a gap, with the line below it."""
    lines = [*gap, below]
    is_list_tight = next(
        (not at or gap[at - 1].kind != "blank" for at, line in enumerate(lines) if line.opens_item), False
    )
    for gone in reversed(gap):  # an item's marker moves to what is left of the item
        if gone.kind == "gone" and gone.opens_item:
            marks = gone.marks.partition("#")[0]
            shared = len(marks)
            while shared and not below.marks.startswith(gone.indent[:shared]):
                shared = marks.rstrip().rfind(" ", 0, shared - 1) + 1
            below = below._replace(marks=marks[:shared] + below.marks[shared:])
    if above is None:
        return [below]
    blanks = [line for line in gap if line.kind == "blank"]
    blank = min(blanks, key=lambda line: len(line.marks), default=Line("blank", above.indent.rstrip(), ""))
    if rule := next((line for line in gap if line.kind == "rule"), None):
        return [blank, rule, blank, below]
    is_in_list = bool(above.indent.strip(">").removeprefix(" " * (">" in above.indent)))
    # A number other than 1 cannot interrupt a paragraph.
    starts_numbers = len(below.marks) > len(above.marks) + 1 and below.marks.strip()[-1:] in ".)"
    return [below] if below.opens_item and is_list_tight and is_in_list and not starts_numbers else [blank, below]
