"""The assets of `refine`, their resource and their job."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.failures import for_the_ui, plain_failures
from ccrawl_assets.defs.keys import REFINE, commit_key, parquet_key, refine_key
from ccrawl_assets.defs.partitions import FILES, FILES_PER_RUN
from ccrawl_assets.defs.refine_history import RefineHistory, metadata_of, result_of
from ccrawl_assets.defs.resources import Hub
from ccrawl_assets.defs.runs import heartbeat
from ccrawl_assets.engine.step import Check
from ccrawl_assets.options import ENVIRONMENT_PREFIX, Options, options_for, parse_value
from ccrawl_assets.refine.checks import CHECKS, STEPS_REMOVE_SOME
from ccrawl_assets.refine.flow import Flow
from ccrawl_assets.refine.inputs import Survey
from ccrawl_assets.refine.plan import RefinePlan
from ccrawl_assets.refine.workspace import (
    CLUSTERS,
    CUTS,
    DATASET,
    HUB_COMMIT,
    INPUTS,
    RANKS,
    ROWS,
    SCORES,
    Made,
    Watcher,
)
from ccrawl_assets.support.declare import Use
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import default_out
from ccrawl_assets.support.units import counted

DECLARED = {declared.name: declared for declared in options_for(Use.REFINE) if declared.name != "task"}
FILLED_IN = ("inputs", "out", "repo", "lang", "classifier", "top", "validation")
DESCRIPTIONS = {
    INPUTS: "The list of input files, each checked. They become the partitions of the next steps.",
    SCORES: "For one input file: each row's hashes, and its verdict from all steps but the one for duplicates.",
    CLUSTERS: "Which rows are duplicates across all files, and which row of each cluster is kept.",
    RANKS: "With `top` or `max_tokens`, for one input file: the classifiers' scores, and the columns to cut by.",
    CUTS: "With `top` or `max_tokens`: which rows are below the cut for their language, or past the budget.",
    ROWS: "For one input file: the kept rows by language, rewritten, and the removed rows with their reasons.",
    DATASET: "The training set's files, the list of removed rows and the report.",
    HUB_COMMIT: "The training set on the Hugging Face Hub, with a config for each language.",
}


def _is_list(declared: Any) -> bool:
    """Languages are short enough for one text with commas."""
    return declared.metadata["repeatable"] and declared.name != "lang"


def _resource_class(base: Any, values: Mapping[str, Any]) -> Any:
    fields: dict[str, Any] = {}
    for name, declared in DECLARED.items():
        kind, default = (list[str], []) if _is_list(declared) else (declared.type, declared.default)
        fields[name] = kind, pydantic.Field(values.get(name, default), description=declared.metadata["help"])
    return pydantic.create_model(
        "Refine", __base__=base, __doc__="The options of refine, which its steps share.", **fields
    )


Refine: Any = _resource_class(dg.ConfigurableResource, {})


def with_its_values_as_defaults(resource: Any) -> Any:
    """A run that sets some of a resource's fields gets the class's defaults for the rest."""
    return _resource_class(Refine, {name: getattr(resource, name) for name in DECLARED})()


def refine_from_environment(export: Options) -> Any:
    """From CCRAWL_ASSETS_REFINE_OUT and so on. The input is by default what the deployment exports."""
    repo = export.repo.replace("{extractor}", export.extractor.partition(",")[0].strip()) * export.push
    exported = f"hf://datasets/{repo}" if repo else export.out or str(default_out(EXPORT.folder))
    values: dict[str, Any] = {"inputs": [exported] * ("{" not in repo)}
    for name, declared in DECLARED.items():
        variable = f"{ENVIRONMENT_PREFIX}REFINE_{name.upper()}"
        if text := os.environ.get(variable):
            is_list = _is_list(declared)
            values[name] = (
                [*filter(None, map(str.strip, text.split(",")))] if is_list else parse_value(declared, text, variable)
            )
    return Refine(**values)


class _RefineStep(Watcher):
    """One op's call of the flow."""

    def __init__(self, run: dg.OpExecutionContext, is_partitioned: bool = False) -> None:
        super().__init__()
        self._run, self._history = run, RefineHistory(run.instance, run.log_event)
        self.keys: Sequence[str] = run.partition_keys if is_partitioned else []
        self._results: dict[object, Any] = {}
        self._checks: list[Check] = []
        self._done: set[str | None] = set()

    def notice(self, message: str) -> None:
        self._run.log.warning(for_the_ui(message))

    def inform(self, message: str) -> None:
        self._run.log.info(for_the_ui(message))

    def begin(self, asset: str, files: int) -> None:
        self._run.log.info(f"Making refine/{asset}" + f" for {counted(files, 'file')}" * bool(files) + ".")

    def surveyed(self, survey: Survey) -> None:
        self._history.register(survey)

    def made(self, made: Made) -> None:
        key = refine_key(made.asset)
        if made.asset == DATASET:
            self.inform("Kept {kept:,} of {rows:,} rows. The output is in {out}.".format_map(made.figures))
        is_own = key in self._run.selected_asset_keys and (not self.keys or made.key in self.keys)
        self._done |= {made.key} if is_own else set()
        if is_own and len(self.keys) <= 1:
            version = dg.DataVersion(made.version)
            self._results[key] = dg.MaterializeResult(asset_key=key, metadata=metadata_of(made), data_version=version)
        else:  # an op's own result would give every partition of a range the same version
            self._history.record(made, always=is_own)

    def checked(self, checks: list[Check]) -> None:
        self._checks = checks
        for check in () if self._run.has_assets_def else checks:
            self._history.record_check(check)

    def events(self, settings: Any, hub: Hub, action: Callable[[Flow, RefinePlan], object]) -> Iterator[Any]:
        try:
            with heartbeat(self._run.instance, self._run.run.run_id), plain_failures():
                options = Options.of(**{name: getattr(settings, name) for name in DECLARED})
                with closing(Flow(plan := RefinePlan(options, hub.account()), self)) as flow:
                    action(flow, plan)
        except dg.Failure as failure:
            for unmade in {*self.keys} - self._done:  # a red partition shows this
                asset, reason = next(iter(self._run.selected_asset_keys)), {"reason": failure.description or ""}
                self._run.log_event(dg.AssetObservation(asset, "Failed", reason, unmade))
            yield from self._evaluations()
            raise
        for key in self._run.selected_asset_keys:
            if key.path[-1] in (RANKS, CUTS) and not self._done:  # a backfill goes on only after a materialization
                for partition in [*self.keys] or [""]:
                    self.made(
                        Made(
                            key.path[-1],
                            "unused",
                            {"note": "Neither `top` nor `max_tokens` is set."},
                            False,
                            partition or None,
                        )
                    )
        if self._results and not self.keys:
            # The step may have made partitions that it depends on, and would be shown as older than those.
            self._run.get_step_execution_context().fetch_external_input_asset_version_info()
        yield from self._results.values()
        yield from self._evaluations()

    def _evaluations(self) -> Iterator[dg.AssetCheckResult]:
        selected = {key.name for key in self._run.selected_asset_check_keys}
        return (result_of(check) for check in self._checks if check.name in selected)


