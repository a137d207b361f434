"""Refine's steps as materializations, whether a command or a run does them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import dagster as dg

from ccrawl_assets.defs.checks import evaluation_of, table
from ccrawl_assets.defs.events import VERSION_TAG
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import refine_key
from ccrawl_assets.defs.partitions import REFINE_INPUTS
from ccrawl_assets.defs.report_links import links_to
from ccrawl_assets.engine.step import Check
from ccrawl_assets.refine.funnel import Funnel
from ccrawl_assets.refine.inputs import Survey
from ccrawl_assets.refine.workspace import ASSETS, DATASET, Made
from ccrawl_assets.support.literal import as_text


class RefineHistory:
    def __init__(self, instance: dg.DagsterInstance, log_event: Callable[[Any], None] | None = None) -> None:
        self._instance, self._log_event = instance, log_event or instance.report_runless_asset_event
        self._history = History(instance)
        self._versions = cache(self._recorded_versions)

    def register(self, survey: Survey) -> None:
        """The partitions are the files of the latest survey. One that is removed keeps its history."""
        keys = [found.key for found in survey.inputs]
        for key in {*self._instance.get_dynamic_partitions(REFINE_INPUTS)} - {*keys}:
            self._instance.delete_dynamic_partition(REFINE_INPUTS, key)
        self._history.register(keys, REFINE_INPUTS)

    def record(self, made: Made, always: bool = False) -> None:
        """Work that was found finished is recorded only if history lacks it."""
        if made.asset not in ASSETS:
            return
        versions = self._versions(made.asset, made.key is not None)
        if always or made.is_new or versions.get(made.key or "") != made.version:
            versions[made.key or ""] = made.version
            tags = {VERSION_TAG: made.version}
            self._log_event(dg.AssetMaterialization(refine_key(made.asset), None, metadata_of(made), made.key, tags))

    def record_check(self, check: Check) -> None:
        self._log_event(evaluation_of(result_of(check)))

    def _recorded_versions(self, asset: str, is_partitioned: bool) -> dict[str, str]:
        if is_partitioned:
            return self._history.versions(refine_key(asset))
        latest = self._instance.get_latest_materialization_event(refine_key(asset))
        event = latest.asset_materialization if latest else None
        return {"": (event.tags or {}).get(VERSION_TAG, "")} if event else {}


def metadata_of(made: Made) -> dict[str, Any]:
    metadata = dict(made.figures)
    if isinstance(funnel := metadata.pop("funnel", None), Funnel):
        steps = [{"step": step.name, "rows in": step.rows, "removed": step.removed} for step in funnel.steps]
        languages = [{"language": one.name, "rows in": one.rows, "kept": one.kept} for one in funnel.languages]
        metadata |= {name: table(rows) for name, rows in (("funnel", steps), ("languages", languages)) if rows}
    links = links_to(metadata.pop("report")) if "report" in metadata else {}
    return links | metadata | ({"url": dg.MetadataValue.url(metadata["url"])} if "url" in metadata else {})


def result_of(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=refine_key(DATASET),
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.WARN if check.is_warning else dg.AssetCheckSeverity.ERROR,
        description=as_text(check.detail),
    )
