"""Pages that hang, crash or exhaust a worker. The faults are planted in the real worker through sitecustomize."""

import pytest

from ccrawl_assets.corpus.pool import Pool
from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.errors import Fatal

FAULTS = """
import os, re, signal, time
from ccrawl_assets.extract import raw

real = raw.extract

def extract(page, style):
    if page.url == "hang":
        re.match("(a*)*b", "a" * 99)
    if page.url == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if page.url == "exhaust":
        bytearray(8 << 30)
    if page.url == "raise":
        raise KeyError
    if page.url == "starved":
        time.sleep(1.5)
    if page.url == "killed once" and not os.path.exists("killed"):
        open("killed", "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return real(page, style)

raw.extract = extract
"""


def convert(urls, tmp_path, monkeypatch, planted):
    (tmp_path / "sitecustomize.py").write_text(planted)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    recipes = Recipe("export", "raw"), Recipe("export", "wet")
    jobs = [(Capture(url, b"<div>" * 100_001 if url == "deep" else b"text"), recipes) for url in urls]
    with Pool(1, cpu_seconds=1) as pool:
        return [getattr(result, "reason", "row") for result, _ in pool.submit(jobs).result()]


def test_a_bad_page_costs_that_page_alone(tmp_path, monkeypatch):
    expected = {
        "good": "row",
        "hang": "timeout",
        "crash": "crashed",
        "exhaust": "out_of_memory",
        "raise": "error:KeyError",
        "starved": "row",
        "killed once": "row",
        "deep": "too_deep",
        "last": "row",
    }
    results = convert(expected, tmp_path, monkeypatch, FAULTS)
    assert results[::2] == list(expected.values())
    assert results[1::2].count("row") == len(expected) - 1  # the other extractor loses only the deep page


def test_workers_that_cannot_start_stop_the_run_instead_of_dropping_pages(tmp_path, monkeypatch):
    with pytest.raises(Fatal, match="cannot start"):
        convert(["good"], tmp_path, monkeypatch, "import os; os._exit(3)")
