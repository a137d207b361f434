"""What a dataset was made from, so that a run which lacks some of it does not replace the dataset unasked.

A file is known by its hash, or else by its run of rows, so it may be renamed or grow. The list goes on the Hub, and
therefore holds digests alone; the inputs' names stay on this machine.
"""

import json
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from ccrawl_assets.options import DECLARED, Options
from ccrawl_assets.refine.inputs import Input
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.tables import strings
from ccrawl_assets.support.declare import Use, flag_of, kind_of
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.home import state_folder
from ccrawl_assets.text.masking import EMAIL_MASK, IPV4_MASK, IPV6_MASK

KEYS = 1 << 48
UNLISTED_FILES, UNLISTED_ROWS = 100, 16

Listing = Mapping[str, str]  # for the digest of each input as it was typed, a line for each of its files


class EarlierFile(NamedTuple):
    content: str
    name: str
    rows: int
    first_key: int
    key_sum: int

    @classmethod
    def parse(cls, line: str) -> "EarlierFile":
        content, name, *numbers = line.split(" ")
        return cls(content, name, *(int(number, 16) for number in numbers))


class RowRun:
    """The first of a file's rows and the sum of all, by which they are found among others."""

    def __init__(self) -> None:
        self.first_key = self.key_sum = 0

    def add(self, table: pa.Table, text_column: str) -> None:
        if keys := _row_keys(table, text_column):
            self.first_key, self.key_sum = self.first_key or keys[0] % KEYS, (self.key_sum + sum(keys)) % KEYS


def spread(items: Sequence[Any], count: int) -> list[Any]:
    """The first, the last, and some between them."""
    return [items[at] for at in sorted({n * (len(items) - 1) // (count - 1) for n in range(count)}) if items]


def _row_keys(table: pa.Table, text_column: str) -> list[int]:
    joined = pc.binary_join_element_wise(*(strings(table, name) for name in ("url", "crawl_id", text_column)), "\0")
    return list(map(xxh3_64_intdigest, joined.cast(pa.binary()).to_pylist()))


def listing_of(space: Workspace, run_of: Callable[[Input], list[int]]) -> dict[str, str]:
    lines = defaultdict(list)
    for found in space.survey.inputs:
        numbers = (f"{number:x}" for number in (found.rows, *run_of(found)))
        lines[found.typed].append(" ".join([found.sha256[:12], _digest(found.name), *numbers]))
    for typed in lines:
        (state_folder("inputs") / _digest(typed)).write_text(json.dumps(typed))
    return {_digest(typed): "\n".join(listed) for typed, listed in lines.items()}


def require_listed(space: Workspace, place: str, listing: Listing) -> None:
    """Raises unless the inputs hold every file of the listing."""
    contents = {found.sha256[:12] for found in space.survey.inputs}
    earlier = {typed: list(map(EarlierFile.parse, lines.splitlines())) for typed, lines in listing.items()}
    known = {file.content for files in earlier.values() for file in files}
    new = [found for found in space.survey.inputs if found.sha256[:12] not in known]
    gone = [(typed, f) for typed, files in earlier.items() for f in files if f.rows and f.content not in contents]
    if gone and sum(found.rows for found in new) >= sum(file.rows for _, file in gone):
        names = {file.name for _, file in gone}
        namesakes_first = sorted(new, key=lambda found: _digest(found.name) not in names)
        lacking = _not_among(space, namesakes_first, {file for _, file in gone})
        gone = [(typed, file) for typed, file in gone if file in lacking]
    if gone:
        inputs = [_name_of(digest) for digest in dict.fromkeys(typed for typed, _ in gone)]
        counts = f"{len(gone):,} of its {len(known):,} input files, with {sum(file.rows for _, file in gone):,} rows"
        raise _refusal(space, place, counts, inputs)


def _not_among(space: Workspace, inputs: Sequence[Input], files: set[EarlierFile]) -> set[EarlierFile]:
    """Those whose rows are not all there, one after the other."""
    starting, ending, total = defaultdict(list), defaultdict(list), 0
    for file in files:
        starting[file.first_key].append(file)
    tables = (table for _, of_file in space.read(inputs) for table in of_file)
    for at, key in enumerate(key for table in tables for key in _row_keys(table, space.text_column)):
        for file in starting.get(key % KEYS, ()):
            ending[at + file.rows - 1].append((file, total))
        total += key
        files -= {file for file, before in ending.pop(at, ()) if (total - before) % KEYS == file.key_sum}
        if not files:
            break
    return files


def require_unlisted(space: Workspace, place: str, files: Mapping[str, Callable[[], Any]], names: list[str]) -> None:
    """For a dataset without a listing, such as one from version 0.2: the inputs must have a sample of its URLs."""
    urls = [url for path in spread(sorted(files), UNLISTED_FILES) for url in _some_urls(path, files[path])]
    unmasked = [url for url in urls if url and not any(mask in url for mask in (EMAIL_MASK, IPV4_MASK, IPV6_MASK))]
    if lacking := _lacking(space, set(unmasked)):
        raise _refusal(space, place, f"some of its pages, such as {min(lacking)[:200]}", names or [""])


def _some_urls(path: str, opened: Callable[[], Any]) -> list[str]:
    try:
        with opened() as file:
            if path.endswith(".parquet"):
                return spread(pq.ParquetFile(file).read(["url"])[0].to_pylist(), UNLISTED_ROWS)
            lines = pa.input_stream(file, "zstd").read(1 << 20).splitlines(keepends=True)
            return [json.loads(line)["url"] for line in spread(lines, UNLISTED_ROWS) if line.endswith(b"\n")]
    except (pa.ArrowException, OSError, ValueError, LookupError):  # a damaged file has no rows to lose
        return []


def _lacking(space: Workspace, lacking: set[str]) -> set[str]:
    for _, tables in space.read(space.survey.inputs if lacking else []):
        for table in tables:
            lacking.difference_update(strings(table, "url").to_pylist())
            if not lacking:
                return lacking
    return lacking


def _refusal(space: Workspace, place: str, missing: str, names: list[str]) -> UsageError:
    plan = space.plan
    cause = f"The inputs lack what {place} was made from: {missing}. Pass --overwrite to replace it without them."
    if not (absent := [name or "EARLIER_INPUT" for name in names if name not in plan.inputs]):
        return UsageError(f"{cause} To keep them, put the files back into {', '.join(names)}.")
    command = shlex.join(["ccrawl-assets", "refine", *absent, *plan.inputs, *_flags(plan.options)])
    return UsageError(f"{cause} To keep them, name every input: {command}")


def _flags(options: Options) -> Iterator[str]:
    for name, value in list(options.values(Use.REFINE).items())[1:]:
        flag = flag_of(declared := DECLARED[name])
        if value != declared.default and kind_of(declared) is bool:
            yield flag if value else f"{flag}=false"
        elif value != declared.default:
            yield from (word for one in (value if isinstance(value, tuple) else [value]) for word in (flag, str(one)))


def _digest(name: str) -> str:
    return xxh3_64_hexdigest(name.encode(errors="replace"))[:10]


def _name_of(digest: str) -> str:
    file = state_folder("inputs") / digest
    return str(json.loads(file.read_text())) if digest.isalnum() and file.is_file() else ""
