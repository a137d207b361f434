"""Field-level ground truth: RWDE's text files, and SWDE's from which they derive."""

import re
from pathlib import Path
from typing import NamedTuple

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.textfile import read_lines

RWDE_ROW = re.compile(r'(\d+) +"(.*?)" +(\d{1,9})(?:[ \t](.*))?', re.A | re.S)
SWDE_ROW = re.compile(r"(\d+)\t()(\d{1,9})(?:\t(.*))?", re.A | re.S)
COUNTS = re.compile(r"(\d{1,12})\s+(\d{1,12})(?:\s+\d+){1,2}", re.A)


class TruthRow(NamedTuple):
    url: str
    values: list[str]


class Truth(NamedTuple):
    heading: list[str]
    rows: dict[str, TruthRow]  # by page id


def read_truth(path: Path) -> Truth:
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    if len(lines) < 2 or not (counts := COUNTS.fullmatch(lines[1][1].strip())):
        raise UsageError(
            f"{path}, line {lines[1][0] if lines[1:] else 1}: expected a heading, then the counts of pages and values."
        )
    heading = lines[0][1].strip()
    is_swde = heading.count("\t") == 2
    truth = Truth(heading.split(None, 2 if is_swde else 4), {})
    for number, line in lines[2:]:
        row = (SWDE_ROW if is_swde else RWDE_ROW).fullmatch(line.lstrip())
        if not row:
            raise UsageError(f'{path}, line {number}: expected a page id, its "URL", a count and the values.')
        values = [
            value
            for part in (row[4] or "").split("\t")
            if (value := part.strip()) and not (row[3] == "0" and value == "<NULL>")
        ]
        if len(values) != int(row[3]):
            raise UsageError(
                f"{path}, line {number}: the count is {row[3]}, but {len(values)} values follow. Separate them by tabs."
            )
        if row[1] in truth.rows:
            raise UsageError(f"{path}, line {number}: page {row[1]} is listed twice.")
        truth.rows[row[1]] = TruthRow(row[2], values)
    found = len(truth.rows), sum(len(row.values) for row in truth.rows.values())
    # SWDE's counts mean other things, and its files are often excerpts.
    if not is_swde and found != (int(counts[1]), int(counts[2])):
        raise UsageError(
            f"{path}, line {lines[1][0]}: it states {counts[1]} pages and {counts[2]} "
            f"values, but has {found[0]} and {found[1]}."
        )
    return truth


def write_truth(path: Path, truth: Truth) -> None:
    total = sum(len(row.values) for row in truth.rows.values())
    lines = [" ".join(truth.heading), f"{len(truth.rows)} {total} {total}"]
    for page_id, (url, values) in truth.rows.items():
        address = re.sub(r'["\s]', lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)
        lines.append(f'{page_id} "{address}" {len(values)} ' + "\t".join(" ".join(value.split()) for value in values))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line.rstrip(' ')}\n" for line in lines), "utf-8")
