"""The dataset's files: which chunks go into each, and writing one."""

import base64
import hashlib
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ccrawl_assets.corpus import seal
from ccrawl_assets.refine.provenance import FOOTER_KEY
from ccrawl_assets.refine.rows import PIECES, REMOVED, REMOVED_COLUMNS, VALIDATION, SortedRows
from ccrawl_assets.refine.workspace import Workspace
from ccrawl_assets.storage.files import File
from ccrawl_assets.storage.stores import FolderStore
from ccrawl_assets.storage.tables import conformed, gathered, parquet_writer
from ccrawl_assets.storage.work_files import Chunk
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure

FILE_BYTES = 550_000_000  # of chunks, which are packed a tenth less tightly than the files
GROUP_ROWS, GROUP_BYTES = 100_000, 32 << 20
SUFFIXES = {"parquet": "parquet", "jsonl": "jsonl.zst"}
FORMAT_VERSION = 1
DATA, STAGING, FLAT_FILES = "data", "staging", 9000
DATA_GLOBS = [f"{folder}/*/{below}*" for folder in (DATA, VALIDATION) for below in ("", "*/")]
FILES, ENDING_BYTES = "files", 1 << 18


class FileFacts(NamedTuple):
    version: str
    rows: int
    size: int
    sha256: str


class OutputFile(NamedTuple):
    path: str  # in the output folder, and in the repo
    version: str
    parts: list[tuple[str, Chunk]]  # with the name of each chunk's item

    @property
    def language(self) -> str:
        """Empty for a file of removed rows."""
        return language_of(self.path)

    @property
    def note(self) -> str:
        """The work item that says which bytes were written."""
        return f"{FILES}/{self.version}"


def language_of(path: str) -> str:
    return "" if path.startswith("removed/") else unplaced(path).split("/")[1]


def path_of(label: str, number: int, suffix: str) -> str:
    """A folder on the Hub takes 10,000 entries, so later files go into folders of a thousand."""
    folder = label if label.startswith(f"{VALIDATION}/") else f"{DATA}/{label}"
    return f"{folder}/{f'{number // 1000:03}/' * (number >= FLAT_FILES)}refined-{number:05}.{suffix}"


def placed(path: str, folder: str) -> str:
    """Where a file of the dataset lies while `folder` stands in for `data`."""
    return path if folder == DATA else f"{folder}/{path.removeprefix(f'{DATA}/')}"


def unplaced(path: str) -> str:
    rest = path.split("/", 2)[-1]
    return (
        path if not path.startswith(f"{STAGING}/") else rest if rest.startswith(f"{VALIDATION}/") else f"{DATA}/{rest}"
    )


Parts = list[tuple[str, Chunk]]


def kept_parts(space: Workspace, rows: SortedRows) -> dict[str, Parts]:
    """By label, in the order of the inputs."""
    parts: dict[str, Parts] = defaultdict(list)
    for pieces in (space.store.get(rows.name(found, PIECES)) for found in space.survey.inputs):
        for chunk in pieces.chunks:
            parts[chunk.label].append((pieces.name, chunk))
    return parts


def planned_files(space: Workspace, rows: SortedRows, kept: Mapping[str, Parts]) -> list[OutputFile]:
    suffix, layout = SUFFIXES[space.plan.options.format], (str(space.schema), space.plan.recipe.to_json())
    items = (space.store.get(rows.name(found)) for found in space.survey.inputs)
    series = {
        **dict(sorted(kept.items())),
        "": [(item.name, chunk) for item in items for chunk in item.labelled(REMOVED)],
    }
    return [
        OutputFile(
            path_of(label, number, suffix) if label else f"removed/removed-{number:05}.parquet",
            digest_of(label, layout, [chunk.checksum for _, chunk in parts]),
            parts,
        )
        for label, own in series.items()
        for number, parts in enumerate(_cut(own))
    ]


