"""What the batches of one run share: the plan, the catalog and the opened repos."""

from functools import cached_property

from ccrawl_assets.crawl.catalog import Catalog
from ccrawl_assets.extract.registry import stamp
from ccrawl_assets.hub.repo import Repo
from ccrawl_assets.hub.totals import Totals
from ccrawl_assets.monitor import Monitor
from ccrawl_assets.pipeline.folder import OutFolder
from ccrawl_assets.pipeline.plan import Plan, Work
from ccrawl_assets.retry import Retry


class Context:
    def __init__(self, plan: Plan, monitor: Monitor) -> None:
        self.plan, self.monitor = plan, monitor
        self.retry = Retry(plan.options.retries, monitor)
        self.repos: dict[str, Repo] = {}
        self.has_stranded_files = False  # whose commit failed, and which this run will not try again
        self._totals: dict[str, Totals] = {}
        self._noticed_stamps: set[str] = set()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.plan.options.source, self.plan.options.timeout, self.retry)

    @cached_property
    def folder(self) -> OutFolder:
        return OutFolder(self.plan.out)

    def open_repos(self, crawl: str) -> None:
        """Fails on a bad token or another recipe, so it comes before any download."""
        options = self.plan.options
        for extractor, recipe in self.plan.recipes.items():
            name = self.plan.repo(crawl, extractor)
            if name and name not in self.repos:
                repo = Repo(name, recipe, self.retry, 2 * options.timeout)
                self._totals[name], self.repos[name] = repo.open(options.private), repo
                for earlier in self._totals[name].versions:
                    self.notice_upgrade(earlier, extractor, crawl)

    def repo_listed(self, work: Work) -> bool:
        """Whether the repo's totals had this shard when it was opened. History outlives a deleted repo."""
        return work.slot in self._totals[work.repo]

    def notice_upgrade(self, earlier: str, extractor: str, crawl: str) -> None:
        if extractor != "wet" and earlier not in self._noticed_stamps and earlier != (now := stamp(extractor, crawl)):
            self._noticed_stamps.add(earlier)
            self.monitor.notice(
                f"this corpus has shards from {earlier} and continues with {now}; --overwrite redoes them"
            )
