"""What Dagster loads."""

import os
from typing import Any

import dagster as dg

from ccrawl_assets.corpus.pipelines import PIPELINES
from ccrawl_assets.defs.assets import shard_assets
from ccrawl_assets.defs.extractors import Extractors
from ccrawl_assets.defs.fields import fields_assets, fields_job
from ccrawl_assets.defs.jobs import (
    export_crawl_job,
    export_query_job,
    pipeline_job,
    register_crawl_job,
    retire_crawl_job,
)
from ccrawl_assets.defs.refine import (
    Refine,
    refine_assets,
    refine_from_environment,
    refine_job,
    with_its_values_as_defaults,
)
from ccrawl_assets.defs.refine_sensor import refine_sensor
from ccrawl_assets.defs.report import report_asset
from ccrawl_assets.defs.resources import Hub, Source
from ccrawl_assets.defs.schedule import crawl_schedule
from ccrawl_assets.defs.sensor import dead_runs_sensor
from ccrawl_assets.options import Options
from ccrawl_assets.support.home import STARTED_IN_VARIABLE

__all__ = ["Hub", "Refine", "Source", "build_definitions", "defs"]


def build_definitions(
    defaults: Options | None = None, *, source: Source | None = None, hub: Hub | None = None, refine: Any = None
) -> dg.Definitions:
    """The default options come from the environment. Pass a resource to use your own."""
    defaults = defaults or Options.from_environment()
    offered = Extractors.of(defaults)
    source = source or Source(location=defaults.source, archives=defaults.archives, name=defaults.name)
    hub, refine = hub or Hub(), with_its_values_as_defaults(refine or refine_from_environment(defaults))
    return dg.Definitions(
        assets=[
            shard_assets(defaults, offered),
            report_asset(defaults, offered),
            *fields_assets(defaults),
            *refine_assets(offered),
        ],
        jobs=[
            export_crawl_job(defaults),
            export_query_job(defaults),
            *map(pipeline_job, PIPELINES),
            register_crawl_job(defaults),
            retire_crawl_job(),
            refine_job(refine),
            fields_job(defaults),
        ],
        schedules=[crawl_schedule(defaults, source, hub)],
        sensors=[dead_runs_sensor(), refine_sensor(defaults, source, refine)],
        resources={"source": source, "hub": hub, "refine": refine},
        # The step has a process pool of its own, and the multiprocess executor only adds start-up time.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    # A path in the Launchpad must mean what it would in a command.
    os.chdir(os.environ.get(STARTED_IN_VARIABLE) or ".")
    return build_definitions()
