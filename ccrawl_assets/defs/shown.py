"""The corpus that the screens and `status` show: for each crawl and extractor, the recipe and repo last asked for.

Dagster colours a partition green for any materialization. So the shards of another corpus are taken out of its cache
of colours, and "Failed and missing" then selects them.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import dagster as dg
from dagster._core.storage.partition_status_cache import AssetStatusCacheValue, get_and_update_asset_status_cache_value

from ccrawl_assets.corpus.pipelines import Mode
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.events import VERSION_TAG
from ccrawl_assets.defs.keys import commit_key, parquet_key
from ccrawl_assets.export.ledger import version_in
from ccrawl_assets.sources.crawl_ids import LATEST, is_main, series_of
from ccrawl_assets.support.digests import digest_of

if TYPE_CHECKING:
    from ccrawl_assets.defs.history import History
    from ccrawl_assets.export.plan import Plan

RECENT_EVENTS = 200


class Shards(NamedTuple):
    written: set[str]  # with the shown recipe
    committed: set[str]  # to the shown repo
    published: set[str]  # both, which a repo of another recipe is not
    others: set[str]  # made only for another recipe or repo


class Shown:
    """Of one extractor. A version is a recipe and, for a commit, a repo."""

    def __init__(self, history: "History", pipeline: Mode, extractor: str) -> None:
        self._history, self._instance = history, history.instance
        self._files, self._commits = parquet_key(pipeline, extractor), commit_key(pipeline, extractor)
        self._painted = f"painted/{self._files.to_user_string()}"

    def turn_to(self, series: str, file_version: str, version: str) -> int:
        """Says how many of the series' shards then show as missing. A run without a repo leaves the repo shown."""
        wanted = {self._files: file_version} | ({self._commits: version} if version != file_version else {})
        earlier = {asset: self._history.kept(_choice(asset, series)).decode() for asset in wanted}
        if earlier == wanted:
            return 0
        for asset, own in wanted.items():
            self._history.keep(_choice(asset, series), own.encode())
        others = sum(series_of(key) == series for key in self.shards().others)
        if others or any(earlier[asset] not in ("", own) for asset, own in wanted.items()):
            self._paint()
        return others

    def repo(self, series: str) -> str:
        return _repo_in(self._versions(self._commits)(series))

    def shards(self) -> Shards:
        files, commits = (
            {key: version_in(tag) for key, tag in self._history.versions(asset).items()}
            for asset in (self._files, self._commits)
        )
        recipe, repo = self._versions(self._files), self._versions(self._commits)
        # A commit to one repo takes nothing out of another.
        for shown in {repo(series_of(key)) for key, version in commits.items() if repo(series_of(key)) != version}:
            earlier = commits.keys() & self._history.ever_made(self._commits, shown) if shown else ()
            commits |= {key: shown for key in earlier if repo(series_of(key)) == shown}
        committed = {key for key, version in commits.items() if repo(series_of(key)) in ("", version)}
        written = {key for key, version in files.items() if recipe(series_of(key)) in ("", version)}
        published = {key for key in committed if recipe(series_of(key)) in ("", commits[key].partition("@")[0])}
        written |= published  # another recipe may have been tried on them since
        return Shards(written, committed, published, (files.keys() - written) | (commits.keys() - committed))

    def repaint(self) -> None:
        """Dagster builds its cache anew when partitions are added, and adds the shards of any run to it."""
        if (painted := self._history.kept(self._painted)) and painted != self._colours():
            self._paint()

    def _paint(self) -> None:
        # Read before the shards, so that Dagster adds what is made meanwhile.
        caches = {asset: self._cache(asset) for asset in (self._files, self._commits)}
        shards, registered = self.shards(), set(self._instance.get_dynamic_partitions(partitions.NAME))
        for (asset, cached), keys in zip(caches.items(), (shards.written, shards.committed), strict=True):
            if cached:
                green = partitions.SHARDS.empty_subset().with_partition_keys(keys & registered).serialize()
                painted = cached._replace(serialized_materialized_partition_subset=green)
                self._instance.update_asset_cached_status_data(asset, painted)
        self._history.keep(self._painted, self._colours())

    def _cache(self, asset: dg.AssetKey) -> AssetStatusCacheValue | None:
        return get_and_update_asset_status_cache_value(self._instance, asset, partitions.SHARDS)

    def _colours(self) -> bytes:
        return digest_of(self._cache(self._files), self._cache(self._commits)).encode()

    def _versions(self, asset: dg.AssetKey) -> Callable[[str], str]:
        """By series. Where no run has chosen, as in the history of 0.2, the latest event does."""
        events = (record.asset_materialization for record in reversed(self._history.recent(asset, RECENT_EVENTS)))
        latest = {
            series_of(event.partition or ""): version_in(event.tags[VERSION_TAG])
            for event in events
            if event and event.tags and VERSION_TAG in event.tags
        }
        return cache(lambda series: self._history.kept(_choice(asset, series)).decode() or latest.get(series, ""))


def show_repo_of(deployment: "Plan", history: "History") -> None:
    """Its forms open with that repo. Runs may add options to its recipe, so another recipe alone changes nothing."""
    registered = set(map(series_of, history.instance.get_dynamic_partitions(partitions.NAME)))
    crawls = filter(is_main, registered) if deployment.crawl == LATEST else registered & {deployment.crawl}
    for crawl, extractor in product((crawl for crawl in crawls if "/" not in crawl), deployment.extractors):
        shown, versions = Shown(history, deployment.pipeline, extractor), deployment.versions(crawl, extractor)
        if deployment.publishes and shown.repo(crawl) not in ("", _repo_in(versions[1])):
            shown.turn_to(crawl, *versions)


def _repo_in(version: str) -> str:
    return version.partition("@")[2]


def _choice(asset: dg.AssetKey, series: str) -> str:
    return f"shown/{asset.to_user_string()}/{series}"
