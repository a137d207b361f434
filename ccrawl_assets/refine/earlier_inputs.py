"""What a dataset was made from, so that a run which lacks some of it does not replace the dataset unasked.

A file is known by its hash, or else by a few of its rows, so it may be renamed or grow. The list goes on the Hub, and
therefore holds digests alone; the inputs' names stay on this machine.
"""

import json
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_64_hexdigest

from ccrawl_assets.declare import flag_of, kind_of
from ccrawl_assets.errors import UsageError
from ccrawl_assets.home import state_folder
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.options import RefineOptions
from ccrawl_assets.refine.tables import strings
from ccrawl_assets.refine.workshop import Workshop
from ccrawl_assets.text.masking import EMAIL_MASK, IPV4_MASK, IPV6_MASK

SAMPLED_ROWS = 4
MAX_SAMPLED_FILES = 2000  # beyond which the list would burden every commit
MAX_SEARCHED_FILES = 50  # of those under new names, each of which must be read
UNLISTED_FILES, UNLISTED_ROWS = 100, 16

Listing = Mapping[str, str]  # for the digest of each input as it was typed, a line for each of its files


class EarlierFile(NamedTuple):
    content: str
    name: str
    rows: int
    sample: list[str]

    @classmethod
    def parse(cls, line: str) -> "EarlierFile":
        content, name, rows, *sample = line.split(" ")
        return cls(content, name, int(rows), sample)


def spread(items: Sequence[Any], count: int = SAMPLED_ROWS) -> list[Any]:
    """The first, the last, and some between them."""
    return [items[at] for at in sorted({n * (len(items) - 1) // (count - 1) for n in range(count)}) if items]


def row_keys(table: pa.Table, text_column: str) -> list[str]:
    columns = (strings(table, name).cast(pa.binary()).to_pylist() for name in ("url", "crawl_id", text_column))
    return [xxh3_64_hexdigest(b"\0".join(values)) for values in zip(*columns, strict=True)]


def listing_of(shop: Workshop, sample_of: Callable[[Input], list[str]]) -> dict[str, str]:
    lines, inputs = defaultdict(list), shop.survey.inputs
    for found in inputs:
        sample = sample_of(found) if len(inputs) <= MAX_SAMPLED_FILES else []
        lines[found.typed].append(" ".join([found.sha256[:12], _digest(found.name), str(found.rows), *sample]))
    for typed in lines:
        (state_folder("inputs") / _digest(typed)).write_text(json.dumps(typed))
    return {_digest(typed): "\n".join(listed) for typed, listed in lines.items()}


def require_listed(shop: Workshop, place: str, listing: Listing) -> None:
    """Raises unless the inputs hold every file of the listing."""
    contents = {found.sha256[:12] for found in shop.survey.inputs}
    earlier = {typed: list(map(EarlierFile.parse, lines.splitlines())) for typed, lines in listing.items()}
    known = {file.content for files in earlier.values() for file in files}
    new = {_digest(found.name): found for found in shop.survey.inputs if found.sha256[:12] not in known}
    gone = [(typed, f) for typed, files in earlier.items() for f in files if f.rows and f.content not in contents]
    if gone and sum(found.rows for found in new.values()) >= sum(file.rows for _, file in gone):
        namesakes = [new.pop(file.name) for _, file in gone if file.name in new]
        rows = {_digest(found.name): found.rows for found in namesakes}
        sampled = [key for _, file in gone for key in file.sample]
        searched = [*namesakes, *islice(new.values(), MAX_SEARCHED_FILES)]
        lacking = _lacking(shop, searched, sampled, lambda table: row_keys(table, shop.plan.options.text_column))
        gone = [(t, f) for t, f in gone if (lacking & {*f.sample} if f.sample else rows.get(f.name, 0) < f.rows)]
    if gone:
        names = [_name_of(digest) for digest in dict.fromkeys(typed for typed, _ in gone)]
        counts = f"{len(gone):,} of its {len(known):,} input files, with {sum(file.rows for _, file in gone):,} rows"
        raise _refusal(shop, place, counts, names)


def require_unlisted(shop: Workshop, place: str, files: Mapping[str, Callable[[], Any]], names: list[str]) -> None:
    """For a dataset without a listing, such as one from version 0.2: the inputs must have a sample of its URLs."""
    urls = [url for path in spread(sorted(files), UNLISTED_FILES) for url in _some_urls(path, files[path])]
    unmasked = [url for url in urls if url and not any(mask in url for mask in (EMAIL_MASK, IPV4_MASK, IPV6_MASK))]
    if lacking := _lacking(shop, shop.survey.inputs, unmasked, lambda table: strings(table, "url").to_pylist()):
        raise _refusal(shop, place, f"some of its pages, such as {min(lacking)[:200]}", names or [""])


def _some_urls(path: str, opened: Callable[[], Any]) -> list[str]:
    try:
        with opened() as file:
            if path.endswith(".parquet"):
                return spread(pq.ParquetFile(file).read(["url"])[0].to_pylist(), UNLISTED_ROWS)
            lines = pa.input_stream(file, "zstd").read(1 << 20).splitlines(keepends=True)
            return [json.loads(line)["url"] for line in spread(lines, UNLISTED_ROWS) if line.endswith(b"\n")]
    except (pa.ArrowException, OSError, ValueError, LookupError):  # a damaged file has no rows to lose
        return []


def _lacking(
    shop: Workshop, inputs: Sequence[Input], wanted: Iterable[str], keys_of: Callable[[pa.Table], list[str]]
) -> set[str]:
    lacking = set(wanted)
    for _, tables in shop.read(inputs if lacking else []):
        for table in tables:
            lacking.difference_update(keys_of(table))
            if not lacking:
                return lacking
    return lacking


def _refusal(shop: Workshop, place: str, missing: str, names: list[str]) -> UsageError:
    plan = shop.plan
    cause = f"The inputs lack what {place} was made from: {missing}. Pass --overwrite to replace it without them."
    if not (absent := [name or "EARLIER_INPUT" for name in names if name not in plan.inputs]):
        return UsageError(f"{cause} To keep them, put the files back into {', '.join(names)}.")
    command = shlex.join(["ccrawl-assets", "refine", *absent, *plan.inputs, *_flags(plan.options)])
    return UsageError(f"{cause} To keep them, name every input: {command}")


def _flags(options: RefineOptions) -> Iterator[str]:
    for declared in fields(options)[1:]:
        flag, value = flag_of(declared), getattr(options, declared.name)
        if value != declared.default and kind_of(declared) is bool:
            yield flag if value else f"{flag}=false"
        elif value != declared.default:
            yield from (word for one in (value if isinstance(value, tuple) else [value]) for word in (flag, str(one)))


def _digest(name: str) -> str:
    return xxh3_64_hexdigest(name.encode(errors="replace"))[:10]


def _name_of(digest: str) -> str:
    file = state_folder("inputs") / digest
    return str(json.loads(file.read_text())) if digest.isalnum() and file.is_file() else ""
