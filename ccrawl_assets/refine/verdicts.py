"""What scoring finds out about each row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from ccrawl_assets.document import Document

SELECT, QUALITY, DECONTAMINATE, DEDUP, REWRITE = OWN_STEPS = "select", "quality", "decontaminate", "dedup", "rewrite"
CLUSTER_SIZE = "cluster_size"
FAULTS = re.compile("error:|crashed$|timeout$")  # reasons that blame the code, not the document


class Scores(NamedTuple):
    verdicts: pa.Table  # `step` is null for a row that passes; `reason` may then name the rule that it barely kept
    changes: pa.Table  # the columns that stages have added or changed; a null text is the input's
    keys: pa.Table  # of the rows that pass
    warnings: list[str]

    @classmethod
    def lost(cls, step: str, reason: str, detail: str) -> "Scores":
        """For a row on which a worker died."""
        row = Row(b"", None)
        row.remove(step, reason, detail)
        return cls(verdicts_of([row]), pa.table({}), pa.table({}), [])


class Row:
    __slots__ = ("detail", "document", "exact", "reason", "signature", "step", "text")
    document: Document  # only where there are stages

    def __init__(self, text: bytes, left_out: str | None) -> None:
        self.text, self.step, self.reason, self.detail = text, left_out and SELECT, left_out, ""
        self.exact = self.signature = b""

    def remove(self, step: str, reason: str, detail: str = "") -> None:
        self.step, self.reason, self.detail = step, reason, detail


def verdicts_of(rows: Sequence[Row]) -> pa.Table:
    texts = {name: pa.array([getattr(row, name) for row in rows], pa.string()) for name in ("step", "reason", "detail")}
    return pa.table(texts | {"exact": pa.array([row.exact or None for row in rows], pa.binary())})
