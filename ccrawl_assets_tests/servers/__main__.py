"""Serves a small crawl, a Hub and a bucket until Ctrl-C, for rehearsing the tutorial."""

import os
import shlex
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from ccrawl_assets_tests.samples import hold_rehearsal_models, write_rehearsal_crawl
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import HubServer
from ccrawl_assets_tests.servers.s3 import CREDENTIALS, HAS_RCLONE, s3_server

with ExitStack() as stack:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    source, hub = stack.enter_context(CrawlServer(scratch / "crawl")), stack.enter_context(HubServer())
    write_rehearsal_crawl(source.root)
    hold_rehearsal_models(hub, scratch)
    (bucket := scratch / "buckets/team").mkdir(parents=True)
    variables = hub.variables | {
        "ORG": "harbour",
        "SOURCE": source.url,
        "BUCKET": "s3://team" if HAS_RCLONE else str(bucket),
        # A rehearsal stays out of the real caches and history.
        "HF_HOME": f"{scratch}/huggingface",
        "DAGSTER_HOME": f"{scratch}/history",
    }
    if HAS_RCLONE:
        stack.enter_context(s3_server(scratch, pytest.MonkeyPatch()))
        variables |= {name: os.environ[name] for name in (*CREDENTIALS, "AWS_ENDPOINT_URL")}
    else:
        print("There is no rclone 1.65 or newer, so a folder stands in for the bucket.\n")
    print("Run this line in the terminal in which you follow the tutorial:\n")
    print("export", *(f"{name}={shlex.quote(value)}" for name, value in variables.items()), flush=True)
    with suppress(KeyboardInterrupt):
        hub.closing.wait()
