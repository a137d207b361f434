"""The hosts in a list as people keep one: bare names, URLs, a hosts file or Adblock filters."""

import ipaddress
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.textfile import read_blocks
from ccrawl_assets.support.urls import ascii_host

SORTING_THREADS = 2
COMMENT = re.compile(r"^\s*(?:[!;]|//|\[Adblock).*|(?:^|(?<=\s))(?:#|//\s).*", re.I)
SEPARATORS = re.compile(r"[\s,;]+")
HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|[0-9a-f:]+")
# Hosts files define these beside the names they block.
LOCAL_NAMES = re.compile(r"local(?:host)?(?:\.localdomain)?|broadcasthost|ip6-[a-z]+|0\.0\.0\.0")
# Nearly every line of a long list is a name between these, and such lines are read without a loop in Python.
USUAL_STARTS = ("0.0.0.0 ", "127.0.0.1 ", "0.0.0.0\t", "127.0.0.1\t", "||", "https://", "http://", "*.")
USUAL_ENDS = ("^", "/")
USUAL_HOST = r"^(?:[a-z0-9_-]+\.)+[a-z][a-z0-9_-]*$"
LESS_USUAL = r"^[ \t]*(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)[ \t]+)?\.?|[ \t]+(?:#.*)?$"
SIGN_OF_FILTERS = re.compile(r"\n[ \t]*(?:\||@@|\[adblock|[^\s#/]+#[@?$%]{0,2}#|[^\s#:]+\$)")
FILTER_SYNTAX = re.compile(r"[/|@^$=?&]|#[@?$%]{0,2}#|\*(?!\.)")
URL = re.compile(r"[\"']?https?://", re.I)
WHOLE_HOST_FILTER = re.compile(r"\|\|(?:\*\.)?([^\s/^$*|]+)(?:/|\^\|?)?(?:\$(?:(?:all|doc|document|important),?)+)?")


def read_hosts(path: Path) -> tuple[pa.ChunkedArray, int]:
    """With repeats, and the count of Adblock filters that are about less than a whole host."""
    usual, unusual, first_line, has_filters = [], [], 1, False
    for block in read_blocks(path):
        bare = f"\n{block.lower()}\n"
        has_filters = has_filters or (any(sign in bare for sign in "|@#[$") and bool(SIGN_OF_FILTERS.search(bare)))
        for start in USUAL_STARTS:
            bare = bare.replace(f"\n{start}", "\n") if start[0] in bare else bare
        for end in USUAL_ENDS:
            bare = bare.replace(f"{end}\n", "\n") if end in bare else bare
        names = pc.split_pattern(pa.array([bare[1:-1]]), "\n").flatten()
        if not pc.all(is_usual := _are_usual(names)).as_py():
            others = pc.invert(is_usual)
            names = pc.replace_with_mask(
                names, others, pc.replace_substring_regex(names.filter(others), LESS_USUAL, "")
            )
            is_usual, lines = _are_usual(names), block.split("\n")
            unusual += [(first_line + at, lines[at]) for at in pc.indices_nonzero(pc.invert(is_usual)).to_pylist()]
        usual.append(names.filter(is_usual))
        first_line += len(names)
    hosts, partial_filters = [], 0
    has_header = bool(unusual) and unusual[0][1].lstrip().lower().startswith("[adblock")
    for number, line in unusual:
        text = COMMENT.sub("", line).strip()
        found = _filtered_hosts(text, has_header) if has_filters else _hosts_in(text, f"{path}, line {number}")
        hosts += found or []
        partial_filters += found is None
    return pa.chunked_array([*usual, pa.array(hosts, pa.string())]), partial_filters


def _are_usual(names: pa.Array) -> pa.Array:
    return pc.and_not(pc.match_substring_regex(names, USUAL_HOST), pc.ends_with(names, ".localdomain"))


def _filtered_hosts(text: str, has_header: bool) -> list[str] | None:
    """For a line of a list that has Adblock filters. None for a filter that is about less than a whole host."""
    if whole := WHOLE_HOST_FILTER.fullmatch(text):
        text = whole[1]
    elif FILTER_SYNTAX.search(text) and (has_header or not URL.match(text)):
        return None
    try:
        hosts = _hosts_in(text, "")
    except UsageError:
        return None
    return hosts if whole or all("." in host for host in hosts) else None


def in_order(hosts: pa.ChunkedArray, size: int) -> Iterator[str]:
    """Each once, `size` of them on the lines of one text. Sorting by initial keeps the work in the cache."""
    initials = pc.utf8_slice_codeunits(hosts, 0, 1).dictionary_encode().combine_chunks()

    def texts(code: pa.Scalar) -> list[str]:
        names = hosts.filter(pc.equal(initials.indices, code.cast(pa.int32()))).combine_chunks().sort()
        names = pa.concat_arrays([names[:1], names[1:].filter(pc.not_equal(names[1:], names[:-1]))])
        groups = pa.ListArray.from_arrays([*range(0, len(names), size), len(names)], names)
        return list(pc.binary_join(groups, "\n").to_pylist())

    with ThreadPoolExecutor(SORTING_THREADS) as threads:
        yield from chain.from_iterable(threads.map(texts, pc.sort_indices(initials.dictionary)))


def _hosts_in(text: str, place: str) -> list[str]:
    entries = [entry for word in SEPARATORS.split(text) if (entry := word.strip("\"'"))]
    if len(entries) > 1 and _is_sink_address(entries[0]):
        entries = [entry for entry in entries[1:] if not LOCAL_NAMES.fullmatch(entry.lower())]
    hosts = []
    for entry in entries:
        address = entry.removeprefix("||").partition("^")[0].replace("*.", "", 1)
        hosts.append(ascii_host(address if "://" in address else f"//{address}"))
        # Several bare words are a title or a note, and one of them could block a whole top-level domain.
        if not HOST.fullmatch(hosts[-1]) or (len(entries) > 1 and "." not in hosts[-1]):
            raise UsageError(f"{place}: {entry!r} is no host name. Start comments with #.")
    return hosts


def _is_sink_address(word: str) -> bool:
    try:
        address = ipaddress.ip_address(word)
    except ValueError:
        return False
    return not address.is_global or address.is_multicast
