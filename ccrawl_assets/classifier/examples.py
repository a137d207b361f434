"""Draws the examples from the two inputs, and holds some out."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from ccrawl_assets.refine.inputs import OTHER_TEXT, TEXT, Input
from ccrawl_assets.refine.sources import Sources, settled
from ccrawl_assets.refine.surveyor import Surveyor
from ccrawl_assets.storage.tables import strings
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.text.plain import plain_text

MOST_EXAMPLES, FEWEST_EXAMPLES = 200_000, 20  # of each kind
FEWEST_FILES = 8  # are drawn from, where there are so many
KEPT_BYTES, FEWEST_BYTES = 4000, 40  # of a text
HELD_OUT_SHARE, MOST_HELD_OUT, FEWEST_HELD_OUT = 0.2, 5000, 4


class Example(NamedTuple):
    text: bytes  # plain, on one line
    url: str
    host: str
    digest: int  # of the whole text


class Split(NamedTuple):
    training: list[Example]
    held_out: list[Example]
    is_by_host: bool


def drawn(
    typed: Sequence[str], sources: Sources, monitor: Monitor, column: str, most: int, seed: int
) -> tuple[list[Example], int]:
    """Up to `most` different texts, and how many rows there are."""
    survey, chance = (
        Surveyor(sources, monitor, column or TEXT).survey(sorted(set(map(settled, typed)))),
        random.Random(seed),
    )
    files = sorted(survey.inputs, key=lambda file: xxh3_64_intdigest(f"{seed}{file.sha256}".encode()))
    columns = [_text_column(file, column) for file in files]
    count = next((n for n in range(FEWEST_FILES, len(files)) if sum(f.rows for f in files[:n]) >= most), len(files))
    share = most / max(1, sum(file.rows for file in files[:count]))
    examples = {}
    for file, own in zip(files[:count], columns, strict=False):
        for url, text in _rows(file, own, sources, share, chance):
            line = " ".join(plain_text(text).split()).encode()
            if len(line) >= FEWEST_BYTES:
                digest = xxh3_64_intdigest(line)
                examples[digest] = Example(line[:KEPT_BYTES], url, host_of(url).removeprefix("www."), digest)
    return list(examples.values()), survey.rows


def _text_column(file: Input, typed: str) -> str:
    for name in (typed, TEXT, OTHER_TEXT):
        if name in file.schema.names and str(file.schema.field(name).type) == "string":
            return name
    raise UsageError(
        f"{file.name} has no text. Name one of its columns with --text-column: {', '.join(file.schema.names)}."
    )


def _rows(file: Input, column: str, sources: Sources, share: float, chance: random.Random) -> Iterator[tuple[str, str]]:
    with sources.fetched(file.place, file.sha256) as path:
        for table in file.tables(path):
            table = table.filter([chance.random() < share for _ in range(len(table))]) if len(table) else table
            yield from zip(strings(table, "url").to_pylist(), strings(table, column).to_pylist(), strict=True)


def split(kinds: Sequence[list[Example]], seed: int) -> list[Split]:
    """No host is on both sides, unless a kind has too few hosts for that."""
    sizes = [Counter(example.host for example in examples) for examples in kinds]
    wanted, held, counts = (
        [min(MOST_HELD_OUT, HELD_OUT_SHARE * len(own)) for own in kinds],
        set[str](),
        [0] * len(kinds),
    )
    for own in sizes:
        for host in sorted(own.keys() - held - {""}, key=lambda host: xxh3_64_intdigest(f"{seed}{host}".encode())):
            after = [count + size[host] for count, size in zip(counts, sizes, strict=True)]
            if all(count <= most for count, most in zip(after, wanted, strict=True)):
                counts = after
                held.add(host)
    splits = []
    for examples, count, most in zip(kinds, counts, wanted, strict=True):
        is_by_host = count >= max(FEWEST_HELD_OUT, most / 4)
        if is_by_host:
            chosen = {example for example in examples if example.host in held}
        else:
            chosen = set(random.Random(seed).sample(examples, round(most)))
        training, held_out = ([one for one in examples if (one in chosen) == side] for side in (False, True))
        splits.append(Split(training, held_out, is_by_host))
    return splits
