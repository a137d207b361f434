"""Captures in batches, and the answers to them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.engine.step import Screen
from ccrawl_assets.export.rows import Answer, Job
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


def answered(batch: Batch, stamps: Sequence[str], answer: Callable[[list[Job]], Iterable[Answer]]) -> Answered:
    """`stamps` names the extractors."""
    answers = iter(answer([Job(capture, stamp) for capture, fate in batch if not fate for stamp in stamps]))
    return [(capture, [Answer(fate) if fate else next(answers) for _ in stamps]) for capture, fate in batch]
