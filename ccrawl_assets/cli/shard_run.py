"""Runs a plan from the command line and tells the user what happens."""

import signal
import sys
from collections import Counter
from collections.abc import Callable

from ccrawl_assets.cli.progress import Display
from ccrawl_assets.cli.tally import Tally
from ccrawl_assets.errors import Failure, Stopped, UsageError
from ccrawl_assets.home import dagster_home
from ccrawl_assets.hub.client import require_token
from ccrawl_assets.pipeline.context import Context
from ccrawl_assets.pipeline.outcomes import Committed, Failed, Outcome, Written
from ccrawl_assets.pipeline.plan import Plan, Work
from ccrawl_assets.units import format_bytes

MAX_LISTED = 20


class ShardRun:
    def __init__(self, plan: Plan, on_success: Callable[[], None] = lambda: None) -> None:
        self._plan, self._display, self._on_success = plan, Display(), on_success
        self._tally = Tally(plan.recipes[plan.extractors[0]], plan.publishes, len(plan.extractors))
        self._unwritten: set[Work] = set()
        self._uncommitted: set[Work] = set()
        self._unwritten_by_shard: Counter[str] = Counter()

    def run(self) -> int:
        context = Context(self._plan, self._display)
        context.catalog  # noqa: B018 - a bad --source is a usage error, and those come first
        if self._plan.publishes:
            require_token()

        from ccrawl_assets.defs.instance import history  # Dagster takes two seconds to import
        from ccrawl_assets.launch import Launcher

        with history() as instance:
            launcher = Launcher(instance, context)
            done, set_aside, to_do, _ = launcher.prepare()
            self._announce(done, set_aside, to_do)
            # From here a signal lets the run end in good order.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: self._display.stop.set())
            try:
                launcher.run(to_do, self._observe)
            except (Failure, Stopped) as error:
                return self._close(error)
        return self._close(None)

    def _announce(self, done: list[Work], set_aside: list[Work], to_do: list[Work]) -> None:
        notice, tally, everything = self._display.notice, self._tally, done + set_aside + to_do
        tally.total, tally.skipped = len(everything), len(done) + len(set_aside)
        crawls = ", ".join(sorted({work.shard.crawl for work in everything}))
        repos = ", ".join(sorted({work.repo for work in everything}))
        notice(f"{crawls} with {', '.join(self._plan.extractors)} into {self._plan.out}")
        if repos:
            deleting = "; each local file is deleted once it is there, unless --keep-parquet"
            notice(f"publishing to {repos}{deleting if self._plan.deletes_files else ''}")
        if done:
            notice(f"history in {dagster_home()} already records {len(done)} of {tally.total} as done")
        if set_aside:
            names = ", ".join(work.label for work in set_aside[:MAX_LISTED]) + (", …" if set_aside[MAX_LISTED:] else "")
            notice(
                f"{len(set_aside)} set aside after failing three runs (`status` says "
                f"why, --retry-failed tries again): {names}"
            )
        self._unwritten, self._unwritten_by_shard = set(to_do), Counter(work.shard.key for work in to_do)
        self._display.begin(len(self._unwritten_by_shard))

    def _observe(self, outcome: Outcome) -> None:
        tally, notice = self._tally, self._display.notice
        if not isinstance(outcome, Written | Committed | Failed):
            return
        work = outcome.work
        if isinstance(outcome, Written) and work.repo:
            self._uncommitted.add(work)
        elif isinstance(outcome, Committed):
            self._uncommitted.discard(work)
        if isinstance(outcome, Failed):
            tally.failed += 1
            notice(f"{work.label} failed: {outcome.reason}")
        elif isinstance(outcome, Committed):
            tally.seconds["publish"] += outcome.seconds  # type: ignore[assignment]
            if outcome.summary:
                tally.add_finished(outcome.summary)
                notice(f"{work.label} committed to {work.repo}")
            else:
                tally.skipped += 1
        elif outcome.seconds:
            summary = outcome.checked.summary
            tally.seconds.update(outcome.seconds)
            notice(
                f"{work.label}: {summary.rows} rows from {summary.pages} pages, {format_bytes(summary.parquet_bytes)}"
            )
            if not work.repo:
                tally.add_finished(summary)
        elif not work.repo:
            tally.skipped += 1
        if work in self._unwritten:
            self._unwritten.remove(work)
            self._unwritten_by_shard[work.shard.key] -= 1
            if not self._unwritten_by_shard[work.shard.key]:
                self._display.shard_ended(work.shard.key)

    def _close(self, error: Exception | None) -> int:
        self._display.end()
        for line in self._tally.details():
            print(line, file=sys.stderr)
        if self._uncommitted:
            self._display.notice(f"{len(self._uncommitted)} finished files wait in {self._plan.out} for their commit")
        if error:
            print(f"ccrawl-assets: {str(error) or 'stopped. Run the same command again to go on.'}", file=sys.stderr)
        elif not self._tally.failed:
            self._on_success()
        print(self._tally.last_line())
        return 2 if isinstance(error, UsageError) else 1 if error or self._tally.failed else 0
