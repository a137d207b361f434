"""Asset checks. Each result describes all shards so far, from history; one for each partition does not scale."""

import heapq
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from ccrawl_assets.analysis.agreement import Agreement, agreements
from ccrawl_assets.corpus.checks import FILE_CHECKS, checks_for
from ccrawl_assets.corpus.pipelines import EXPORT, PIPELINES, Mode
from ccrawl_assets.corpus.sample import SAMPLE_ROWS
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import parquet_key
from ccrawl_assets.options import Options
from ccrawl_assets.support.literal import as_text
from ccrawl_assets.support.units import counted, some_of

COMPARED_SHARDS, LISTED_SHARDS, NAMED_SHARDS = 300, 200, 3
USUAL_THRESHOLD = 0.9


class CrossCheck(NamedTuple):
    description: str
    figure: Callable[[Agreement], float]
    threshold: str  # the option, whose name says whether it is a minimum

    def holds(self, pair: Agreement, limit: float) -> bool:
        return self.figure(pair) >= limit if self.threshold.startswith("min") else self.figure(pair) <= limit


CROSS_CHECKS = {
    "doc_id_overlap": CrossCheck(
        "At least min_overlap of the documents are in each other extractor's rows for the same shards.",
        lambda pair: pair.overlap,
        "min_overlap",
    ),
    "row_counts_agree": CrossCheck(
        "Beside each other extractor, the smaller row count is at least min_row_ratio of the larger.",
        lambda pair: pair.row_ratio,
        "min_row_ratio",
    ),
    "identical_text": CrossCheck(
        "At most max_identical of the shared documents have the same bytes as in another extractor's rows.",
        lambda pair: pair.identical_share,
        "max_identical",
    ),
}
METHOD = (
    f"Compared on up to {COMPARED_SHARDS} shards that both have done with the same filters. Row counts are exact; "
    f"overlap and identical text come from {SAMPLE_ROWS} documents of each shard."
)


def keep_thresholds(history: History, options: Options) -> None:
    """A check describes all shards so far, so its threshold stands until a run gives another."""
    for check in CROSS_CHECKS.values():
        if (limit := getattr(options, check.threshold)) is not None:
            history.keep(check.threshold, str(limit).encode())


def descriptions(pipeline: Mode) -> dict[str, str]:
    crossing = {} if pipeline.is_live else {name: check.description for name, check in CROSS_CHECKS.items()}
    return {name: FILE_CHECKS[name] for name in checks_for(pipeline)} | crossing


def check_specs(pipeline: Mode, offered: Extractors) -> list[dg.AssetCheckSpec]:
    """The flow itself blocks a file that fails. A result covers earlier files too, so it does not fail the run."""
    return [
        dg.AssetCheckSpec(
            name, asset=parquet_key(pipeline, engine.name), description=text, blocking=name in FILE_CHECKS
        )
        for engine in offered.engines(pipeline)
        for name, text in descriptions(pipeline).items()
    ]


def table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema=_schema(rows[0]))


def _schema(row: dict[str, Any]) -> dg.TableSchema:
    types = {bool: "bool", int: "int", float: "float", str: "string"}
    return dg.TableSchema([dg.TableColumn(name, types[type(value)]) for name, value in row.items()])


def evaluation_of(result: dg.AssetCheckResult, target: Target | None = None) -> dg.AssetCheckEvaluation:
    """For a result that belongs to no run."""
    assert result.asset_key and result.check_name
    return dg.AssetCheckEvaluation(
        asset_key=result.asset_key,
        check_name=result.check_name,
        passed=result.passed,
        metadata=result.metadata,
        target_materialization_data=target,
        severity=result.severity,
        description=result.description,
    )


def _target(instance: dg.DagsterInstance, asset: dg.AssetKey) -> Target | None:
    latest = instance.fetch_materializations(asset, 1).records
    return next((Target(storage_id=r.storage_id, run_id=r.run_id, timestamp=r.timestamp) for r in latest), None)


class _Result(dg.AssetCheckResult):
    def to_asset_check_evaluation(self, step_context: Any) -> dg.AssetCheckEvaluation:
        """Dagster's own looks for the run's partitions, and a run on a list of keys has none."""
        assert self.asset_key
        return evaluation_of(self, _target(step_context.instance, self.asset_key))


def spread(keys: set[str], count: int) -> list[str]:
    """So many of them, and the same ones for as long as possible."""
    return sorted(heapq.nsmallest(count, keys, key=lambda key: (zlib.crc32(key.encode()), key)))


