"""What Dagster loads."""

import dagster as dg

from ccrawl_assets.defs.assets import shard_assets
from ccrawl_assets.defs.fields import fields_assets
from ccrawl_assets.defs.jobs import pipeline_job, register_crawl_job, retire_crawl
from ccrawl_assets.defs.keys import PIPELINES
from ccrawl_assets.defs.report import report_asset
from ccrawl_assets.defs.runs import dead_runs
from ccrawl_assets.defs.schedule import crawl_schedule
from ccrawl_assets.defs.step import Command
from ccrawl_assets.options import Options


def build_definitions(defaults: Options, command: Command | None = None) -> dg.Definitions:
    return dg.Definitions(
        assets=[shard_assets(defaults), report_asset(defaults), *fields_assets(defaults)],
        jobs=[*map(pipeline_job, PIPELINES), register_crawl_job(defaults), retire_crawl],
        schedules=[crawl_schedule(defaults)],
        sensors=[dead_runs],
        resources={"command": dg.ResourceDefinition.hardcoded_resource(command, "Set in runs that a command starts.")},
        # The step has a process pool of its own, and the multiprocess executor only adds start-up time.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Options.from_environment())
