"""The extractors of one folder side by side, on exact figures."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from ccrawl_assets.analysis.drift import COMPARED, drift
from ccrawl_assets.corpus.recipe import FETCH_ONLY, PLUGINS
from ccrawl_assets.corpus.summary import Summary, holds_markdown
from ccrawl_assets.corpus.timings import cpu_times
from ccrawl_assets.database import connect, scanning
from ccrawl_assets.errors import UsageError
from ccrawl_assets.extractors.registry import ENGINES
from ccrawl_assets.home import require_folder
from ccrawl_assets.units import format_bytes

DOCUMENTS = """
    INSERT INTO documents
    SELECT $name, doc_id, arg_min(hash(markdown), warc_record_id), arg_min(simhash, warc_record_id),
           arg_min(markdown_length, warc_record_id), $names[arg_min(file_number, warc_record_id) + 1]
    FROM files GROUP BY doc_id
"""
PAIRS = """
    SELECT a.name, b.name, count(*), count(*) FILTER (a.text = b.text)
    FROM documents a JOIN documents b USING (doc_id) GROUP BY ALL
"""
# Main-content engines are meant to agree; `raw` and `wet` differ from them on every page.
DISPUTED = """
    SELECT doc_id FROM documents WHERE name IN (SELECT unnest($names)) GROUP BY doc_id
    ORDER BY (max(length) - CASE WHEN count(*) = len($names) THEN min(length) ELSE 0 END) / (max(length) + 2000) DESC,
             bit_count(xor(min(simhash), max(simhash))) DESC, doc_id
    LIMIT $limit
"""
WHOLE_PAGE_ENGINES = ("raw", "wet")
DISPUTED_PAGES = 12
LIVE = " (refetch)"


@dataclass
class EngineFigures:
    versions: list[str]
    files: int
    pages: int
    rows: int
    markdown_bytes: int
    parquet_bytes: int
    mean_document_bytes: int
    cpu_seconds: float | None
    languages: dict[str, int]
    skipped: dict[str, int]
    filtered: dict[str, int]
    stages: list[str]  # users' own, as name@version


@dataclass
class Comparison:
    extractors: dict[str, EngineFigures]
    overlap: dict[str, dict[str, int]] = field(default_factory=dict)  # documents in both
    identical: dict[str, dict[str, int]] = field(default_factory=dict)  # of those, with the same bytes
    disputed: dict[str, dict[str, str]] = field(default_factory=dict)  # by doc_id and extractor, the file that has it
    live_web: dict[str, dict[str, int]] = field(default_factory=dict)  # by extractor, see `drift.py`


def _files_by_engine(folder: Path) -> dict[str, dict[Path, Summary]]:
    require_folder(folder)
    files: dict[str, dict[Path, Summary]] = defaultdict(dict)
    for path in sorted(folder.glob("*.parquet")):
        summary = Summary.of(path)
        if summary is None and holds_markdown(path):
            logging.getLogger("ccrawl_assets").warning(
                "%s is left out: its footer has no recipe and counts of ours.", path
            )
        if summary and not summary.recipe[FETCH_ONLY]:
            files[summary.recipe.extractor + LIVE * summary.recipe.pipeline.is_live][path] = summary
    if not files:
        raise UsageError(
            f"{folder} holds no Markdown of ours. Name a run's --out; with --repo, pass --keep-parquet, "
            "and after --fetch-only, run `markdown convert`."
        )
    return files


def compare(folder: Path, refetch_folder: Path | None = None) -> Comparison:
    files = _files_by_engine(folder)
    live = _files_by_engine(refetch_folder) if refetch_folder else files
    names, times = sorted(files, key=_place), cpu_times(folder)
    comparison = Comparison({name: _figures(files[name], times) for name in names})
    comparison.live_web = {name: drift(files[name], live[name + LIVE]) for name in names if name + LIVE in live}
    if refetch_folder and not comparison.live_web:
        raise UsageError(f"{refetch_folder} holds no refetch with an extractor that {folder} has an export of.")
    with connect() as database:
        database.execute(
            "CREATE TABLE documents (name TEXT, doc_id TEXT, text UBIGINT, simhash UBIGINT, length BIGINT, file TEXT)"
        )
        for name in names:
            with scanning(database, files[name], **COMPARED, markdown_length="int64"):
                database.execute(DOCUMENTS, {"name": name, "names": [path.name for path in files[name]]})
        pairs = {(a, b): counts for a, b, *counts in database.execute(PAIRS).fetchall()}
        for index, matrix in enumerate((comparison.overlap, comparison.identical)):
            matrix |= {a: {b: pairs.get((a, b), (0, 0))[index] for b in names} for a in names}
        comparison.disputed = _disputed(database, names)
    return comparison


def _place(name: str) -> tuple[int, str]:
    """The built-in extractors in their usual order, and then users' own."""
    return [*ENGINES, name.split()[0]].index(name.split()[0]), name


def _figures(files: dict[Path, Summary], times: dict[str, float]) -> EngineFigures:
    total = Summary(next(iter(files.values())).recipe, "")
    for summary in files.values():
        total.add(summary)
    is_timed = all(path.name in times for path in files)
    return EngineFigures(
        sorted({summary.extractor for summary in files.values()}),
        len(files),
        total.pages,
        total.rows,
        total.markdown_bytes,
        total.parquet_bytes,
        total.markdown_bytes // max(total.rows, 1),
        round(sum(times[path.name] for path in files), 2) if is_timed else None,
        dict(total.languages.most_common()),
        dict(total.skipped.most_common()),
        dict(total.filtered.most_common()),
        list(dict.fromkeys(stage for summary in files.values() for stage in summary.recipe[PLUGINS])),
    )


def _disputed(database: duckdb.DuckDBPyConnection, names: list[str]) -> dict[str, dict[str, str]]:
    judges = [name for name in names if name not in WHOLE_PAGE_ENGINES]
    if len(names) < 2:
        return {}
    ids = database.execute(
        DISPUTED, {"names": judges if len(judges) > 1 else names, "limit": DISPUTED_PAGES}
    ).fetchall()
    places = "SELECT name, file FROM documents WHERE doc_id = ?"
    return {doc_id: dict(database.execute(places, [doc_id]).fetchall()) for (doc_id,) in ids}


def figure_rows(comparison: Comparison) -> list[dict[str, str]]:
    """The headline table, as the terminal, the report and Dagster show it."""
    has_stages = any(figures.stages for figures in comparison.extractors.values())
    return [
        {
            "Engine": name,
            "Shards": f"{figures.files:,}",
            "Rows": f"{figures.rows:,}",
            "Markdown": format_bytes(figures.markdown_bytes),
            "Parquet": format_bytes(figures.parquet_bytes),
            "Mean document": f"{figures.mean_document_bytes:,} B",
            "CPU time": "-" if figures.cpu_seconds is None else f"{figures.cpu_seconds:,.1f} s",
            **({"Stages": ", ".join(figures.stages) or "-"} if has_stages else {}),
        }
        for name, figures in comparison.extractors.items()
    ]