class CorpusChecks:
    """The results at one moment."""

    def __init__(self, history: History) -> None:
        self._history, self._instance = history, history.instance
        self._written, self._pair = cache(history.written), cache(self._compared)

    def results(self, pipeline: Mode, extractor: str) -> Iterator[dg.AssetCheckResult]:
        yield from self._of_files(pipeline, extractor)
        if not pipeline.is_live:
            yield from self._of_pairs(extractor)

    def refresh(self, pipeline: Mode) -> None:
        """Reports each result that differs from what the UI shows, unless a run is about to report it."""
        for extractor in self._history.extractors(pipeline):
            target = _target(self._instance, parquet_key(pipeline, extractor))
            for result in self.results(pipeline, extractor):
                assert result.asset_key and result.check_name
                is_coming, shown = self._shown(dg.AssetCheckKey(result.asset_key, result.check_name), target)
                if not is_coming and (not shown or shown.description != result.description):
                    self._instance.report_runless_asset_event(evaluation_of(result, target))

    def refresh_if_stale(self) -> None:
        """After a run that was killed or cancelled, or beside one."""
        for pipeline in PIPELINES.values():
            targets = {
                (key := parquet_key(pipeline, name)): _target(self._instance, key)
                for name in self._history.extractors(pipeline)
            }
            states = (
                self._shown(dg.AssetCheckKey(asset, name), targets[asset])
                for asset in targets
                for name in descriptions(pipeline)
            )
            if not all(map(any, states)):
                self.refresh(pipeline)

    def _shown(self, key: dg.AssetCheckKey, target: Target | None) -> tuple[bool, dg.AssetCheckEvaluation | None]:
        """Whether a run is to report it, and else the result if the UI shows it: only that of the latest file."""
        record = self._instance.get_latest_asset_check_evaluation_record(key)
        if not record or not isinstance(record.evaluation, dg.AssetCheckEvaluation):
            run = record and self._instance.get_run_by_id(record.run_id)
            return bool(run and not run.is_finished), None
        seen = record.evaluation.target_materialization_data
        is_current = not target or target.run_id == record.run_id or (seen and seen.storage_id == target.storage_id)
        return False, record.evaluation if is_current else None

    def _of_files(self, pipeline: Mode, extractor: str) -> Iterator[dg.AssetCheckResult]:
        asset = parquet_key(pipeline, extractor)
        faults = {key: fault for key, fault in self._history.faults(pipeline, extractor).items() if fault.failed_checks}
        registered = set(self._instance.get_dynamic_partitions(partitions.NAME)) if faults else set()
        checked = self._written(asset) | (faults.keys() & registered)
        for name in checks_for(pipeline):
            found = {
                key: f.failed_checks[name]
                for key, f in sorted(faults.items())
                if name in f.failed_checks and key in registered
            }
            metadata: dict[str, Any] = {"files": len(checked), "failed": len(found)}
            if found:
                metadata["shards"] = table(
                    [{"shard": key, "reason": why.replace("`", "")} for key, why in found.items()][:LISTED_SHARDS]
                )
            description = _failing(found, len(checked)) if found else _passing(len(checked))
            yield _Result(
                passed=not found, asset_key=asset, check_name=name, metadata=metadata, description=description
            )

    def _of_pairs(self, extractor: str) -> Iterator[dg.AssetCheckResult]:
        others = [name for name in self._history.extractors(EXPORT) if name != extractor]
        pairs = [
            pair for other in others for pair in self._pair(*sorted((extractor, other))) if pair.extractor == extractor
        ]
        for name, check in CROSS_CHECKS.items():
            limit = float(self._history.kept(check.threshold) or USUAL_THRESHOLD)
            rows: list[dict[str, Any]] = [
                pair._asdict() | {name: round(check.figure(pair), 4), "passed": check.holds(pair, limit)}
                for pair in pairs
            ]
            figures = ", ".join(
                f"{row[name]:.1%} beside {as_text(row['other'])} on {counted(row['shards'], 'shard')}" for row in rows
            )
            alone = "No other extractor has done any of these shards with the same filters."
            yield _Result(
                passed=all(row["passed"] for row in rows),
                asset_key=parquet_key(EXPORT, extractor),
                check_name=name,
                severity=dg.AssetCheckSeverity.WARN,
                description=f"{figures}; `{check.threshold}` is {limit}." if rows else alone,
                metadata={"extractors": table(rows), "method": METHOD} if rows else {},
            )

    def _compared(self, *extractors: str) -> list[Agreement]:
        """From what history holds, so the files need not exist. Rows chosen by other filters are bound to differ."""
        assets = [parquet_key(EXPORT, name) for name in extractors]
        keys = spread(set.intersection(*map(self._written, assets)), COMPARED_SHARDS)
        one, other = (self._history.summaries(asset, keys) for asset in assets)
        alike = [key for key in one.keys() & other.keys() if one[key].recipe.filters == other[key].recipe.filters]
        return agreements(
            {(key, name): own[key] for name, own in zip(extractors, (one, other), strict=True) for key in alike}
        )


def _passing(files: int) -> str:
    return {0: "There is no file yet.", 1: "The one file so far passes."}.get(
        files, f"All {files:,} files so far pass."
    )


def _failing(found: Mapping[str, str], files: int) -> str:
    named = some_of([f"{key}: {why.replace('`', '')}" for key, why in found.items()], NAMED_SHARDS, "; ")
    return f"{len(found):,} of {counted(files, 'file')} {'fails' if len(found) == 1 else 'fail'}. {as_text(named)}."
