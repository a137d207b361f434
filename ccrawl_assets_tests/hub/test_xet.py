"""Uploads as the real Hub takes them, through the real hf_xet."""

import shutil
from collections import namedtuple

import pytest

from ccrawl_assets.demo.crawl import write_crawl
from ccrawl_assets.storage.hub import xet as client
from ccrawl_assets.support.errors import Fatal
from ccrawl_assets_tests.samples import CRAWL, REPO, page, prose, rows_in
from ccrawl_assets_tests.servers.base import status

pytestmark = pytest.mark.usefixtures("xet")


def refuse(code, words):
    return lambda exchange: exchange.reply(code, {"error": words})


def test_the_hub_gets_every_byte(publish, hub, source, out):
    write_crawl(
        source.root, CRAWL, [[page(f"{shard}-{n}", prose(f"{shard}{n}", 9000)) for n in range(40)] for shard in "ab"]
    )
    assert publish(keep_parquet=True).counts == (2, 0, 0)
    dataset = hub.datasets[REPO]
    assert [dataset.files[path] for path in dataset.data_paths] == [
        path.read_bytes() for path in sorted(out.glob("*.parquet"))
    ]
    assert (bool(hub.requested("/v1/xorbs")), hub.requested("/lfs/")) == (True, [])


@pytest.mark.parametrize("route", ["/v1/xorbs", "/v1/shards"])
@pytest.mark.parametrize("fault", ["silence", "errors"])
@pytest.mark.slow
def test_a_silent_or_failing_store_is_told_of_and_tried_again(publish, hub, source, route, fault, request):
    write_crawl(source.root, CRAWL, [[page(request.node.name)]])  # bytes that the client has not sent before
    hub.fault(route, *((hub.stall, 1) if fault == "silence" else (status(503), 2)))
    run = publish(timeout=1.5)
    assert (run.counts, "attempt 2 of 8" in run.said, len(hub.datasets[REPO].rows())) == ((1, 0, 0), True, 1)


def test_a_refused_token_stops_the_run_with_the_hubs_words(publish, hub, source, out):
    hub.fault("xet-write-token", refuse(403, "Private repository storage limit reached"), times=99)
    with pytest.raises(Fatal, match=r"storage limit reached\). Free some storage"):
        publish()
    assert source.requests == []
    hub.faults.insert(0, type(hub.faults[0])("xet-write-token", hub.answer, 1))  # the storage fills during the run
    with pytest.raises(Fatal, match="storage limit reached"):
        publish()
    assert (len(rows_in(out)), hub.datasets[REPO].commits) == (12, [])


@pytest.mark.parametrize("code", [400, 403])
def test_a_store_that_refuses_stops_the_run(publish, hub, source, code):
    write_crawl(source.root, CRAWL, [[page(f"refused {code}")]])
    hub.fault("/v1/shards", status(code), times=99)
    with pytest.raises(Fatal, match="refused"):
        publish()


def test_the_free_disk_watch_covers_its_cache(publish, hub, monkeypatch):
    readings, usage = iter([1, 1]), namedtuple("usage", "free")
    is_cache = client.cache_folder().is_relative_to
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage((next(readings, 9) if is_cache(path) else 9) << 30))
    assert f"paused: 1.0 GiB free in {client.cache_folder()}" in publish(min_free_gb=2).said


def test_doctor_proves_the_token_for_xet(cli, source, hub):
    doctor = "doctor", "--source", source.url, "--repo", REPO, "--create", "public"
    assert "gets a token for Xet uploads" in cli(*doctor).out
    hub.fault("xet-write-token", refuse(403, "You have exceeded your public storage space"))
    finished = cli(*doctor)
    assert (finished.code, "exceeded your public storage space" in finished.err) == (1, True)


@pytest.mark.slow
def test_a_time_out_of_the_client_is_tried_again(publish, hub, source):
    def stall_in_the_reply(exchange):
        exchange.reply(200, {"was_inserted": True}, cut_at=3)
        hub.stall(exchange)

    write_crawl(source.root, CRAWL, [[page("times out")]])
    hub.fault("/v1/xorbs", stall_in_the_reply, times=2)
    run = publish()
    assert (run.counts, "attempt 2 of 8" in run.said) == ((1, 0, 0), True)
