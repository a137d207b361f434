"""Kept rows, bytes and tokens by language, crawl, host and length."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.storage.tables import strings

HOST = r"^[^:/]*:/*(?:[^@/]*@)?(?P<host>[^:/?#]*)"
STORED_HOSTS, HELD_HOSTS = 100, 50_000  # of one file, and while adding up


class Total(NamedTuple):
    rows: int = 0
    text_bytes: int = 0
    tokens: int = 0


class Totals:
    """Only the largest hosts of each file are added up, so a host's figures may be too low."""

    def __init__(self) -> None:
        self.by: dict[str, dict[str, Total]] = defaultdict(dict)

    def add_rows(self, verdicts: pa.Table, texts: pa.ChunkedArray, tokens: pa.ChunkedArray | None) -> None:
        sizes = pc.binary_length(texts)
        groups = {
            "language": verdicts["language"],
            "crawl": verdicts["crawl_id"],
            "host": pc.utf8_lower(pc.struct_field(pc.extract_regex(strings(verdicts, "url"), HOST), 0)).fill_null(""),
            "length": pc.floor(pc.log2(pc.max_element_wise(sizes, 1))).cast(pa.int8()).cast(pa.string()),
        }
        table = pa.table(groups | {"size": sizes, "tokens": pa.repeat(0, len(sizes)) if tokens is None else tokens})
        for group in groups:
            sums = table.group_by(group, use_threads=False).aggregate(
                [([], "count_all"), ("size", "sum"), ("tokens", "sum")]
            )
            self.add({group: {name: rest for name, *rest in zip(*sums.to_pydict().values(), strict=True)}})

    def add(self, stored: Mapping[str, Mapping[str, Sequence[int]]]) -> None:
        for group, totals in stored.items():
            own = self.by[group]
            for name, (rows, size, tokens) in totals.items():
                old = own.get(name, (0, 0, 0))
                own[name] = Total(old[0] + rows, old[1] + size, old[2] + tokens)
        if len(self.by["host"]) > 2 * HELD_HOSTS:
            self.by["host"] = self.largest("host", HELD_HOSTS)

    def largest(self, group: str, count: int) -> dict[str, Total]:
        return dict(sorted(self.by[group].items(), key=lambda entry: (-entry[1].rows, entry[0]))[:count])

    def to_json(self) -> dict[str, dict[str, Total]]:
        return self.by | {"host": self.largest("host", STORED_HOSTS)}
