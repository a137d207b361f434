"""Keeps each partition's colour true.

Dagster shows a partition as failed if a failed run planned it and did not make it. So a run that ends takes back its
plans for all but the shards that have a recorded failure, and adds plans for failed ones that it had none for.
"""

from collections.abc import Iterable

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData

from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import SOURCE_KEYS, is_shard_asset

SETTLED_TAG = "ccrawl/settled"
PLANNED, MADE = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED, dg.DagsterEventType.ASSET_MATERIALIZATION
NO_RUN = ""

Partition = tuple[dg.AssetKey, str]


def settle(instance: dg.DagsterInstance, run: dg.DagsterRun, failed: Iterable[Partition] = ()) -> None:
    planned, made = (_partitions(instance, run, kind) for kind in (PLANNED, MADE))
    history, unmade = History(instance), planned - made
    for asset in {asset for asset, _ in unmade}:
        keys = sorted(key for of, key in unmade if of == asset)
        faulty = {} if asset in SOURCE_KEYS else history.faults_of(asset, keys)
        _plan(instance, run, NO_RUN, ((asset, key) for key in keys if key not in faulty))
    _plan(instance, run, run.run_id, {*failed} - unmade)
    instance.add_run_tags(run.run_id, {SETTLED_TAG: run.run_id})


def settle_afterwards(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    """For a run that failed without a chance to. A retry starts with its parent's tags."""
    if run.tags.get(SETTLED_TAG) != run.run_id and (planned := _partitions(instance, run, PLANNED)):
        settle(instance, run)
        instance.wipe_asset_cached_status(list({asset for asset, _ in planned}))


def _partitions(instance: dg.DagsterInstance, run: dg.DagsterRun, kind: dg.DagsterEventType) -> set[Partition]:
    events = (entry.get_dagster_event() for entry in instance.all_logs(run.run_id, of_type=kind))
    named = ((event.asset_key, event.partition) for event in events)
    return {(asset, key) for asset, key in named if asset and key and (asset in SOURCE_KEYS or is_shard_asset(asset))}


def _plan(instance: dg.DagsterInstance, run: dg.DagsterRun, run_id: str, partitions: Iterable[Partition]) -> None:
    for asset, key in partitions:
        planned = AssetMaterializationPlannedData(asset, key)
        event = dg.DagsterEvent.build_asset_materialization_planned_event(run.job_name, "shards", planned)
        instance.report_dagster_event(event, run_id)
