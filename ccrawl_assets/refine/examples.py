"""A few rows for each reason, for the report. Those with the lowest doc_id are a fair sample in any file order."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.steps.duplicates import CLUSTER_SIZE

EXAMPLES_OF_A_KIND, SHOWN_CHARS = 3, 1200
MAX_KINDS = 200  # a stage may give each row a reason of its own
BARELY_KEPT, LARGEST = "(barely kept)", "(largest clusters)"  # in place of a step


class Example(NamedTuple):
    step: str
    reason: str
    rank: int  # lower comes first: minus the size of a cluster, else zero
    doc_id: str
    url: str
    language: str
    value: str
    text: str
    chars: int


class Examples:
    def __init__(self) -> None:
        self.kinds: dict[tuple[str, str], list[Example]] = defaultdict(list)

    def offer_rows(self, verdicts: pa.Table) -> None:
        verdicts = verdicts.filter(pc.or_(verdicts["reason"].is_valid(), pc.greater(verdicts[CLUSTER_SIZE], 1)))
        columns = (verdicts[name].to_pylist() for name in ("step", "reason", "doc_id", CLUSTER_SIZE))
        for number, (step, reason, doc_id, size) in enumerate(zip(*columns, strict=True)):
            if reason and self._wants(step or BARELY_KEPT, reason, 0, doc_id):
                self._add(example_at(verdicts, number, step or BARELY_KEPT, reason, 0))
            if size > 1 and not step and self._wants(LARGEST, "", -size, doc_id):
                self._add(example_at(verdicts, number, LARGEST, "", -size))

    def offer_table(self, table: pa.Table) -> None:
        for example in (Example(**row) for row in table.to_pylist()):
            if self._wants(*example[:4]):
                self._add(example)

    def summary(self) -> list[tuple[str, str, int, str]]:
        """The best of each kind, by which a file's examples can be passed over unread."""
        return [examples[0][:4] for examples in self.kinds.values()]

    def wants_any(self, summary: Iterable[tuple[str, str, int, str]]) -> bool:
        return any(self._wants(*best) for best in summary)

    def table(self) -> pa.Table:
        return pa.Table.from_pylist([example._asdict() for examples in self.kinds.values() for example in examples])

    def _wants(self, step: str, reason: str, rank: int, doc_id: str) -> bool:
        held = self.kinds.get((step, reason))
        if held is None:
            return len(self.kinds) < MAX_KINDS
        is_better = len(held) < EXAMPLES_OF_A_KIND or (rank, doc_id) < held[-1][2:4]
        return is_better and all(example.doc_id != doc_id for example in held)

    def _add(self, example: Example) -> None:
        insort(held := self.kinds[example[:2]], example)
        del held[EXAMPLES_OF_A_KIND:]


def example_at(verdicts: pa.Table, number: int, step: str, reason: str, rank: int, chars: int = SHOWN_CHARS) -> Example:
    doc_id, url, language, value, text = (verdicts[name][number].as_py() for name in Example._fields[3:8])
    shown = text if len(text) <= chars else text[:chars].rsplit(" ", 1)[0]  # not half an address
    return Example(step, reason, rank, doc_id, url[:500], language, value, shown, len(text))
