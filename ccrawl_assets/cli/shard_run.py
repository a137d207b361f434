"""Runs plans from the command line and tells the user what happens."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from ccrawl_assets.cli.progress import Display
from ccrawl_assets.cli.tables import printable
from ccrawl_assets.cli.tally import Tally
from ccrawl_assets.export import flow as pipeline
from ccrawl_assets.export.ledger import ConvertLedger, Ledger
from ccrawl_assets.export.outcomes import Committed, Failed, Observer, Outcome, Sorted, SourceRead, Written
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.crawl_ids import CONVERTED
from ccrawl_assets.support.errors import Failure, Stopped, UsageError
from ccrawl_assets.support.home import dagster_home
from ccrawl_assets.support.units import counted, format_bytes, some_of

MAX_LISTED = 20


def _ledger(plan: Plan) -> AbstractContextManager[Ledger]:
    """A thousand tasks in one home folder would wait for each other's database."""
    if plan.options.task:
        return nullcontext(Ledger())
    from ccrawl_assets.defs.command import command_ledger

    return command_ledger(plan)


class ShardRun(Display, Observer):
    def __init__(self, plan: Plan, on_success: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._plan, self._on_success, self._has_begun = plan, on_success, False
        self._tally = Tally(plan.recipes[plan.extractors[0]], plan.publishes, len(plan.extractors))
        self._unwritten: set[Work] = set()
        self._uncommitted: set[Work] = set()
        self._unwritten_by_shard: Counter[str] = Counter()

    def run(self, calls: Sequence[tuple[Plan, list[str] | None]] = ()) -> int:
        """`convert` gives plans, each with the keys of its local files. Otherwise the one plan chooses its shards."""
        try:
            with nullcontext(ConvertLedger()) if calls else _ledger(self._plan) as ledger:
                for plan, keys in calls or [(self._plan, None)]:
                    pipeline.run(plan, ledger, self, keys)
        except (Failure, Stopped) as error:
            if not self._has_begun:
                raise
            return self._close(error)
        return self._close(None)

    def begin(self, works: Sorted) -> None:
        (done, set_aside, to_do), plan, tally = works, self._plan, self._tally
        everything = done + set_aside + to_do
        tally.total, tally.skipped = tally.total + len(everything), tally.skipped + len(done) + len(set_aside)
        crawls = ", ".join(sorted({work.shard.dataset.crawl for work in everything})).replace(CONVERTED, "converting")
        steps = [*dict.fromkeys(work.engine.name for work in everything), *plan.chain.recipe("")["stages"]]
        self.notice(
            f"{crawls} with {', '.join(steps)} into {plan.output.shown()}"
            if everything
            else "there is nothing new to do"
        )
        if repos := ", ".join(sorted({work.repo for work in everything})):
            deleting = "; each local file is deleted once it is there, unless --keep-parquet"
            self.notice(f"publishing to {repos}{deleting if plan.deletes_files else ''}")
        if done:
            self.notice(f"history in {dagster_home()} already records {len(done)} of {len(everything)} as done")
        if set_aside:
            names = some_of([work.label for work in set_aside], MAX_LISTED)
            self.notice(
                f"{len(set_aside)} set aside after failing three runs (`status` says "
                f"why, --retry-failed tries again): {names}"
            )
        self._unwritten, self._unwritten_by_shard = set(to_do), Counter(work.shard.key for work in to_do)
        self.expect(len(self._unwritten_by_shard))
        self._has_begun = True
        # From here a signal lets the run end in good order.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop.set())

    def observe(self, outcome: Outcome) -> None:
        if isinstance(outcome, SourceRead):
            return
        tally, work = self._tally, outcome.work
        if isinstance(outcome, Failed):
            tally.failed += 1
            self.notice(f"{work.label} failed: {outcome.reason}")
        elif isinstance(outcome, Written):
            self._written(outcome)
        elif isinstance(outcome, Committed) and outcome.stored.revision:
            tally.add_finished(outcome.stored.summary, {"publish": outcome.seconds})
            self.notice(f"{work.label} committed to {work.repo}")
        else:
            tally.skipped += 1
        if isinstance(outcome, Committed):
            self._uncommitted.discard(work)
        if work in self._unwritten:
            self._unwritten.remove(work)
            self._unwritten_by_shard[work.shard.key] -= 1
            if not self._unwritten_by_shard[work.shard.key]:
                self.shard_ended(work.shard.key)

    def _written(self, written: Written) -> None:
        work, summary = written.work, written.checked.summary
        if written.seconds:
            self._tally.seconds.update(written.seconds)
            others = f" and {counted(summary.not_pages.total(), 'other record')}" * bool(summary.not_pages)
            size = format_bytes(summary.parquet_bytes)
            self.notice(f"{work.label}: {summary.rows} rows from {summary.pages} pages{others}, {size}")
        if work.repo:
            self._uncommitted.add(work)
        elif written.seconds:
            self._tally.add_finished(summary, {})
        else:
            self._tally.skipped += 1

    def _close(self, error: Exception | None) -> int:
        self.close()
        for line in self._tally.details():
            print(line, file=sys.stderr)
        if self._uncommitted:
            self.notice(f"not yet committed: {counted(len(self._uncommitted), 'finished file')} in {self._plan.out}")
        if error:
            print(
                f"ccrawl-assets: {printable(error) or 'stopped. Run the same command again to go on.'}", file=sys.stderr
            )
        elif not self._tally.failed:
            self._on_success()
        print(self._tally.last_line())
        return 2 if isinstance(error, UsageError) else 1 if error or self._tally.failed else 0
