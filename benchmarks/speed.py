"""A whole export and `to_markdown` against their peers, and how an export's work spreads over 16 workers.

Each job runs alone. The shard repeats the given pages until it is full.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.measure import export, measure, peer
from benchmarks.sources import write_sources
from ccrawl_assets import to_markdown
from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.demo.crawl import DEMO_CRAWL, shard_path
from ccrawl_assets.export.convert import pool_for
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.options import Options
from ccrawl_assets.support.monitor import Monitor
from training.pages import LabelledPage, read_pages

WORKERS = 16
TURN_PAGES = 100  # the tools take turns, since a machine's speed drifts


def against_resiliparse(pages: list[LabelledPage]) -> None:
    def milliseconds(extract: Callable[[str, str], object], turn: list[LabelledPage]) -> float:
        decoded = [(page.page().html, page.url) for page in turn]  # anew, since a string remembers its UTF-8
        started = time.process_time()
        for html, url in decoded:
            extract(html, url)
        return (time.process_time() - started) / len(pages) * 1000

    ours = theirs = 0.0
    for start in range(0, len(pages), TURN_PAGES):
        turn = pages[start : start + TURN_PAGES]
        ours += milliseconds(to_markdown, turn)
        theirs += milliseconds(lambda html, _: extract_plain_text(html, main_content=True), turn)
    print(f"to_markdown {ours:.2f} ms, Resiliparse {theirs:.2f} ms: {theirs / ours:.2f} times")


def cache_shard(source: Path) -> None:
    """So that the disk is not measured."""
    with (source / shard_path(DEMO_CRAWL, 0)).open("rb") as shard:
        while shard.read(1 << 20):
            pass


def against_trafilatura(root: Path, pages: int, repeats: int) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    # Trafilatura runs on both sides, since a machine's speed drifts.
    before = measure(peer(sys.executable, "trafilatura", root / "once", root / "before"), root).cpu_seconds
    cache_shard(root / "full")
    ours = measure(export(root / "full", root / "one", "--workers", 1), root / "one history").cpu_seconds
    after = measure(peer(sys.executable, "trafilatura", root / "once", root / "after"), root).cpu_seconds
    os.sched_setaffinity(0, cores)
    ours, theirs = 1000 * ours / (pages * repeats), 500 * (before + after) / pages
    print(f"export {ours:.2f} ms, trafilatura {theirs:.1f} ms: {theirs / ours:.1f} times")


def worker_start_seconds() -> float:
    with pool_for(Plan(Options(), EXPORT).chain, Options(workers=1), Monitor()) as pool:
        pool.submit("answer", []).result()
        return sum(psutil.Process().children()[0].cpu_times()[:2])


def spread(root: Path) -> None:
    seconds, peaks, launcher_start = {}, {}, []

    def watch(mib: float) -> None:
        launcher, *workers = psutil.Process().children(recursive=True)
        workers = [child for child in workers if "ccrawl_assets.engine.worker" in child.cmdline()]
        for process in (launcher, *workers):
            with suppress(psutil.Error, OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks[process.pid] = int(status.partition("VmHWM:")[2].split()[0]) >> 10
                seconds[process.pid] = sum(process.cpu_times()[:2])
        if not workers and len(seconds) == 1:
            launcher_start[:] = seconds.values()

    start = worker_start_seconds()
    cache_shard(root / "full")
    measure(export(root / "full", root / "many", "--workers", WORKERS), root / "many history", watch)
    launcher, *workers = seconds.values()
    used = [launcher - launcher_start[0], *(worker - start for worker in workers)]
    print(f"{len(workers)} workers, start-up aside: all the CPU is {sum(used) / max(used):.1f} times the busiest's")
    print(f"the launcher has {used[0] / sum(used):.1%}; a worker holds at most {max(list(peaks.values())[1:])} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="pages in WCXB's layout")
    parser.add_argument("--with-scripts", action="store_true", help="only the pages that still have their scripts")
    args = parser.parse_args()
    pages = [page for page in read_pages(args.folders) if b"<script" in page.body or not args.with_scripts]
    print(f"{len(pages):,} pages of {sum(len(page.body) for page in pages) // len(pages) // 1000} kB")
    against_resiliparse(pages)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        against_trafilatura(root, len(pages), write_sources(root, pages))
        spread(root)


if __name__ == "__main__":
    main()
