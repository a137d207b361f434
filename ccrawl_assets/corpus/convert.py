"""A stream of captures through the pool and into writers, in source order and in flat memory."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future

from ccrawl_assets.corpus.blocklist import Blocklist
from ccrawl_assets.corpus.pool import Answer, Pool
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.corpus.writer import ShardWriter
from ccrawl_assets.crawl.capture import Capture

BATCH_PAGES = 64
BATCH_BYTES = 2 << 20

Batch = list[tuple[Capture, NoRow | None]]  # each capture, and its fate if that is settled already


def convert(
    captures: Iterable[Capture],
    writers: list[ShardWriter],
    pool: Pool,
    blocklist: Blocklist,
    advance: Callable[[int], None],
) -> None:
    """The writers' recipes differ in the extractor alone. `advance` hears of each batch of pages done."""
    recipes = tuple(writer.summary.recipe for writer in writers)
    unanswered: deque[tuple[Batch, Future[list[Answer]]]] = deque()

    def write_oldest() -> None:
        batch, future = unanswered.popleft()
        answers = iter(future.result())
        for capture, fate in batch:
            for writer in writers:
                result, seconds = (fate, 0.0) if fate else next(answers)
                writer.cpu_seconds += seconds
                writer.add(capture, result)
        advance(len(batch))

    for batch in _batches(_screened(captures, blocklist, recipes[0].dedup_digest)):
        unanswered.append((batch, pool.submit([(capture, recipes) for capture, fate in batch if not fate])))
        while unanswered and (len(unanswered) > 2 * pool.size + 1 or unanswered[0][1].done()):
            write_oldest()
    while unanswered:
        write_oldest()


def _screened(captures: Iterable[Capture], blocklist: Blocklist, dedup: bool) -> Iterator[tuple[Capture, NoRow | None]]:
    """Settles the pages that need no conversion."""
    seen = set()
    for capture in captures:
        fate = None
        if blocklist.blocks(capture.url) or blocklist.blocks(capture.final_url):
            fate = NoRow("blocked_host", filtered=True)
        elif capture.refusal:
            fate = NoRow(capture.refusal)
        elif dedup:
            digest = capture.digest or hashlib.sha1(capture.body, usedforsecurity=False).hexdigest()
            fate = NoRow("duplicate_digest", filtered=True) if digest in seen else None
            seen.add(digest)
        yield capture, fate


def _batches(screened: Iterable[tuple[Capture, NoRow | None]]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for entry in screened:
        batch.append(entry)
        size += len(entry[0].body)
        if len(batch) >= BATCH_PAGES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
