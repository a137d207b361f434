"""What every file must satisfy before it is kept or published."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow.parquet as pq

from ccrawl_assets.analysis.database import connect, literal_paths
from ccrawl_assets.corpus.columns import columns_of
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.writer import arrow_schema

MIN_PAGES_FOR_YIELD = 20
FILE_CHECKS = {
    "schema": "The file can be read and has the declared columns and types.",
    "counts_add_up": "Pages = rows + skipped + filtered, and the footer agrees with the rows.",
    "doc_id_matches_url": "Every doc_id is the hash of its URL. A URL captured twice is reported, not failed.",
    "one_extractor": "Every row has the footer's extractor stamp.",
    "no_empty_markdown": "No row has empty Markdown.",
    "yield": "At least min_yield of the pages that no filter removed gave a row.",
}
TEXT_CHECKS = ("no_empty_markdown", "yield")  # a refetch has a row for every URL, with text or without
FIGURES = r"""
    SELECT count(*),
           coalesce(sum(strlen(markdown)), 0),
           count(*) FILTER (markdown_length IS DISTINCT FROM strlen(markdown)),
           count(*) FILTER (doc_id IS DISTINCT FROM left(sha256(url), 32)),
           count(*) - count(DISTINCT url),
           count(*) FILTER (extractor IS DISTINCT FROM $stamp),
           count(*) FILTER (markdown IS NULL OR NOT regexp_matches(markdown, '\S'))
    FROM read_parquet($paths, hive_partitioning = false)
"""


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class CheckedFile:
    summary: Summary
    findings: list[Finding]

    @property
    def problems(self) -> str:
        return "; ".join(f"{finding.check}: {finding.detail}" for finding in self.findings if not finding.passed)


def checks_for(pipeline: str) -> list[str]:
    return [name for name in FILE_CHECKS if pipeline == "export" or name not in TEXT_CHECKS]


def check_file(path: Path, summary: Summary, min_yield: float) -> CheckedFile:
    expected, actual = arrow_schema(columns_of(summary.recipe)), pq.read_schema(path)
    if not actual.equals(expected):
        differing = sorted({field.name for field in set(actual) ^ set(expected)}) or ["their order"]
        return CheckedFile(summary, [Finding("schema", False, f"the columns differ in {', '.join(differing)}")])
    try:
        with connect(threads=1) as database:
            figures = database.execute(FIGURES, {"paths": literal_paths([path]), "stamp": summary.extractor}).fetchall()
    except duckdb.Error as error:
        return CheckedFile(summary, [Finding("schema", False, f"unreadable: {str(error).splitlines()[0]}")])
    rows, markdown_bytes, wrong_lengths, wrong_ids, repeats, other_stamps, empty = figures[0]
    skipped, filtered = summary.skipped.total(), summary.filtered.total()
    offered = summary.pages - filtered - summary.skipped["not_a_page"]  # an index also lists redirects and PDFs
    adds_up = (rows, rows + skipped + filtered, markdown_bytes) == (summary.rows, summary.pages, summary.markdown_bytes)
    findings = [
        Finding("schema", True, f"{len(expected)} columns"),
        Finding(
            "counts_add_up",
            adds_up and not wrong_lengths,
            (
                f"{summary.pages} pages, {rows} rows, {skipped} skipped, {filtered} "
                f"filtered, {wrong_lengths} wrong lengths"
            ),
        ),
        Finding("doc_id_matches_url", not wrong_ids, f"{wrong_ids} wrong ids, {repeats} URLs captured again"),
        Finding("one_extractor", not other_stamps, f"{other_stamps} rows not stamped {summary.extractor}"),
        Finding("no_empty_markdown", not empty, f"{empty} empty rows"),
        Finding(
            "yield",
            offered < MIN_PAGES_FOR_YIELD or rows >= min_yield * offered,
            f"{rows} rows from {offered} pages, with --min-yield {min_yield}",
        ),
    ]
    return CheckedFile(
        summary, [finding for finding in findings if finding.check in checks_for(summary.recipe.pipeline)]
    )
