"""A query as tests on the index's columns, with the cheapest first."""

import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.locate.query import Query
from ccrawl_assets.steps.expression import Expression
from ccrawl_assets.text.language_codes import standard_code
from ccrawl_assets.warc.capture import PDF
from ccrawl_assets.warc.records import WHOLE_PAGE_STATUSES

SORT_KEY, HOST, LANGUAGES, STATUS = "url_surtkey", "url_host_name", "content_languages", "fetch_status"
DETECTED, DECLARED, TRUNCATED = "content_mime_detected", "content_mime_type", "content_truncated"
WWW = re.compile(r"^www\d*\.(?=.)")  # which the sort key leaves out
AFTER_A_NAME = ")", ",", ":"  # in a sort key: the path, a subdomain or a port
REMEMBERED_VALUES = 100_000

Bounds = Mapping[str, tuple[bytes, bytes]]  # the least and the greatest value of a row group's columns, where known


class Filter(NamedTuple):
    flag: str
    columns: tuple[str, ...]
    holds: Callable[[pa.Table], pa.Array]
    may_hold: Callable[[Bounds], bool] = lambda bounds: True
    optional: tuple[str, ...] = ()  # columns that older crawls lack, and that then count as null


def filters_of(query: Query) -> list[Filter]:
    return [
        *([_hosts("--domain", query.domain)] if query.domain else []),
        *([_hosts("--tld", query.tld)] if query.tld else []),
        *([_languages(query.lang)] if query.lang else []),
        *([_types(query)] if query.mime else []),
        *(clause for typed in query.where for clause in _clauses(typed)),
        Filter("locate", (STATUS,), _is_good, optional=(TRUNCATED, DETECTED)),
    ]


def _by_value(test: Callable[[str], bool], column: Callable[[pa.Table], pa.ChunkedArray]) -> Callable[..., pa.Array]:
    """For a column with few different values, each of which is tested once."""
    test = lru_cache(REMEMBERED_VALUES)(test)

    def holds(rows: pa.Table) -> pa.Array:
        encoded = column(rows).combine_chunks().dictionary_encode()
        return pa.array(map(test, encoded.dictionary.to_pylist()), pa.bool_()).take(encoded.indices)

    return holds


def _hosts(flag: str, names: tuple[str, ...]) -> Filter:
    wanted, starts = set(names), sorted({start for name in names for start in _key_starts(name)})

    def is_wanted(host: str) -> bool:
        labels = host.lower().rstrip(".").split(".")
        return any(".".join(labels[at:]) in wanted for at in range(len(labels)))

    def may_hold(bounds: Bounds) -> bool:
        if SORT_KEY not in bounds:
            return True
        least, greatest = bounds[SORT_KEY]
        return any(start >= least[: len(start)] for start in starts[: bisect_right(starts, greatest)])

    return Filter(flag, (HOST,), _by_value(is_wanted, lambda rows: rows[HOST]), may_hold)


def _key_starts(host: str) -> Iterator[bytes]:
    """Every sort key of the host and its subdomains starts with one of these."""
    spellings = {",".join(reversed(name.split("."))) for name in (host, WWW.sub("", host))}
    if host.replace(".", "").isdigit():  # tools differ in whether they turn an IP address round
        spellings |= {host, host.replace(".", ",")}
    return (f"{spelling}{mark}".encode() for spelling in spellings for mark in AFTER_A_NAME)


def _languages(codes: tuple[str, ...]) -> Filter:
    wanted = set(map(standard_code, codes))

    def is_wanted(found: str) -> bool:
        return not wanted.isdisjoint(map(standard_code, found.split(",")))

    return Filter("--lang", (LANGUAGES,), _by_value(is_wanted, lambda rows: rows[LANGUAGES]))


def _types(query: Query) -> Filter:
    """What the crawler made of the bytes counts before what the server said."""
    holds = _by_value(query.wants_type, lambda rows: pc.coalesce(rows[DETECTED], rows[DECLARED]))
    return Filter("--mime", (DECLARED,), holds, optional=(DETECTED,))


def _clauses(typed: str) -> Iterator[Filter]:
    def holds(expression: Expression, lock: threading.Lock, rows: pa.Table) -> pa.Array:
        with lock:
            return expression.holds(rows).combine_chunks()

    for names, clause in Expression(typed).clauses().items():
        yield Filter("--where", names or (STATUS,), partial(holds, Expression(clause), threading.Lock()))


def _is_good(rows: pa.Table) -> pa.Array:
    """A page that the crawler has cut short can be read up to the cut, and a PDF cannot."""
    is_cut_pdf = pc.and_(pc.not_equal(rows[TRUNCATED], ""), pc.equal(rows[DETECTED], PDF)).fill_null(False)
    is_whole = pc.is_in(rows[STATUS].cast(pa.int32()), pa.array(map(int, WHOLE_PAGE_STATUSES), pa.int32()))
    return pc.and_not(is_whole, is_cut_pdf).combine_chunks()
