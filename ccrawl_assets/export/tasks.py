"""All that a worker is asked to do: read a slice, turn its pages into parts of files, and run calls."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ccrawl_assets.corpus.parts import Packer, Part
from ccrawl_assets.export.batches import Answered, Batch, answered, batches
from ccrawl_assets.export.chain import Chain
from ccrawl_assets.export.rows import Answer, Converter, Job
from ccrawl_assets.warc.capture import Capture
from ccrawl_assets.warc.records import Passage
from ccrawl_assets.warc.slices import ListedSlice, Slice


class Converted(NamedTuple):
    """A batch, with an entry for each extractor in the first two."""

    parts: list[Part]
    cpu_seconds: list[float]
    notices: dict[str, str]

    @classmethod
    def of(cls, batch: Answered, stamps: Sequence[str], packer: Packer) -> "Converted":
        numbers = range(len(stamps))
        return cls(
            [packer.pack([(page, answers[n].result) for page, answers in batch], stamps[n]) for n in numbers],
            [sum(answers[n].cpu_seconds for _, answers in batch) for n in numbers],
            dict(notice for _, answers in batch[::-1] for answer in answers for notice in answer.notices()),
        )


class ScreenedSlice(NamedTuple):
    """A slice, with the reason for which a screen drops each of its pages. Without screens there are none."""

    piece: Slice | ListedSlice
    crawl: str
    reasons: Sequence[str] = ()

    def opened(self) -> tuple[Iterable[Batch], Passage] | None:
        if not (unpacked := self.piece.unpacked()):
            return None
        reasons = iter(self.reasons)
        return batches(unpacked[0], self.crawl, lambda _: next(reasons, "")), unpacked[1]


def packer_for(chain: Chain) -> Packer:
    return Packer(chain.columns, chain.pipeline.is_live, chain.on_text)


def survey(piece: Slice | ListedSlice) -> tuple[list[Capture], Passage] | None:
    """What the screens need to know of each page."""
    if not (unpacked := piece.unpacked()):
        return None
    return [replace(page, body=b"", digest=page.payload_digest, columns={}) for page in unpacked[0]], unpacked[1]


class Tasks:
    """There is one in each worker. `allow` renews the time limit."""

    def __init__(self, chain: Chain, allow: Callable[[float], None]) -> None:
        self.answer: Callable[[list[Job]], list[Answer]] = partial(Converter(chain), allow=allow)
        self._packer, self._allow = packer_for(chain), allow

    def call(self, function: Callable[..., object], *arguments: object) -> object:
        return function(*arguments)

    def wait_for(self, function: Callable[..., object], *arguments: object) -> object:
        """A call that is on the network, and has a time limit of its own."""
        self._allow(0)
        return function(*arguments)

    def convert_batch(self, batch: Batch, stamps: Sequence[str]) -> Converted:
        return Converted.of(answered(batch, stamps, self.answer), stamps, self._packer)

    def convert_slice(self, screened: ScreenedSlice, stamps: Sequence[str]) -> tuple[list[Converted], Passage] | None:
        if not (opened := screened.opened()):
            return None
        return [self.convert_batch(batch, stamps) for batch in opened[0]], opened[1]
