"""Finds a site's pages and scraper in history."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from ccrawl_assets.defs.history import EVENTS_PER_PAGE
from ccrawl_assets.fields.inputs import site_of
from ccrawl_assets.fields.page_store import PageStore
from ccrawl_assets.fields.scraper import read_scraper
from ccrawl_assets.support.errors import UsageError


def latest_file(context: dg.AssetExecutionContext, asset: dg.AssetKey, site: str) -> tuple[str, Path]:
    """The site and the file of the asset's latest materialization for `site`, or else for this run's site, or any."""
    in_this_run = context.instance.all_logs(context.run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    earlier = (made.metadata for entry in in_this_run if (made := entry.asset_materialization))
    site = site or next((str(metadata["site"].value) for metadata in earlier if "site" in metadata), "")
    for entry in _newest_first(context.instance, asset):
        if made := entry.asset_materialization:
            path = Path(str(made.metadata["path"].value))
            own = str(made.metadata["site"].value) if "site" in made.metadata else _site_in(path)
            if site_of(site) in ("", own):
                if not path.is_file():
                    raise UsageError(f"{path} is gone. Materialize {asset.to_user_string()} for {own} again.")
                return own, path
    raise UsageError(f"Materialize {asset.to_user_string()}{f' for {site}' * bool(site)} first.")


def _newest_first(instance: dg.DagsterInstance, asset: dg.AssetKey) -> Iterator[dg.EventLogEntry]:
    cursor, has_more = None, True
    while has_more:
        records, cursor, has_more = instance.fetch_materializations(asset, EVENTS_PER_PAGE, cursor)
        yield from (record.event_log_entry for record in records)


def _site_in(path: Path) -> str:
    """Earlier releases had one file for all sites, and did not record whose it was."""
    if not path.is_file():
        return ""
    return read_scraper(path)["group"][0] if path.suffix == ".json" else PageStore(path).groups()[0][0]
