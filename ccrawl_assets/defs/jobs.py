"""The jobs: an export in one launch, those that backfills run, and those that add and remove partitions."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import astuple, fields, replace
from functools import partial
from typing import Any

import dagster as dg
import pydantic

from ccrawl_assets.corpus.pipelines import EXPORT, PIPELINES
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.checks import CorpusChecks
from ccrawl_assets.defs.config import config_class, entries_from, launchpad_options, options_from, shards_from
from ccrawl_assets.defs.export_run import ExportRun
from ccrawl_assets.defs.failures import plain_failures
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import parquet_key, source_key
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets, read_list, register
from ccrawl_assets.locate.flow import locate
from ccrawl_assets.locate.query import Query
from ccrawl_assets.options import Options
from ccrawl_assets.sources.crawl_ids import crawl_among, series_of
from ccrawl_assets.steps.media import types_in
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import state_folder
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_spans
from ccrawl_assets.support.units import counted, some_of

OF_A_LIST = ("locations", "part_size")
REGISTER_OPTIONS = ("crawl", "archives", "name", "shards", *OF_A_LIST, "source", "source_kind", "retries", "timeout")
FILLED_IN = ("crawl", "shards", "extractor", "repo")


def pipeline_job(pipeline: str) -> Any:
    return dg.define_asset_job(
        pipeline,
        dg.AssetSelection.groups(pipeline) | dg.AssetSelection.assets(source_key("warc")),
        description=f"Runs {pipeline} on partitions. Backfills and the schedule use it; to begin, use export_crawl.",
    )


def _export(
    context: dg.OpExecutionContext, defaults: Options, hub: Hub, configured: Callable[[ExportRun], Options]
) -> None:
    run = ExportRun(context, defaults)

    def work() -> None:
        plan = Plan(run.options, EXPORT, hub.account() if run.options.repo and run.options.push else None)
        done, _, to_do = run.export(plan, None, fails_on_set_aside=True)
        if places := {work.place for work in done + to_do if work not in run.findings.failures}:
            context.log.info(f"The files are in {', '.join(sorted(places))}.")

    failure = run.attempt(partial(configured, run), work)
    CorpusChecks(run.history).refresh(EXPORT)
    if failure:
        raise failure


def export_crawl_job(defaults: Options) -> dg.JobDefinition:
    defaults = replace(defaults, shards=defaults.shards or ("all" if defaults.archives else "0"))
    names = [*FILLED_IN, "archives", "name", "limit", *OF_A_LIST, *launchpad_options(EXPORT)]
    export_config = config_class("ExportConfig", defaults, dict.fromkeys(names))

    @dg.op(name="export_shards")
    def export_shards(context: dg.OpExecutionContext, config: export_config, source: Source, hub: Hub) -> None:  # type: ignore[valid-type]
        _export(context, defaults, hub, lambda _: source.completing(options_from(config)))

    @dg.job(
        description="Start here: exports shards of a crawl, and publishes them if you name a repo.",
        config={"ops": {export_shards.name: {"config": {name: getattr(defaults, name) for name in FILLED_IN}}}},
    )
    def export_crawl() -> None:
        export_shards()

    return export_crawl


def export_query_job(defaults: Options) -> dg.JobDefinition:
    asked: dict[str, Any] = {
        own.name: (Any, pydantic.Field("", description=own.metadata["help"])) for own in fields(Query)
    }
    names = [name for name in ("extractor", "limit", "part_size", *launchpad_options(EXPORT)) if name not in asked]
    query_config = config_class("QueryConfig", defaults, names, **asked)

    @dg.op(name="locate_and_export")
    def locate_and_export(context: dg.OpExecutionContext, config: query_config, source: Source, hub: Hub) -> None:  # type: ignore[valid-type]
        def located(run: ExportRun) -> Options:
            values = config.model_dump()  # type: ignore[attr-defined]
            query = Query.of(**{name: entries_from(values.pop(name)) for name in asked})
            if not any(astuple(replace(query, crawl=()))):
                raise UsageError("The query has no filter. Set one, or use export_crawl for whole shards.")
            values |= {"source": values["source"] or source.location, "lang": ",".join(query.lang)}
            options = Options.of(**values | ({"media": query.media} if query.media else {}))
            Plan(options, EXPORT)  # so that a mistake is found before the index is read
            query = replace(query, mime=query.mime or tuple(sorted(types_in(options.values()["media"]))))
            file = str(state_folder("lists") / f"{digest_of(options.source, astuple(query))}.parquet")
            found = locate(query, file, options, run)
            if not found.records:
                raise UsageError("Nothing in the index matches the query.")
            context.log.info(f"{file} lists {found}.")
            return replace(options, locations=file)

        _export(context, defaults, hub, located)

    form = dict.fromkeys(asked, "") | {"crawl": defaults.crawl, "repo": defaults.repo}

    @dg.job(
        description="Finds a language, sites or a kind of file in a crawl's index, and exports only those records.",
        config={"ops": {locate_and_export.name: {"config": form}}},
    )
    def export_query() -> None:
        locate_and_export()

    return export_query


def register_crawl_job(defaults: Options) -> dg.JobDefinition:
    register_config = config_class("RegisterConfig", replace(defaults, shards="all"), REGISTER_OPTIONS)

    @dg.op(name="register")
    def register_shards(context: dg.OpExecutionContext, config: register_config, source: Source) -> None:  # type: ignore[valid-type]
        history = History(context.instance, context.log_event)
        with plain_failures():
            options = source.completing(options_from(config))
            plan = Plan(replace(options, extractor="wet" if options.source_kind.lower() == "wet" else "raw"), EXPORT)
            retry = Retry(options.retries, ExportRun(context, defaults))
            with closing(open_datasets(plan, history, retry)) as datasets:
                if options.locations:
                    listing, crawls = read_list(plan, retry)
                    shards = [part for crawl in crawls for part in datasets.open(crawl, listing).select("warc", "all")]
                else:
                    shards = datasets.newest(plan.crawl, plan.kinds[0]).select(plan.kinds[0], options.shards)
                added = register(plan, shards, history)
        series = some_of(sorted({series_of(shard.key) for shard in shards}))
        context.log.info(f"Registered {counted(added, 'shard')} of {series}.")

    @dg.job(
        description="Adds a partition for each shard of a crawl or of your own archives, or for each part of a list."
    )
    def register_crawl() -> None:
        register_shards()

    return register_crawl


class RetireConfig(dg.Config):
    crawl: str = pydantic.Field(description="a crawl id such as CC-MAIN-2026-30, or the name of your archives")
    shards: Any = pydantic.Field("all", description="N, N-M, a comma list of those, or all")
    force: bool = pydantic.Field(False, description="retire them even if some have failed or are not done")


def retire_crawl_job() -> dg.JobDefinition:
    @dg.op
    def retire(context: dg.OpExecutionContext, config: RetireConfig) -> None:
        history = History(context.instance)
        with plain_failures():
            crawl, keys = _chosen(context.instance, config)
            if not config.force and (unfinished := _unfinished(history, keys)):
                raise UsageError(
                    f"{len(unfinished):,} of these shards have failed or are not done: {some_of(unfinished)}. "
                    "Finish them, leave them out of `shards`, or set `force`."
                )
        for key in keys:
            context.instance.delete_dynamic_partition(partitions.NAME, key)
        history.repaint()
        for pipeline in PIPELINES.values():
            CorpusChecks(history).refresh(pipeline)
        context.log.info(f"Retired {counted(len(keys), 'partition')} of {crawl}. Their history is kept.")

    @dg.job(
        description="Removes the partitions of a finished crawl or range, which slow every backfill. History is kept.",
        config={"ops": {"retire": {"config": {"crawl": "", "shards": "all"}}}},
    )
    def retire_crawl() -> None:
        retire()

    return retire_crawl


def _chosen(instance: dg.DagsterInstance, config: RetireConfig) -> tuple[str, list[str]]:
    crawl = crawl_among(
        config.crawl, {key.partition("/")[0] for key in instance.get_dynamic_partitions(partitions.NAME)}
    )
    keys, typed = partitions.keys_of(instance, crawl), shards_from(config.shards)
    if spans := parse_spans(typed):
        numbered = {key: int(name) for key in keys if (name := key.partition("/")[2]).isdecimal()}
        if not (keys := [key for key, number in numbered.items() if any(number in span for span in spans)]):
            raise UsageError(f"No partition of {crawl} has a number in {typed}.")
    return crawl, keys


def _unfinished(history: History, keys: list[str]) -> list[str]:
    """A shard is finished when some extractor has done it, and none has failed on it."""
    used = [(pipeline, name) for pipeline in PIPELINES.values() for name in history.extractors(pipeline)]
    done = set[str]().union(*(history.written(parquet_key(*extractor)) for extractor in used))
    failed = set[str]().union(*(history.faults(*extractor) for extractor in used))
    return [key for key in keys if key in failed or key not in done]
