import json

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.slots import Slot
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.corpus.totals import Totals
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets_tests.samples import CRAWL, REPO
from ccrawl_assets_tests.servers import hub as hub_server

SLOTS = [Slot(CRAWL, "", number) for number in range(100_000)]


def test_a_whole_crawl_fits_the_folders_and_its_paths_read_back():
    assert max(hub_server.folder_sizes(slot.path for slot in SLOTS).values()) <= hub_server.FOLDER_ENTRIES
    assert all(Slot.from_path(path) == slot for slot in SLOTS[::997] for path in slot.known_paths)


def test_the_totals_of_a_whole_crawl_stay_small():
    totals = Totals(Recipe(EXPORT, "raw"))
    summary = Summary(totals.recipe, "raw@1", rows=2)
    for slot in SLOTS[:7] + SLOTS[8:]:
        totals.add(slot, summary)
    assert len(json.dumps(totals.to_json())) < 1000
    stored = Totals.from_json(totals.to_json() | {"recipe": totals.recipe.to_json()})
    assert (stored.crawls[CRAWL].rows, SLOTS[7] in stored, SLOTS[-1] in stored) == (199_998, False, True)


def test_commits_past_the_hourly_quota_wait_for_it(export, hub, monkeypatch):
    slept = []
    monkeypatch.setattr(hub_server, "COMMITS_AN_HOUR", 2)
    monkeypatch.setattr(Monitor, "sleep", lambda self, seconds: slept.append(seconds))
    hub.clock = lambda: sum(slept)
    assert export(repo=REPO, commit_batch=1).counts == (3, 0, 0)
    assert (slept, len(hub.requested("/commit/")), hub.requested("/tree/")[3:]) == ([3601], 4, [])
