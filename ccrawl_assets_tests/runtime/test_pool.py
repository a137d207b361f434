"""Pages that hang, crash or exhaust a real worker."""

from functools import partial

import pytest

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.engine.pool import Pool
from ccrawl_assets.export.batches import answered, batches
from ccrawl_assets.export.convert import one_by_one
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.tasks import Tasks
from ccrawl_assets.options import Options
from ccrawl_assets.support.errors import Fatal
from ccrawl_assets.warc.capture import Capture

FAULTS = """
import os, re, signal, sys, time

def misbehave(url):
    if url == "hang":
        re.match("(a*)*b", "a" * 99)
    if url == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if url == "exhaust":
        bytearray(8 << 30)
    if url == "raise":
        raise KeyError
    if url == "exit":
        sys.exit(1)
    if url == "starved" and not os.path.exists("starved"):
        open("starved", "w").close()
        time.sleep(1.5)
    if url == "killed once" and not os.path.exists("killed"):
        open("killed", "w").close()
        os.kill(os.getpid(), signal.SIGKILL)

class Faulty:
    name, version = "faulty", "1"

    def extract(self, page):
        misbehave(page.url)
        return page.html

    def apply(self, documents):
        for document in documents:
            misbehave(document.url)
"""
EXPECTED = {
    "good": "row",
    "hang": "timeout",
    "crash": "crashed",
    "exhaust": "out_of_memory",
    "raise": "error:KeyError",
    "exit": "error:SystemExit",
    "starved": "row",
    "killed once": "row",
    "deep": "too_deep",
    "last": "row",
}


@pytest.fixture
def forked_workers():
    """These tests are about the real ones."""


def fates(urls, **options):
    """For each extractor."""
    plan = Plan(Options(**options), EXPORT)
    captures = [Capture(url, b"<div>" * 100_001 if url == "deep" else b"text") for url in urls]
    with Pool(1, partial(Tasks, plan.chain), cpu_seconds=1) as pool:
        batch = answered(next(batches(captures, "", plan.chain.screen())), plan.extractors, partial(one_by_one, pool))
    results = ([getattr(answer.result, "reason", "row") for answer in answers] for _, answers in batch)
    return list(map(list, zip(*results, strict=True)))


@pytest.mark.slow
def test_a_page_on_which_an_extractor_fails_costs_that_page_alone(tmp_path):
    (tmp_path / "faults.py").write_text(FAULTS)
    faulty, raw = fates(EXPECTED, extractor="faults:Faulty,raw")
    assert faulty == list(EXPECTED.values())
    assert raw.count("row") == len(EXPECTED) - 1  # the other extractor loses only the deep page


@pytest.mark.slow
def test_a_document_on_which_a_stage_fails_costs_that_document_alone(tmp_path):
    (tmp_path / "faults.py").write_text(FAULTS)
    expected = [reason.replace("error:", "error:faulty:") for reason in EXPECTED.values()]
    assert fates(EXPECTED, extractor="raw", stage="faults:Faulty") == [expected]


def test_workers_that_cannot_start_stop_the_run_instead_of_dropping_pages(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(3)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Fatal, match="cannot start"):
        fates(["good"], extractor="raw")
