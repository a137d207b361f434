"""One reading of a shard through the workers, in source order and in flat memory.

The workers get the archive still packed, a slice each. What cannot be sliced is read here, and sent in batches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ccrawl_assets.corpus.calls import Call
from ccrawl_assets.corpus.results import NoRow
from ccrawl_assets.engine.pool import Lost, Pool
from ccrawl_assets.export.batches import Batch, answered, batches
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.export.rows import Answer, Job
from ccrawl_assets.export.tasks import Converted, ScreenedSlice, Tasks, packer_for, survey
from ccrawl_assets.options import Options
from ccrawl_assets.sources.base import Reading, Workers
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.warc.slices import ListedSlice, Slice

T = TypeVar("T")


def pool_for(chain: Chain, options: Options, monitor: Monitor) -> Pool:
    wall_seconds = options.stage_timeout if chain.stages or chain.makers else 0
    return Pool(options.workers, partial(Tasks, chain.for_workers()), wall_seconds=wall_seconds, monitor=monitor)


def one_by_one(pool: Pool, jobs: list[Job]) -> list[Answer]:
    """So that a page which ends its worker is found, and costs no other page."""
    replies = pool.singly("answer", [(job.capture.url, [job]) for job in jobs])
    return [Answer(NoRow(r.reason, detail=r.about()), r.cpu_seconds) if isinstance(r, Lost) else r[0] for r in replies]


class _Sent(NamedTuple):
    call: Call
    do_here: Callable[[], Any]  # if it keeps ending its worker

    def done(self) -> bool:
        return self.call.done()

    def result(self) -> Any:
        return self.do_here() if isinstance(self.call.result(), Lost) else self.call.result()


class Conversion:
    def __init__(self, source: Reading, crawl: str, stamps: Sequence[str], chain: Chain, pool: Pool) -> None:
        """`stamps` names the extractors."""
        self.source, self._crawl, self._stamps, self.chain, self._pool = source, crawl, stamps, chain, pool
        self._screen, self._has_screens = chain.screen(), bool(chain.on_captures)
        self._captures = source.captures()
        self.cpu_seconds: list[float] = []  # of each task

    def __iter__(self) -> Iterator[Converted]:
        yield from self._slices()
        for batch, reply in self._replies("convert_batch", batches(self._captures, self._crawl, self._screen)):
            yield self._recovered(batch) if isinstance(reply, Lost) else reply

    def close(self) -> None:
        self._captures.close()
        self.source.close()

    def send(self, function: Callable[..., Any], *arguments: object, task: str = "call") -> Call:
        """To a worker."""
        return _Sent(self._submit(task, function, *arguments), partial(function, *arguments))

    def _submit(self, task: str, *arguments: object) -> Call:
        return self._pool.submit(task, *arguments, meter=self.cpu_seconds.append)

    def _slices(self) -> Iterator[Converted]:
        """Up to the first that cannot be read by itself. The source reads on from there, and says what is wrong."""
        pieces = self.source.slices(Workers(self._pool.size, partial(self.send, task="wait_for"), self._pool.in_order))
        slices = self._screened(pieces) if self._has_screens else (ScreenedSlice(one, self._crawl) for one in pieces)
        for screened, reply in self._replies("convert_slice", slices):
            if isinstance(reply, Lost):
                opened = screened.opened()
                reply = (map(self._recovered, opened[0]), opened[1]) if opened else None
            if not reply:
                return
            yield from reply[0]
            if not self._has_screens:
                self.source.confirm(reply[1])

    def _screened(self, pieces: Iterator[Slice | ListedSlice]) -> Iterator[ScreenedSlice]:
        """Screens stay in this process: a host list is large, and one for duplicates must see every page in order."""
        for piece, surveyed in self._pool.in_order(pieces, partial(self.send, survey)):
            if not surveyed:
                return
            self.source.confirm(surveyed[1])
            yield ScreenedSlice(piece, self._crawl, list(map(self._screen, surveyed[0])))

    def _recovered(self, batch: Batch) -> Converted:
        answers = answered(batch, self._stamps, partial(one_by_one, self._pool))
        self.cpu_seconds += [answer.cpu_seconds for _, of_page in answers for answer in of_page]
        return Converted.of(answers, self._stamps, packer_for(self.chain))

    def _replies(self, task: str, items: Iterable[T]) -> Iterator[tuple[T, Any]]:
        return self._pool.in_order(items, lambda item: self._submit(task, item, self._stamps))
