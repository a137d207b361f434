"""Asset checks, reported once for a batch. A result for each partition does not scale to a crawl."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import dagster as dg

from ccrawl_assets.analysis.agreement import Agreement, agreements
from ccrawl_assets.corpus.checks import FILE_CHECKS, CheckedFile, checks_for
from ccrawl_assets.corpus.pipelines import EXPORT, Pipeline
from ccrawl_assets.corpus.sample import SAMPLE_ROWS
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import parquet_key
from ccrawl_assets.options import Options


class CrossCheck(NamedTuple):
    description: str
    figure: Callable[[Agreement], float]
    holds: Callable[[float, Options], bool]


CROSS_CHECKS = {
    "doc_id_overlap": CrossCheck(
        "At least min_overlap of the documents are in each other extractor's rows for the same shards.",
        lambda pair: pair.overlap,
        lambda figure, options: figure >= options.min_overlap,
    ),
    "row_counts_agree": CrossCheck(
        "Beside each other extractor, the smaller row count is at least min_row_ratio of the larger.",
        lambda pair: pair.row_ratio,
        lambda figure, options: figure >= options.min_row_ratio,
    ),
    "identical_text": CrossCheck(
        "At most max_identical of the shared documents have the same bytes as in another extractor's rows.",
        lambda pair: pair.identical_share,
        lambda figure, options: figure <= options.max_identical,
    ),
}
METHOD = f"Row counts are exact. Overlap and identical text come from the {SAMPLE_ROWS} lowest doc_ids of each shard."


def check_specs(pipeline: Pipeline, offered: Extractors) -> list[dg.AssetCheckSpec]:
    descriptions = {name: FILE_CHECKS[name] for name in checks_for(pipeline)}
    if not pipeline.is_live:
        descriptions |= {name: check.description for name, check in CROSS_CHECKS.items()}
    return [
        dg.AssetCheckSpec(name, asset=parquet_key(pipeline, engine.name), description=description)
        for engine in offered.engines(pipeline)
        for name, description in descriptions.items()
    ]


def table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema=_schema(rows[0]))


def _schema(row: dict[str, Any]) -> dg.TableSchema:
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    return dg.TableSchema([dg.TableColumn(name, types[type(value)]) for name, value in row.items()])


def file_results(asset: dg.AssetKey, files: Mapping[str, CheckedFile]) -> Iterator[dg.AssetCheckEvaluation]:
    """`files` is keyed by shard."""
    for name in FILE_CHECKS:
        rows = [
            {"shard": key, "passed": finding.passed, "detail": finding.detail}
            for key, file in sorted(files.items())
            for finding in file.findings
            if finding.check == name
        ]
        if rows:
            failed = sum(not row["passed"] for row in rows)
            metadata = {
                "files": len(rows),
                "failed": failed,
                "shards": table(sorted(rows, key=lambda row: bool(row["passed"]))),
            }
            yield dg.AssetCheckEvaluation(asset_key=asset, check_name=name, passed=not failed, metadata=metadata)  # type: ignore[arg-type]


def cross_results(
    history: History, extractors: list[str], keys: list[str], options: Options
) -> Iterator[dg.AssetCheckEvaluation]:
    """Compares with whatever history holds for the same shards, so the files need not exist."""
    summaries: dict[tuple[str, str], Summary] = {
        (key, extractor): summary
        for extractor in history.extractors(EXPORT)
        for key, summary in history.summaries(parquet_key(EXPORT, extractor), keys).items()
    }
    pairs = agreements(summaries)
    for extractor in extractors:
        for name, check in CROSS_CHECKS.items():
            rows = [
                pair._asdict()
                | {name: round(check.figure(pair), 4), "passed": check.holds(check.figure(pair), options)}
                for pair in pairs
                if pair.extractor == extractor and _same_filters(summaries, pair)
            ]
            yield dg.AssetCheckEvaluation(
                asset_key=parquet_key(EXPORT, extractor),
                check_name=name,
                passed=all(row["passed"] for row in rows),
                severity=dg.AssetCheckSeverity.WARN,
                description=METHOD if rows else "No other extractor has run on these shards with the same filters.",
                metadata={"extractors": table(rows)} if rows else {},
            )


def _same_filters(summaries: Mapping[tuple[str, str], Summary], pair: Agreement) -> bool:
    """Rows chosen by other filters are bound to differ."""
    recipes = (summary.recipe for (_, name), summary in summaries.items() if name in (pair.extractor, pair.other))
    return len({recipe.filters for recipe in recipes}) == 1
