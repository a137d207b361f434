"""Serves a small crawl and an empty Hub until Ctrl-C, for rehearsing the tutorial."""

import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

from ccrawl_assets_tests.samples import write_rehearsal_crawl
from ccrawl_assets_tests.servers.crawl import CrawlServer
from ccrawl_assets_tests.servers.hub import HubServer

with tempfile.TemporaryDirectory() as scratch, CrawlServer(Path(scratch, "crawl")) as source, HubServer() as hub:
    write_rehearsal_crawl(source.root)
    variables = hub.variables | {
        "ORG": "harbour",
        "SOURCE": source.url,
        # A rehearsal stays out of the real caches and history.
        "HF_HOME": f"{scratch}/huggingface",
        "DAGSTER_HOME": f"{scratch}/history",
    }
    print("Run this line in the terminal in which you follow the tutorial:\n")
    print("export", *(f"{name}={shlex.quote(value)}" for name, value in variables.items()), flush=True)
    with suppress(KeyboardInterrupt):
        hub.closing.wait()