def _spec(asset: str, *deps: dg.AssetKey | str, **more: Any) -> dg.AssetSpec:
    keys = [refine_key(dep) if isinstance(dep, str) else dep for dep in deps]
    return dg.AssetSpec(refine_key(asset), deps=keys, description=DESCRIPTIONS[asset], group_name=REFINE, **more)


def _step(spec: dg.AssetSpec, action: Callable[[Flow, Sequence[str]], object]) -> dg.AssetsDefinition:
    is_partitioned = spec.partitions_def is not None
    policy = dg.BackfillPolicy.multi_run(FILES_PER_RUN) if is_partitioned else None

    @dg.multi_asset(name=f"refine_{spec.key.path[-1]}", specs=[spec], backfill_policy=policy)
    def step(context: dg.AssetExecutionContext, refine: Refine, hub: Hub) -> Iterator[Any]:
        call = _RefineStep(context.op_execution_context, is_partitioned)
        yield from call.events(refine, hub, lambda flow, _: action(flow, call.keys))

    return step


def refine_assets(offered: Extractors) -> list[dg.AssetsDefinition]:
    exported = [key(EXPORT, engine.name) for engine in offered.engines(EXPORT) for key in (parquet_key, commit_key)]
    by_file = {"partitions_def": FILES, "skippable": True}

    @dg.multi_asset(
        specs=[
            _spec(DATASET, ROWS, CLUSTERS, kinds={"parquet"}, skippable=True),
            _spec(HUB_COMMIT, DATASET, kinds={"huggingface"}, skippable=True),
        ],
        check_specs=[
            dg.AssetCheckSpec(name, asset=refine_key(DATASET), description=text, blocking=name != STEPS_REMOVE_SOME)
            for name, text in CHECKS.items()
        ],
        can_subset=True,
    )
    def refine_dataset(context: dg.AssetExecutionContext, refine: Refine, hub: Hub) -> Iterator[Any]:
        selected = {key.path[-1] for key in context.selected_asset_keys}

        def write(flow: Flow, plan: RefinePlan) -> None:
            if selected == {HUB_COMMIT} and not plan.repo:
                raise UsageError("refine/hub_commit needs `repo` in the configuration of the resource `refine`.")
            flow.write_dataset(publishes=HUB_COMMIT in selected) if selected else flow.check()

        yield from _RefineStep(context.op_execution_context).events(refine, hub, write)

    return [
        _step(_spec(INPUTS, *exported), lambda flow, _: flow.survey()),
        _step(_spec(SCORES, INPUTS, **by_file), Flow.score),
        _step(_spec(CLUSTERS, SCORES, INPUTS, kinds={"duckdb"}), lambda flow, _: flow.cluster()),
        _step(_spec(RANKS, CLUSTERS, **by_file), Flow.rank),
        _step(_spec(CUTS, RANKS, CLUSTERS, kinds={"duckdb"}), lambda flow, _: flow.cut()),
        _step(_spec(ROWS, CLUSTERS, CUTS, **by_file), Flow.write_rows),
        refine_dataset,
    ]


def refine_job(resource: Any) -> dg.JobDefinition:
    """No job of assets, since Dagster remembers what was typed into the Launchpad only for other jobs."""

    @dg.op
    def refine_everything(context: dg.OpExecutionContext, refine: Refine, hub: Hub) -> None:
        list(_RefineStep(context).events(refine, hub, lambda flow, _: flow.everything()))

    @dg.job(
        name=REFINE,
        config={"resources": {REFINE: {"config": {name: getattr(resource, name) for name in FILLED_IN}}}},
        description="Turns an export into a training set, in one run. It skips what a backfill has done.",
    )
    def job() -> None:
        refine_everything()

    return job
