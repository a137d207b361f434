"""What every file must satisfy before it is kept or published."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus.calls import Send, do_here
from ccrawl_assets.corpus.figures import figures_of
from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.corpus.seal import examine
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.storage.tables import arrow_schema
from ccrawl_assets.support.errors import BadContent, Failure
from ccrawl_assets.support.units import counted

MIN_PAGES_FOR_YIELD = 20
# These say nothing of the extractor. An index also lists redirects, and older crawls cut many PDFs short.
NO_TEXT_TO_FIND = ("not_a_page", "scanned_pdf", "encrypted_pdf", "cut_off_pdf")
FIRST_RELEASE_ENDS = ("license", "formula_count")  # its last column, without and with --signals
FILE_CHECKS = {
    "schema": "Every byte is as it was written, and the file has the declared columns and types.",
    "counts_add_up": "Pages = rows + skipped + filtered, and the footer agrees with the rows.",
    "doc_id_matches_url": "Every doc_id is the hash of its URL. A URL captured twice is reported, not failed.",
    "one_extractor": "Every row has the footer's extractor stamp.",
    "no_empty_markdown": "No row has empty Markdown.",
    "yield": "At least min_yield of the pages that no filter removed gave a row, and most raised no error.",
}
TEXT_CHECKS = ("no_empty_markdown", "yield")  # a refetch has a row for every URL, with text or without


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class CheckedFile:
    summary: Summary
    findings: list[Finding]
    sha256: str = ""  # of the bytes that were checked; empty where they are damaged

    @property
    def problems(self) -> str:
        return "; ".join(f"{finding.check}: {finding.detail}" for finding in self.findings if not finding.passed)


def checks_for(pipeline: Mode) -> list[str]:
    return [name for name in FILE_CHECKS if not (pipeline.is_live and name in TEXT_CHECKS)]


def checked_earlier(summary: Summary) -> CheckedFile:
    findings = (Finding(name, True, "checked before its upload") for name in checks_for(summary.recipe.pipeline))
    return CheckedFile(summary, list(findings))


def _wrong_columns(actual: pa.Schema, summary: Summary) -> list[str]:
    """A file has the columns that its footer lists. Those that were appended since it was written are not missed."""
    declared = arrow_schema(summary.recipe.built_in_columns)
    last_of_first_release = max(map(declared.get_field_index, FIRST_RELEASE_ENDS))
    expected = summary.columns or declared.names[: last_of_first_release + 1]
    mistyped = [field.name for field in actual if field.name in declared.names and field != declared.field(field.name)]
    differing = sorted({*actual.names} ^ {*expected})
    return mistyped + (differing or ([] if actual.names == expected else ["their order"]))


def check_file(path: Path, summary: Summary, min_yield: float, send: Send = do_here) -> CheckedFile:
    is_sealed, sha256 = send(examine, path).result()
    try:
        if not is_sealed:
            _require_readable(path, summary)
        return CheckedFile(summary, _findings(path, summary, min_yield, send), sha256)
    except FileNotFoundError:
        raise
    except (Failure, OSError, UnicodeError, pa.ArrowException) as error:
        return CheckedFile(summary, [Finding("schema", False, f"damaged: {str(error).splitlines()[0]}")])


def _require_readable(path: Path, summary: Summary) -> None:
    """Files of the first release have no seal, so reading every column is the best test of them."""
    if summary.columns:
        raise BadContent("its bytes are not those that were written")
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(256):
            batch.validate(full=True)


def _findings(path: Path, summary: Summary, min_yield: float, send: Send) -> list[Finding]:
    schema = pq.read_schema(path)
    if differing := _wrong_columns(schema, summary):
        return [Finding("schema", False, f"the columns differ in {', '.join(differing)}")]
    figures = figures_of(path, summary.extractor, send)
    rows, markdown_bytes, repeats = figures["rows"], figures["markdown_bytes"], figures["repeats"]
    wrong_lengths = figures["wrong_lengths"]
    wrong_ids, other_stamps, empty = figures["wrong_ids"], figures["other_stamps"], figures["empty"]
    skipped, filtered = summary.skipped.total(), summary.filtered.total()
    offered = summary.pages - filtered - sum(summary.skipped[reason] for reason in NO_TEXT_TO_FIND)
    adds_up = (rows, rows + skipped + filtered, markdown_bytes) == (summary.rows, summary.pages, summary.markdown_bytes)
    findings = [
        Finding("schema", True, f"{len(schema)} columns"),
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
            (offered < MIN_PAGES_FOR_YIELD or rows >= min_yield * offered) and not summary.is_mostly_errors,
            f"{counted(rows, 'row')} from {counted(offered, 'page')}, "
            + (
                "as the extractor or a stage keeps failing"
                if summary.is_mostly_errors
                else f"with --min-yield {min_yield}"
            ),
        ),
    ]
    return [finding for finding in findings if finding.check in checks_for(summary.recipe.pipeline)]
