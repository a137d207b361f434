import dagster as dg
import pytest

from ccrawl_assets.definitions import build_definitions
from ccrawl_assets.options import Options


@pytest.fixture
def definitions(source, out):
    usual = {"source": source.url, "out": str(out), "min_free_gb": 0, "workers": 1, "retries": 1}
    return lambda **options: build_definitions(Options.of(**usual | options))


@pytest.fixture
def backfill(definitions, instance):
    """One run of a backfill, on all shards or on those from one number to another."""

    def run(assets, span=(0, -1), **options):
        built = definitions(**options)
        built.resolve_job_def("register_crawl").execute_in_process(instance=instance)
        first, last = (sorted(instance.get_dynamic_partitions("shards"))[number] for number in span)
        return built.resolve_job_def("export").execute_in_process(
            instance=instance,
            asset_selection=list(map(dg.AssetKey.from_user_string, assets)),
            tags={"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last},
            raise_on_error=False,
        )

    return run


@pytest.fixture
def launch(definitions, instance):
    """A job of one op, with that op's configuration."""

    def run(name, **config):
        job = definitions().resolve_job_def(name)
        return job.execute_in_process({"ops": {job.nodes[0].name: {"config": config}}}, instance, raise_on_error=False)

    return run
