"""`dedup`: refine's step for duplicates alone, which gives counts and the list of rows to keep."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ccrawl_assets.options import Options
from ccrawl_assets.refine.decisions import last_pass
from ccrawl_assets.refine.flow import Flow
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.measures import ROW
from ccrawl_assets.refine.passes import Batch
from ccrawl_assets.refine.plan import RefinePlan
from ccrawl_assets.refine.workspace import Watcher, Workspace
from ccrawl_assets.steps.duplicates import CLUSTER_SIZE, Duplicates
from ccrawl_assets.steps.text_size import TextSize
from ccrawl_assets.storage.database import insert
from ccrawl_assets.storage.tables import doc_ids, strings
from ccrawl_assets.support.errors import Failure, UsageError

LARGEST = "SELECT cluster_size, url FROM kept WHERE cluster_size > 1 ORDER BY cluster_size DESC, file, row LIMIT 5"
FORMATS = {".parquet": "FORMAT parquet, COMPRESSION zstd", ".jsonl": "FORMAT json", ".tsv": "HEADER, DELIMITER '\t'"}
# Extractors are kept apart: one page through two of them is a comparison, not a duplicate.
STEPS = [TextSize(), Duplicates(keep="longest, then first", dedup_across="extractor")]
KEPT = "CREATE TABLE kept (file TEXT, row BIGINT, doc_id TEXT, url TEXT, cluster_size BIGINT)"


@dataclass(frozen=True)
class DuplicateCounts:
    files: int
    rows: int
    exact_duplicates: int
    near_duplicates: int
    kept: int
    clusters: int  # with more than one row
    markdown_bytes: int
    kept_bytes: int
    largest: list[dict[str, Any]]


def find_duplicates(typed: str, keep_list: Path | None, watcher: Watcher) -> DuplicateCounts:
    if keep_list and _holds_rows(keep_list):
        raise UsageError(f"--keep-list {keep_list} would overwrite a file of the corpus. Name another.")
    with tempfile.TemporaryDirectory() as scratch:
        plan, counts = RefinePlan(Options(inputs=(typed,), out=scratch, min_free_gb=0), steps=STEPS), Counter[str]()
        with closing(Flow(plan, watcher)) as flow:
            survey = flow.listed()
            if not (
                files := [
                    file for file in survey.inputs if file.has("markdown") and not file.takes_text and file.has("url")
                ]
            ):
                raise UsageError(f"{typed} holds no Markdown Parquet files.")
            last = last_pass(space := flow.workspace(replace(survey, inputs=files)))
            with space.database() as database:
                database.execute(KEPT)
                kept = insert(
                    database,
                    "kept",
                    (t for file, judged in last.run(files) for t in _kept(space, file, judged, counts)),
                )
                counts.update(space.store.get(last.before[0].decisions_name()).facts)
                largest = database.execute(LARGEST).fetchall()
                if keep_list:
                    _write(database, keep_list)
    exact, near = counts["exact_copies"], counts["duplicates"] - counts["exact_copies"]
    listed, sizes = [{"rows": rows, "url": url} for rows, url in largest], (counts["bytes"], counts["kept"])
    return DuplicateCounts(len(files), kept + exact + near, exact, near, kept, counts["clusters"], *sizes, listed)


def _kept(space: Workspace, file: Input, judged: Iterator[Batch], counts: Counter[str]) -> Iterator[pa.Table]:
    name = file.name.removeprefix(f"{space.plan.inputs[0]}/")
    for rows, verdicts, _ in judged:
        is_kept, sizes = verdicts["step"].is_null(), pc.binary_length(strings(rows, "markdown"))
        counts.update(bytes=pc.sum(sizes).as_py() or 0, kept=pc.sum(sizes.filter(is_kept)).as_py() or 0)
        columns = [
            pa.repeat(name, len(rows)),
            verdicts[ROW],
            doc_ids(rows),
            strings(rows, "url"),
            verdicts[CLUSTER_SIZE],
        ]
        yield pa.table(columns, ["file", "row", "doc_id", "url", CLUSTER_SIZE]).filter(is_kept)


def _holds_rows(path: Path) -> bool:
    """Rows of any corpus, or a list of skipped pages. An earlier keep list is neither."""
    try:
        return path.is_file() and bool({"markdown", "reason"} & {*pq.read_schema(path).names})
    except (OSError, pa.ArrowException):
        return False


def _write(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    form = FORMATS.get(path.suffix.lower(), "FORMAT csv, HEADER")
    try:
        database.execute(f"COPY (FROM kept ORDER BY file, row) TO $target ({form})", {"target": str(path.absolute())})
    except duckdb.IOException as error:
        raise Failure(f"Cannot write {path}: {error}") from error
