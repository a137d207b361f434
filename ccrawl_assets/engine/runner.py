"""Takes a batch of documents through a list of steps, for export and refine alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ccrawl_assets.document import Document
from ccrawl_assets.engine.plugins import explained
from ccrawl_assets.engine.step import Step, Verdict
from ccrawl_assets.support.declare import Column

BATCH_DOCUMENTS = 64
DOCUMENTS_PER_PAGE_LIMIT = 8  # a step gets one page's time for so many documents of a batch
EMPTY = Verdict("empty")


class Entry:
    """A document on its way. `step` is the one that has removed it."""

    __slots__ = ("document", "error", "number", "step", "verdict")

    def __init__(self, document: Document, number: int = 0) -> None:
        self.document, self.number = document, number
        self.step: Step | None = None
        self.verdict: Verdict | None = None
        self.error: BaseException | None = None

    def settle(self, step: Step, verdict: Verdict | None) -> None:
        if verdict:
            self.step, self.verdict = step if verdict.removes else None, verdict


class Runner:
    def __init__(self, columns: Mapping[str, Column], allow: Callable[[float], None] = lambda pages: None) -> None:
        """`columns` are those that are stored. `allow` is told how many pages' time the next work may take."""
        self.columns, self._allow, self.warnings = columns, allow, set[str]()
        self._has_time = False

    def run(self, steps: Sequence[Step], entries: list[Entry]) -> None:
        self._has_time = False  # built-in steps share one allowance
        for at, step in enumerate(steps):
            if step.does("measure", "measure_batch"):
                self.measure(at, step, entries)
                entries = [entry for entry in entries if not entry.step]
            if entries and step.does("judge", "judge_table"):
                for entry, verdict in zip(entries, self.verdicts(at, step, entries), strict=True):
                    entry.settle(step, verdict)
                entries = [entry for entry in entries if not entry.step]

    def verdicts(self, at: int, step: Step, entries: list[Entry]) -> Iterable[Any]:
        return [step.judge(entry.document.columns) for entry in entries]

    def measure(self, at: int, step: Step, entries: list[Entry]) -> None:
        """`at` is the step's place in the list."""
        self.measure_now(step, entries)

    def measure_now(self, step: Step, entries: list[Entry]) -> None:
        """An error costs its document alone."""
        if entries and (step.does("measure_batch") or not self._has_time):
            self._allow(max(1, len(entries) / DOCUMENTS_PER_PAGE_LIMIT))
        self._has_time = True
        if not step.does("measure_batch"):
            for entry in entries:
                try:
                    step.measure(entry.document)
                except Exception as error:
                    _fail(step, entry, error)
        elif entries:
            try:
                self.warnings.update(step.measure_batch([entry.document for entry in entries], self.columns))
            except (Exception, SystemExit) as error:
                if len(entries) == 1:
                    _fail(step, entries[0], error)
                for entry in entries if len(entries) > 1 else ():  # to find the one that it raises on
                    self.measure_now(step, [entry])
        for entry in entries:
            document = entry.document
            if not entry.step and document.drop_reason:
                entry.settle(step, Verdict(document.drop_reason))
            elif not entry.step and step.rewrites and is_blank(document.markdown):
                entry.settle(step, EMPTY)


def is_blank(text: str) -> bool:
    return not text or text.isspace()


def _fail(step: Step, entry: Entry, error: BaseException) -> None:
    entry.error = error
    entry.settle(step, Verdict(f"error:{type(error).__name__}", explained(error), is_fault=True))
