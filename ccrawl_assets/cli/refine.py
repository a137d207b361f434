"""`refine`: from exported Markdown to a training set."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ccrawl_assets.cli.parser import given_options
from ccrawl_assets.cli.progress import Display
from ccrawl_assets.cli.tables import print_table, printable
from ccrawl_assets.engine.step import Check
from ccrawl_assets.options import Options
from ccrawl_assets.refine.dataset import Result
from ccrawl_assets.refine.flow import Flow
from ccrawl_assets.refine.inputs import Survey
from ccrawl_assets.refine.plan import REPORT, RefinePlan
from ccrawl_assets.refine.workspace import CLUSTERS, CUTS, DATASET, RANKS, ROWS, SCORES, SIGNATURES, Made, Watcher
from ccrawl_assets.steps.quality.rules import default_rules
from ccrawl_assets.steps.site_lines import SiteLines
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.units import counted, some_of

if TYPE_CHECKING:
    from ccrawl_assets.defs.refine_history import RefineHistory

DOING = {
    SCORES: "scoring {}",
    CLUSTERS: "finding duplicates",
    SIGNATURES: "signing {} of --against",
    SiteLines.assets[1]: "finding the sites' lines",
    RANKS: "ranking the rows of {}",
    CUTS: "finding the cuts",
    ROWS: "sorting the rows of {}",
    DATASET: "writing {}",
}
LISTED_REASONS = 4


def run(args: argparse.Namespace) -> int:
    if args.show_rules:
        sys.stdout.buffer.write(default_rules().encode())
        return 0
    plan = RefinePlan(Options.of(**given_options(args)))
    if plan.options.task or args.for_tasks:
        return _run_part(plan, args)
    result = refine_with_history(plan)
    if args.json:
        files = {path: {"rows": file.rows, "bytes": file.size} for path, file in result.files.items()}
        checks = {check.name: {"passed": check.passed, "detail": check.detail} for check in result.checks}
        places = {"out": plan.output.shown(), "repo": plan.repo or None, "revision": result.revision or None}
        print(json.dumps(result.funnel.to_json() | places | {"files": files, "checks": checks}, indent=1))
    else:
        print_result(plan, result)
    return 0


def _run_part(plan: RefinePlan, args: argparse.Namespace) -> int:
    if plan.options.task and args.for_tasks:
        raise UsageError("--for-tasks works on all files at once, so it takes no --task.")
    with _flow(plan, None) as flow:
        kind, files = flow.share() if plan.options.task else flow.decide_for_tasks()
    state = f"task {plan.options.task} has made" if plan.options.task else "tasks can now make"
    print(
        json.dumps({"work": kind, "files": files})
        if args.json
        else f"refine: {state} the {kind} of {counted(files, 'file')}"
    )
    return 0


def refine_with_history(plan: RefinePlan) -> Result:
    from ccrawl_assets.defs.instance import history  # tasks do without Dagster
    from ccrawl_assets.defs.refine_history import RefineHistory

    with history() as instance, _flow(plan, RefineHistory(instance)) as flow:
        return flow.everything()


@contextmanager
def _flow(plan: RefinePlan, ledger: "RefineHistory | None") -> Iterator[Flow]:
    with closing(watcher := _Terminal(ledger)), closing(Flow(plan, watcher)) as flow:
        yield flow


def print_result(plan: RefinePlan, result: Result) -> None:
    funnel = result.funnel
    rows = [
        (step.name, some_of([f"{r} {n:,}" for r, n in step.reasons.items()], LISTED_REASONS), step.rows, step.removed)
        for step in funnel.steps
    ]
    if rows:
        print_table(("step", "reasons", "rows in", "removed"), rows, labels=2)
    languages = sum(bool(language.kept) for language in funnel.languages)
    parts = [
        f"kept {funnel.kept:,} of {funnel.rows:,} rows in {counted(languages, 'language')}",
        "" if result.held_out is None else f"{result.held_out:,} of them held out for validation",
        f"{funnel.tokens:,} tokens" * bool(funnel.tokens),
        f"published to {plan.repo}" if plan.repo else plan.output.shown("data") * bool(funnel.kept),
        plan.output.shown(REPORT),
    ]
    print(printable(f"refine: {' | '.join(filter(None, parts))}"))


class _Terminal(Display, Watcher):
    command, unit = "refine", "files"

    def __init__(self, ledger: "RefineHistory | None") -> None:
        super().__init__()
        self._ledger, self._files = ledger, 0

    def surveyed(self, survey: Survey) -> None:
        self._files = len(survey.inputs)
        self.notice(f"{counted(survey.rows, 'row')} in {counted(self._files, 'file')}")
        if self._ledger:
            self._ledger.register(survey)

    def begin(self, asset: str, files: int) -> None:
        self.restart()
        if files or asset != DATASET:
            done = f"; {self._files - files:,} were scored before" * (asset == SCORES and files < self._files)
            self.notice(DOING[asset].format(counted(files, "file")) + done)
            self.expect(files)

    def advance(self, shard_key: str, pages: int, share_read: float) -> None:
        super().advance(shard_key, pages, share_read)
        if share_read >= 1:
            self.shard_ended(shard_key)

    def made(self, made: Made) -> None:
        if self._ledger:
            self._ledger.record(made)

    def checked(self, checks: list[Check]) -> None:
        for check in checks:
            if self._ledger:
                self._ledger.record_check(check)
            if check.is_warning and not check.passed:
                self.notice(f"warning: {check.detail}")
