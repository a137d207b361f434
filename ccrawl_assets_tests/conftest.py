"""Every test gets its own history, a loopback Hub and a small crawl. Only `model_hub` leaves this machine."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import psutil
import pytest
from hypothesis import settings

from ccrawl_assets_tests.forked import ForkedWorker
from ccrawl_assets_tests.processes import end_tree
from ccrawl_assets_tests.samples import NO_PUBLIC_DATA
from ccrawl_assets_tests.servers.hub import HubServer
from ccrawl_assets_tests.servers.s3 import s3_server

gc.set_threshold(50_000)  # as in the command

# huggingface_hub reads these when it is imported.
HUB = HubServer()
_scratch = tempfile.TemporaryDirectory()
os.environ.update(
    HUB.variables,
    HF_HOME=_scratch.name,
    DAGSTER_DISABLE_TELEMETRY="1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    NO_PROXY="*",
)
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=200, database=None)
settings.register_profile("long", deadline=None, max_examples=20_000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks a program or a library")


def _failed_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips") and NO_PUBLIC_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """xdist gives each worker a run of tests. Started last, a deployment would leave the others idle for minutes."""
    deployments = [item for item in items if item.get_closest_marker("deployment")]
    others, share = [item for item in items if item not in deployments], len(items) // max(len(deployments), 1)
    for number, item in enumerate(deployments):
        others.insert(number * share + 2, item)
    items[:] = others
    gc.freeze()  # every module is loaded by now


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def counts(self):
        """The first part of the summary line."""
        return self.out.splitlines()[-1].removeprefix("markdown: ").partition(" | ")[0]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("CCRAWL_ASSETS_SOURCE", str(tmp_path / "crawl"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # naming a plug-in adds the current folder
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def forked_workers(monkeypatch):
    """A module that tests the start of workers overrides this."""
    monkeypatch.setattr("ccrawl_assets.engine.pool.subprocess", SimpleNamespace(Popen=ForkedWorker, DEVNULL=None))


@pytest.fixture(scope="session")
def empty_history(tmp_path_factory):
    from alembic.script import ScriptDirectory

    from ccrawl_assets.defs.instance import open_instance

    # Dagster loads all its migrations whenever it opens a database, which takes longer than most commands here.
    load, loaded = ScriptDirectory.from_config, {}
    ScriptDirectory.from_config = lambda config: loaded.setdefault(config.config_file_name, load(config))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DAGSTER_HOME", str(folder := tmp_path_factory.mktemp("history")))
        open_instance().dispose()
    return folder


@pytest.fixture
def history(home, empty_history):
    """Copied, since creating the databases takes longer than most tests."""
    shutil.copytree(empty_history, home, dirs_exist_ok=True)


@pytest.fixture
def instance(history):
    from ccrawl_assets.defs.instance import open_instance

    with open_instance() as opened:
        yield opened


@pytest.fixture(autouse=True)
def hub():
    HUB.reset()
    return HUB


@pytest.fixture
def xet(monkeypatch):
    """Uploads go through Xet, as they do to the real Hub."""
    monkeypatch.setenv("HF_HUB_DISABLE_XET", "0")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)


@pytest.fixture
def model_hub(monkeypatch):
    """Lets the processes that a test starts download a public model."""
    for name in ("HF_ENDPOINT", "HF_TOKEN", "NO_PROXY"):
        monkeypatch.delenv(name)


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """The folder that is served as s3://team."""
    (folder := tmp_path / "buckets/team").mkdir(parents=True)
    with s3_server(tmp_path, monkeypatch):
        yield folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def source(tmp_path):
    from ccrawl_assets.demo.crawl import write_crawl
    from ccrawl_assets_tests.samples import CRAWL, shards
    from ccrawl_assets_tests.servers.crawl import CrawlServer

    write_crawl(tmp_path / "crawl", CRAWL, shards())
    with CrawlServer(tmp_path / "crawl") as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """Records each backoff and cuts it short."""
    from ccrawl_assets.support.monitor import Monitor

    asked, sleep = [], Monitor.sleep
    monkeypatch.setattr(Monitor, "sleep", lambda self, seconds: (asked.append(seconds), sleep(self, 0.01)))
    return asked


@pytest.fixture
def cli(capfd):
    """Runs a command in this process."""
    from ccrawl_assets.cli.main import run

    def call(*arguments):
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        capfd.readouterr()
        try:
            code = run([str(argument) for argument in arguments])
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        return Finished(code, *capfd.readouterr())

    return call


@pytest.fixture
def export_arguments(history, source, out):
    place = ["--source", source.url, "--out", str(out), "--min-free-gb", "0"]
    return ["markdown", "export", *place, "--shards", "all", "--extractor", "raw", "--workers", "1"]


@pytest.fixture
def command(cli, export_arguments):
    """`markdown export`, on Dagster's history."""
    return lambda *flags: cli(*export_arguments, *flags)


@pytest.fixture
def ledger():
    from ccrawl_assets_tests.flow import MemoryLedger

    return MemoryLedger()


@pytest.fixture
def export(source, out, ledger):
    """The flow itself. It takes options by name, and raises what would stop a command."""
    from ccrawl_assets_tests.flow import Run

    usual = {"source": source.url, "out": out, "min_free_gb": 0, "shards": "all", "extractor": "raw", "workers": 1}

    def call(**options):
        given = usual | options
        return Run(ledger, **given | {name: str(value) for name, value in given.items() if isinstance(value, Path)})

    return call


@pytest.fixture
def publish(export, hub, waits):
    from ccrawl_assets_tests.samples import REPO

    return lambda **options: export(**{"repo": REPO} | options)


@pytest.fixture
def spawn():
    """Starts a command as a process of its own, and ends whatever is left of it."""
    started = []

    def start(*arguments, **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | settings
        started.append(psutil.Popen([sys.executable, "-m", "ccrawl_assets", *map(str, arguments)], **settings))
        return started[-1]

    yield start
    for process in started:
        end_tree(process)


@pytest.fixture
def own(tmp_path):
    """A module of plug-ins in the current folder."""
    return Path(shutil.copy(Path(__file__).with_name("own.py"), tmp_path))


@pytest.fixture
def installed(own, tmp_path, monkeypatch):
    """The same as an installed package, with entry points."""
    record = tmp_path / "site/own_plugins-1.0.dist-info"
    record.mkdir(parents=True)
    shutil.copy(own, record.parent / "own_plugins.py")
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: own-plugins\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(
        "[ccrawl_assets.extractors]\nloud = own_plugins:Shout\nbroken = own_plugins:Absent\n"
        "[ccrawl_assets.stages]\nscorer = own_plugins:score\n"
    )
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setenv("PYTHONPATH", str(record.parent))