def _cut(parts: Iterable[tuple[str, Chunk]]) -> list[list[tuple[str, Chunk]]]:
    files: list[list[tuple[str, Chunk]]] = [[]]
    size = 0
    for part in parts:
        if size >= FILE_BYTES:
            files.append([])
            size = 0
        files[-1].append(part)
        size += part[1].size
    return files


def found_in_out(space: Workspace, file: OutputFile) -> FileFacts | None:
    path, note = space.plan.out / file.path, space.store.find(file.note)
    if not note:
        return None
    written = FileFacts(**{name: note.facts[name] for name in FileFacts._fields})
    if space.plan.output.bucket:
        stored = space.plan.output.stored(file.path)
        is_there = stored and stored.listed.st_size == written.size and stored.is_as_we_put_it()
        return written if is_there and stored and _ending(stored) == note.facts.get("ending") else None
    return written if path.is_file() and seal.examine(path)[1] == written.sha256 else None


def _ending(file: File) -> str:
    """Tells two files of ours apart without a download. A Parquet file's own hash is among these bytes."""
    with file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - ENDING_BYTES))
        return hashlib.sha256(opened.read(ENDING_BYTES)).hexdigest()


def write(space: Workspace, file: OutputFile) -> FileFacts:
    space.wait_for_room()
    target, rows = space.plan.out / file.path, sum(chunk.rows for _, chunk in file.parts)
    schema = space.schema if file.language else REMOVED_COLUMNS
    groups = gathered((conformed(table, schema) for table in tables_in(space, file.parts)), GROUP_ROWS, GROUP_BYTES)
    with tempfile.TemporaryDirectory(dir=space.store.scratch) as folder:
        draft = Path(folder, target.name)
        count = (_write_parquet if draft.suffix == ".parquet" else _write_json_lines)(space, draft, schema, groups)
        if count != rows:
            raise Failure(f"{target} came out with {count:,} rows of {rows:,}, and is not kept. Run again.")
        written = FileFacts(file.version, rows, draft.stat().st_size, seal.examine(draft)[1])
        with space.store.writing(file.note) as note:
            note.facts = written._asdict() | {"ending": _ending(draft)}
        FolderStore(space.plan.out).put(file.path, draft)
    space.plan.output.send(file.path, keeps_local=bool(space.plan.repo and file.language))
    return written


def tables_in(space: Workspace, parts: Parts) -> Iterator[pa.Table]:
    for name, own in groupby(parts, itemgetter(0)):
        space.watcher.check_stop()
        yield from space.store.tables(name, (chunk for _, chunk in own))


def _write_parquet(space: Workspace, path: Path, schema: pa.Schema, groups: Iterable[pa.Table]) -> int:
    footer = {"format_version": FORMAT_VERSION, "recipe": space.plan.recipe.to_json(), "sources": space.survey.sources}
    with path.open("wb") as sink, parquet_writer(sink, schema, space.plan.options.text_column) as writer:
        for group in groups:
            writer.write_table(group.combine_chunks(), row_group_size=len(group))
        writer.add_key_value_metadata({FOOTER_KEY: json.dumps(footer | {seal.KEY: seal.BLANK})})
    seal.seal(path)
    with path.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def _write_json_lines(space: Workspace, path: Path, schema: pa.Schema, groups: Iterable[pa.Table]) -> int:
    codec, lines = pa.Codec("zstd", 3), 0
    with path.open("wb") as sink:
        for group in groups:
            text = "".join(map(_json_line, group.to_pylist())).encode()
            lines += text.count(b"\n")
            sink.write(codec.compress(text))
        sink.flush()
        os.fsync(sink.fileno())
    return lines


def _json_line(row: dict[str, Any]) -> str:
    try:
        line = json.dumps(row, ensure_ascii=False, allow_nan=False, default=_json_text)
    except ValueError:  # JSON has no NaN or infinity
        return _json_line(json.loads(json.dumps(row, default=_json_text), parse_constant=lambda _: None))
    # Some readers take these for the end of a line.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def _json_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
