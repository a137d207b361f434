"""A stream of captures through the workers, in source order and in flat memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.runtime.pool import Lost, Pool
from ccrawl_assets.runtime.rows import Answer, Job
from ccrawl_assets.stages.base import Screen
from ccrawl_assets.warc.capture import Capture

# A batch is cut by the input alone, so a stage's results do not depend on the number of workers.
BATCH_PAGES = 64
BATCH_BYTES = 4 << 20

Batch = list[tuple[Capture, NoRow | None]]  # each capture, and its fate if that is settled already
Answered = list[tuple[Capture, list[Answer]]]  # one answer for each extractor


def batches(captures: Iterable[Capture], crawl: str, screen: Screen) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for capture in captures:
        capture.columns.setdefault("crawl_id", crawl)
        reason = screen(capture)
        batch.append((capture, NoRow(reason or capture.refusal, bool(reason)) if reason or capture.refusal else None))
        size += len(capture.body)
        if len(batch) >= BATCH_PAGES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def jobs_of(batch: Batch, stamps: Sequence[str]) -> list[Job]:
    return [Job(capture, stamp) for capture, fate in batch if not fate for stamp in stamps]


def answered(batch: Batch, replies: Iterable[Answer | Lost], extractors: int) -> Answered:
    answers = (
        Answer(NoRow(reply.reason), reply.cpu_seconds) if isinstance(reply, Lost) else reply for reply in replies
    )
    return [(capture, [Answer(fate) if fate else next(answers) for _ in range(extractors)]) for capture, fate in batch]


def convert(pages: Iterable[Batch], stamps: Sequence[str], pool: Pool) -> Iterator[Answered]:
    """`stamps` names the extractors."""
    unanswered: deque[tuple[Batch, Future[list[Any]]]] = deque()

    def oldest() -> Answered:
        batch, future = unanswered.popleft()
        return answered(batch, future.result(), len(stamps))

    for batch in pages:
        unanswered.append((batch, pool.submit(jobs_of(batch, stamps))))
        while unanswered and (len(unanswered) > 2 * pool.size + 1 or unanswered[0][1].done()):
            yield oldest()
    while unanswered:
        yield oldest()
