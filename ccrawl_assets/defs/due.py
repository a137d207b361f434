"""Which batches the schedule launches now, and why the others wait. Its only memory is history."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable

import dagster as dg

from ccrawl_assets.corpus.pipelines import EXPORT
from ccrawl_assets.defs import partitions
from ccrawl_assets.defs.batch_runs import BATCH_TAG, Runs
from ccrawl_assets.defs.config import run_config
from ccrawl_assets.defs.history import History
from ccrawl_assets.defs.keys import chain
from ccrawl_assets.export.destination import Destination
from ccrawl_assets.export.plan import Plan
from ccrawl_assets.export.selection import open_datasets, register
from ccrawl_assets.export.triage import Triage
from ccrawl_assets.export.work import Work
from ccrawl_assets.sources.base import Dataset, Shard
from ccrawl_assets.support.errors import Failure
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.spans import parse_spans
from ccrawl_assets.support.units import counted, format_duration, some_of

EXPORT_TAG = "ccrawl/scheduled"
FIRST, FINISHED = "schedule_follows", "schedule_finished"  # topics in history


def owed_crawls(history: History, newest_first: list[str]) -> list[str]:
    """The newest crawl, after each unfinished one since the crawl that was the newest at the first tick."""
    if not newest_first:
        return []
    if not (first := history.recall(FIRST, "since")):
        # Earlier releases kept only their runs.
        begun = (name.partition(".")[0] for _, names in history.instance.get_run_tags([EXPORT_TAG]) for name in names)
        history.remember(FIRST, "since", first := min(begun, default=newest_first[0]))
    older = (crawl for crawl in reversed(newest_first[1:]) if crawl >= first and not history.recall(FINISHED, crawl))
    return [*older, newest_first[0]]


class Due:
    def __init__(self, history: History, plan: Plan, retry: Retry, room: int) -> None:
        self._history, self._plan, self._room, self._instance = history, plan, room, history.instance
        self._datasets, self._destination = open_datasets(plan, history, retry), Destination(plan, retry)
        # Not the same destination: triage goes by history alone, whichever repos this tick has opened.
        self._triage = Triage(plan, Destination(plan, retry), history, retry.monitor)
        self.news: list[str] = []

    def requests(self, crawl: str) -> list[dg.RunRequest]:
        """One crawl's trouble does not hold up the others."""
        try:
            return self._requests(crawl)
        except Failure as error:
            self.news.append(f"{crawl} must wait: {error}")
            return []

    def _requests(self, crawl: str) -> list[dg.RunRequest]:
        plan, dataset = self._plan, self._datasets.open(crawl)
        name = self._export_name(dataset)
        shards = [] if self._history.recall(FINISHED, crawl) == name else self._selection(dataset)
        runs = Runs(self._instance.get_run_records(dg.RunsFilter(tags={EXPORT_TAG: name})) if shards else [])
        batch_of = {shard: number - number % partitions.SHARDS_PER_RUN for number, shard in enumerate(shards)}
        done, set_aside, to_do = self._triage.sort(self._open_works(crawl, batch_of, runs))
        self._history.confirm(done)
        if not (set_aside or to_do):
            self._history.remember(FINISHED, crawl, name)
            self.news.append(f"{crawl} is done.")
            return []
        self._tell(crawl, len(shards), to_do, set_aside)
        batches: dict[int, list[Work]] = defaultdict(list)
        for work in to_do:
            batches[batch_of[work.shard]].append(work)
        if due := self._choose(batches, runs):
            self._destination.open_repos(work for start in due for work in batches[start])  # proves the token
            register(plan, (work.shard for work in to_do) if runs.all else shards, self._history)
            self._room -= len(due)
        return [self._request(name, start, runs.attempts(start), batches[start]) for start in due]

    def _open_works(self, crawl: str, batch_of: dict[Shard, int], runs: Runs) -> list[Work]:
        """Files that were finished and then moved away are not made again, and neither are retired shards."""
        failed = {(key, name) for name in self._plan.extractors for key in self._history.faults(EXPORT, name)}
        registered, succeeded = set(partitions.keys_of(self._instance, crawl) if failed else ()), runs.succeeded()
        return [
            work
            for work in self._plan.works(batch_of)
            if (
                work.shard.key in registered
                if (work.shard.key, work.engine.name) in failed
                else batch_of[work.shard] not in succeeded
            )
        ]

    def _choose(self, batches: Collection[int], runs: Runs) -> list[int]:
        """The batches to launch, of which the least tried come first. Says what holds up the others."""
        waits = runs.waits(batches)
        due = sorted((start for start, seconds in waits.items() if not seconds), key=runs.attempts)[
            : max(0, self._room)
        ]
        if soonest := min(filter(None, waits.values()), default=0):
            self.news.append(f"It pauses for {format_duration(soonest)} more, since {self._end_of(runs.last_failed())}")
        elif len(due) < len(batches):
            self.news.append(f"{len(batches) - len(waits) + len(due):,} of its batches are queued or running.")
        return due

    def _request(self, name: str, start: int, attempt: int, works: list[Work]) -> dg.RunRequest:
        plan = self._plan
        return dg.RunRequest(
            run_key=f"{name}.{start}.{attempt}",
            run_config=run_config(plan.options, sorted({work.shard.key for work in works})),
            asset_selection=sorted({key for name in plan.extractors for key in chain(EXPORT, name, plan.publishes)}),
            tags={EXPORT_TAG: name, BATCH_TAG: str(start), "dagster/max_retries": "0"},
        )

    def _tell(self, crawl: str, shards: int, to_do: list[Work], set_aside: list[Work]) -> None:
        self.news.append(f"{crawl} has {len(_names(to_do)):,} of {counted(shards, 'shard')} to do.")
        if set_aside:
            key, extractor = set_aside[0].shard.key, set_aside[0].engine.name
            fault = self._history.faults(EXPORT, extractor, [key])[key]
            self.news.append(
                f"Set aside after failing three runs: {some_of(_names(set_aside))}. "
                f"{'For the first: ' * (len(set_aside) > 1)}{fault.reason} "
                "Mend the cause, and launch export_crawl with `retry_failed`."
            )

    def _end_of(self, record: dg.RunRecord) -> str:
        run, kinds = record.dagster_run, {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
        events = [entry.get_dagster_event() for entry in self._instance.all_logs(run.run_id, of_type=kinds)]
        if not events:
            return f"run {run.run_id[:8]} was cancelled."
        error = getattr(events[0].event_specific_data, "error", None)
        cause = error.message.partition(": ")[2] if error else events[0].message
        return f"run {run.run_id[:8]} ended with: {' '.join((cause or '').split())[:500]}"

    def _export_name(self, crawl: Dataset) -> str:
        plan = self._plan
        identity = [plan.options.shards or "0", plan.options.limit, *map(plan.aim, plan.works([crawl.shard("000000")]))]
        return f"{crawl.crawl}.{hashlib.sha256(repr(identity).encode()).hexdigest()[:8]}"

    def _selection(self, crawl: Dataset) -> list[Shard]:
        """Crawls differ in size, so a range that runs past the end is cut rather than refused."""
        options, names = self._plan.options, min(map(crawl.names, self._plan.kinds), key=len)
        spans = parse_spans(options.shards or crawl.default_shards) or [range(len(names))]
        numbers = sorted({number for span in spans for number in range(span.start, min(span.stop, len(names)))})
        return [crawl.shard(names[number]) for number in numbers[: options.limit or None]]


def _names(works: Iterable[Work]) -> list[str]:
    return sorted({work.shard.name for work in works})
