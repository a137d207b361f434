"""Extractors side by side, on the shards that they have in common."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from ccrawl_assets.analysis.drift import COMPARED, drift
from ccrawl_assets.analysis.scope import Done, in_common, sentences, with_the_same_filters
from ccrawl_assets.corpus.recipe import FETCH_ONLY, PLUGINS
from ccrawl_assets.corpus.summary import Summary, holds_markdown
from ccrawl_assets.corpus.timings import cpu_times
from ccrawl_assets.extractors.registry import ENGINES
from ccrawl_assets.storage.files import File, Folder
from ccrawl_assets.storage.scanning import scanning
from ccrawl_assets.support.database import connect
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.units import format_bytes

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
NO_FILES = "No documents are compared, since the files are neither in the output folder nor on the Hub."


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
    scope: list[str] = field(default_factory=list)  # sentences on what was compared


def _files_by_engine(folder: Folder) -> dict[str, dict[File, Summary]]:
    files: dict[str, dict[File, Summary]] = defaultdict(dict)
    for path in sorted(list[File](folder.glob("*.parquet")), key=str):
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


def compare(folder: Folder, refetch_folder: Folder | None = None) -> Comparison:
    files = _files_by_engine(folder)
    live = _files_by_engine(refetch_folder) if refetch_folder else files
    times, paths = (
        cpu_times(folder) if isinstance(folder, Path) else {},
        {name: {_shard_of(path, summary): path for path, summary in own.items()} for name, own in files.items()},
    )
    done = {
        name: {key: Done(files[name][path], times.get(path.name), path.stat().st_mtime) for key, path in own.items()}
        for name, own in paths.items()
    }
    held, exports = {name: len(own) for name, own in done.items()}, [name for name in done if LIVE not in name]
    names, common = in_common({name: set(done[name]) for name in exports})
    if names:
        alike = sorted(with_the_same_filters({name: done[name] for name in names}, common))
        done = {
            name: {key: own[key] for key in alike} if name in names else own
            for name, own in done.items()
            if name in names or LIVE in name
        }
    comparison = compare_done(done, held, {name: {key: paths[name][key] for key in own} for name, own in done.items()})
    comparison.live_web = {
        name: drift(files[name], live[name + LIVE]) for name in sorted(files, key=_place) if name + LIVE in live
    }
    if refetch_folder and not comparison.live_web:
        raise UsageError(f"{refetch_folder} holds no refetch with an extractor that {folder} has an export of.")
    return comparison


def compare_done(
    done: Mapping[str, Mapping[str, Done]], held: Mapping[str, int], files: Mapping[str, Mapping[str, File]]
) -> Comparison:
    """By extractor and shard. The documents are those of `files`, which lie in one folder and may be fewer."""
    names = sorted(done, key=_place)
    comparison = Comparison({name: _figures([*done[name].values()]) for name in names}, scope=sentences(done, held))
    read = len(files[names[0]])
    if read < len(done[names[0]]):
        comparison.scope.append(f"Documents are compared on {read:,} of them." if read else NO_FILES)
    if not read:
        return comparison
    with connect() as database:
        database.execute(
            "CREATE TABLE documents (name TEXT, doc_id TEXT, text UBIGINT, simhash UBIGINT, length BIGINT, file TEXT)"
        )
        for name in names:
            with scanning(database, files[name].values(), **COMPARED, markdown_length="int64"):
                database.execute(DOCUMENTS, {"name": name, "names": [path.name for path in files[name].values()]})
        pairs = {(a, b): counts for a, b, *counts in database.execute(PAIRS).fetchall()}
        for index, matrix in enumerate((comparison.overlap, comparison.identical)):
            matrix |= {a: {b: pairs.get((a, b), (0, 0))[index] for b in names} for a in names}
        comparison.disputed = _disputed(
            database, [name for name in names if files[name].keys() == files[names[0]].keys()]
        )
    return comparison


def _shard_of(path: File, summary: Summary) -> str:
    """From a file's name, which is the crawl, the extractor and the shard."""
    crawl, _, name = f"{path.name.removesuffix('.parquet').removesuffix('.refetch')}.".partition(
        f".{summary.recipe.extractor}."
    )
    return f"{crawl}/{name.removesuffix('.')}"


def _place(name: str) -> tuple[int, str]:
    """The built-in extractors in their usual order, and then users' own."""
    return [*ENGINES, name.split()[0]].index(name.split()[0]), name


def _figures(done: list[Done]) -> EngineFigures:
    summaries, times = [one.summary for one in done], [one.cpu_seconds for one in done if one.cpu_seconds is not None]
    total = Summary(summaries[0].recipe, "")
    for summary in summaries:
        total.add(summary)
    return EngineFigures(
        sorted({summary.extractor for summary in summaries}),
        len(done),
        total.pages,
        total.rows,
        total.markdown_bytes,
        total.parquet_bytes,
        total.markdown_bytes // max(total.rows, 1),
        round(sum(times), 2) if len(times) == len(done) else None,
        dict(total.languages.most_common()),
        dict(total.skipped.most_common()),
        dict(total.filtered.most_common()),
        list(dict.fromkeys(stage for summary in summaries for stage in summary.recipe[PLUGINS])),
    )


def judges_among(names: list[str]) -> list[str]:
    judges = [name for name in names if name not in WHOLE_PAGE_ENGINES]
    return judges if len(judges) > 1 else names


def _disputed(database: duckdb.DuckDBPyConnection, names: list[str]) -> dict[str, dict[str, str]]:
    if len(names) < 2:
        return {}
    ids = database.execute(DISPUTED, {"names": judges_among(names), "limit": DISPUTED_PAGES}).fetchall()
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
