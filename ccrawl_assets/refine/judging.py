"""What a worker does to a batch: the quality rules, users' stages, decontamination, and the keys for duplicates."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from ccrawl_assets.engine.plugins import Maker, Plugin
from ccrawl_assets.refine.rewriting import Rewriting
from ccrawl_assets.refine.user_stages import UserStages
from ccrawl_assets.refine.verdicts import CLUSTER_SIZE, DECONTAMINATE, QUALITY, REWRITE, Row, Scores, verdicts_of
from ccrawl_assets.steps.decontaminate.index import Index
from ccrawl_assets.steps.language import identify, standard_code
from ccrawl_assets.steps.markup import LINK_MEASURES
from ccrawl_assets.steps.quality.judge import Judge
from ccrawl_assets.steps.quality.rules import Rules
from ccrawl_assets.storage.tables import OTHER_NAMES, cluster_sizes, strings, unpacked
from ccrawl_assets.support.dates import seconds_of
from ccrawl_assets.text.minhash import SKETCH_WORDS, sign
from ccrawl_assets.text.scan import Scan

LEFT_OUT = "left out by select"  # a column that carries the reason to the worker
FORMER = {"link_text_share": "link_share", **{column.name: name for name, column in LINK_MEASURES.items()}}
USED_COLUMNS = (*chain(*OTHER_NAMES.items()), "url", "language", "warc_record_id", "extractor", CLUSTER_SIZE, *FORMER)


class MinHash(NamedTuple):
    ngram: int
    bands: int
    band_size: int


class Judging(NamedTuple):
    text_column: str
    rules: Rules | None
    stages: Sequence[tuple[Plugin, Maker]]
    quotations: Index | None
    minhash: MinHash | None
    rewriting: Rewriting


class Scorer:
    """There is one in each worker. `allow` renews the time limit."""

    def __init__(self, judging: Judging, allow: Callable[[float], None]) -> None:
        self._settings = judging
        self._judge, self._scan = judging.rules and Judge(judging.rules), Scan(bool(judging.quotations))
        self._stages = UserStages(judging.stages, judging.text_column, allow) if judging.stages else None
        self._scanned: bytes | None = None

    def score(self, batch: pa.Buffer, crawl: str) -> Scores:
        table = unpacked(batch)
        texts = strings(table, self._settings.text_column).cast(pa.binary()).to_pylist()
        rows = list(map(Row, texts, table[LEFT_OUT].to_pylist()))
        table, changes, warnings = table.drop_columns(LEFT_OUT), pa.table({}), list[str]()
        languages, extractors = (strings(table, name).to_pylist() for name in ("language", "extractor"))
        for row, language, extractor, former in zip(rows, languages, extractors, _former_measures(table), strict=True):
            if not row.step and self._judge:
                self._apply_rules(row, language, former)
            if not row.step and not self._stages:
                self._sign(row, extractor)
        if self._stages:
            changes, warnings = self._stages.run(table, rows)
            for row, extractor in zip(rows, extractors, strict=True):
                if not row.step:
                    self._sign(row, extractor)
        return Scores(verdicts_of(rows), changes, self._keys(table, rows, crawl), warnings)

    def _read(self, row: Row) -> Scan:
        if self._scanned is not row.text:
            self._scan.read(row.text)
            self._scanned = row.text
        return self._scan

    def _apply_rules(self, row: Row, language: str, former: dict[str, float]) -> None:
        assert self._judge
        language = standard_code(language) if language else identify(row.text.decode())[0]
        passes, rule, value = self._judge.judge(self._read(row), language, former if b"](" not in row.text else {})
        if rule:
            row.step, row.reason, row.detail = None if passes else QUALITY, rule, f"{value:.3g}"

    def _sign(self, row: Row, extractor: str) -> None:
        scan, settings = self._read(row), self._settings
        if found := settings.quotations and settings.quotations.find(scan):
            row.remove(DECONTAMINATE, *found)
            return
        if settings.rewriting.changes_text:  # duplicates are judged by the text that is published
            if not (text := settings.rewriting.text(row.text.decode(), extractor)).strip():
                row.remove(REWRITE, "empty")
                return
            scan.read(text.encode())
            self._scanned = None
        row.exact = xxh3_128_digest(scan.without_targets().strip())
        if settings.minhash:
            # A text without a word is like no other but its exact copies.
            row.signature = sign(scan, *settings.minhash) or row.exact[:8] * (SKETCH_WORDS + settings.minhash.bands)

    def _keys(self, table: pa.Table, rows: list[Row], crawl: str) -> pa.Table:
        numbers = pa.array([number for number, row in enumerate(rows) if not row.step], pa.uint32())
        passing, table = (
            [row for row in rows if not row.step],
            table.drop_columns(self._settings.text_column).take(numbers),
        )
        names = (strings(table, name).cast(pa.binary()).to_pylist() for name in ("url", "warc_record_id"))
        ties = [
            xxh3_64_intdigest(url + record, xxh3_64_intdigest(row.text))
            for row, url, record in zip(passing, *names, strict=True)
        ]
        crawls = strings(table, "crawl_id", default=crawl).to_pylist()
        days = list(map(seconds_of, strings(table, "crawl_date").to_pylist(), crawls))
        width = SKETCH_WORDS + self._settings.minhash.bands if self._settings.minhash else 0
        return pa.table(
            {
                "row": numbers,
                **self._settings.rewriting.names(table),
                "day": pa.array([day for day, _ in days], pa.int64()),
                "other_day": pa.array([day for _, day in days], pa.int64()),
                "crawl": strings(table, "crawl_id", default=crawl),
                "extractor": pc.replace_substring_regex(strings(table, "extractor"), "@.*", ""),
                "size": cluster_sizes(table),
                "length": pa.array([len(row.text) for row in passing], pa.uint32()),
                "tie": pa.array(ties, pa.uint64()),
                **_words("exact", b"".join(row.exact for row in passing), 2),
                **_words("signature", b"".join(row.signature for row in passing), width),
            }
        )


def _former_measures(table: pa.Table) -> list[dict[str, float]]:
    columns = {name: FORMER[name] for name in FORMER if name in table.schema.names and table[name].type == pa.float64()}
    rows = zip(*(table[name].to_pylist() for name in columns), strict=True) if columns else [()] * len(table)
    return [
        {name: value for name, value in zip(columns.values(), row, strict=True) if value is not None} for row in rows
    ]


def _words(name: str, joined: bytes, width: int) -> dict[str, pa.Array]:
    """Columns of 64-bit words, from rows of so many."""
    words = memoryview(joined).cast("Q")
    columns = (words[number::width].tobytes() for number in range(width))
    return {
        f"{name}{number}": pa.Array.from_buffers(pa.uint64(), len(column) // 8, [None, pa.py_buffer(column)])
        for number, column in enumerate(columns)
    }
