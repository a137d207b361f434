"""Finds the archives at a place: in a folder, under an S3 prefix, in a list of paths and URLs, or one file."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ccrawl_assets.sources.reading import Archive
from ccrawl_assets.storage.stores import FolderStore, S3Store, Store, open_source, unsigned
from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.folders import files_under
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.support.textfile import read_lines
from ccrawl_assets.support.units import counted

ARCHIVE = re.compile(r"\.(?:(?:warc|wet|arc)(?:\.gz)?|wacz)$", re.I)
UNREADABLE_ARCHIVE = re.compile(
    r"\.(?:warc|wet|arc|wacz)\.(?!.*\b(?:cdx|cdxj|idx|md5|sha\d*|parquet|json|txt)\b)", re.I
)
ADDRESS = re.compile(r"(https?|s3)://([^/?#]*)/?([^#]*)", re.I)
ENDINGS = ".warc, .wet or .arc, with or without .gz, or .wacz"
MAX_FILES = 1_000_000


def settled(place: str) -> str:
    """The place as any later run can find it."""
    place = place.strip()
    return place if ADDRESS.match(place) else str(_path(place, Path.cwd()))


def find_archives(place: str, retry: Retry, timeout: float) -> list[Archive]:
    """Sorted by name, each once."""
    store_at = cache(lambda base: open_source(base, timeout, is_crawl_host=False))
    is_one_file = bool(ARCHIVE.search(urlsplit(place).path if ADDRESS.match(place) else place))
    if os.path.isdir(place):
        found = _archives_among(_files_under(Path(place)), retry)
    elif is_one_file:
        found = iter([_listed(place, Path(place).parent, store_at)])
        if not (ADDRESS.match(place) or os.path.isfile(place)):
            raise UsageError(f"There is no file {place}.")
    elif place.lower().startswith("s3://"):
        store = S3Store(place, timeout)
        found = _archives_among(
            (Archive(store, p, p, file.st_size) for p, file in retry.call(place, store.files).items()), retry
        )
    elif ADDRESS.match(place):
        raise UsageError(f"A web server cannot be asked what is at {unsigned(place)}. Name a file that lists the URLs.")
    elif not os.path.exists(place):
        raise UsageError(f"There is no folder or file {place}.")
    else:
        found = _from_list(Path(place), store_at)
    by_name = {}
    for archive in found:
        by_name[archive.name] = archive
        if len(by_name) > MAX_FILES:
            raise UsageError(f"{place} has over {MAX_FILES:,} archives. Give parts of it different names.")
    if not by_name:
        raise UsageError(f"{place} has no archives. Their names end in {ENDINGS}.")
    return [by_name[name] for name in sorted(by_name)]


def _files_under(folder: Path) -> Iterator[Archive]:
    store = FolderStore(folder)
    return (
        Archive(store, path, _printable(path)) for path in (str(f.relative_to(folder)) for f in files_under(folder))
    )


def _archives_among(files: Iterator[Archive], retry: Retry) -> Iterator[Archive]:
    left_out = []
    for file in files:
        if any(part.startswith(".") for part in file.path.split("/")):
            continue
        if ARCHIVE.search(file.path):
            yield file
        elif UNREADABLE_ARCHIVE.search(file.path.rpartition("/")[2]):
            left_out.append(file.name)
    if left_out:
        retry.monitor.notice(
            f"left out {counted(len(left_out), 'file')} such as {left_out[0]}: archives end in {ENDINGS}"
        )


def _from_list(file: Path, store_at: Callable[[str], Store]) -> Iterator[Archive]:
    for number, line in enumerate(read_lines(file), 1):
        entry = line.strip().rstrip(",;").strip().strip("\"'").strip()
        if not entry or entry.startswith("#"):
            continue
        try:
            archive = _listed(entry, file.parent, store_at)
            # A missing archive fails alone, later. Any other line that is no file is a title, or a second column.
            is_file = archive.store.is_remote or os.path.isfile(os.path.join(archive.store.base, archive.path))
            if not (is_file or ARCHIVE.search(entry)) or len(re.findall(r"(?:^|[\s,;])\w+://", entry)) > 1:
                raise UsageError(f"{entry[:200]!r} is not one file or URL. Put one on each line; # starts a comment.")
        except UsageError as error:
            raise UsageError(f"{file}, line {number}: {error}") from error
        yield archive


def _listed(entry: str, folder: Path, store_at: Callable[[str], Store]) -> Archive:
    """A relative path counts from `folder`, and a file under it is known by its path there."""
    if found := ADDRESS.match(entry):
        base, path = f"{found[1].lower()}://{found[2].lower()}", found[3]
        if not path or path.endswith("/"):
            raise UsageError(f"{unsigned(entry)} names no file.")
        return Archive(store_at(base), path, unsigned(f"{base}/{path}"))
    file = _path(entry, folder)
    name = file.relative_to(folder) if file.is_relative_to(folder) else file
    return Archive(FolderStore(file.parent), file.name, _printable(str(name)))


def _path(typed: str, folder: Path) -> Path:
    if typed.lower().startswith("file://"):
        typed = unquote(urlsplit(typed).path)
    elif "://" in typed or "\0" in typed:
        raise UsageError(f"Cannot read from {typed[:200]!r}. Give a path, or an http, https or s3 address.")
    return Path(os.path.normpath(typed_path(typed) if typed.startswith("~") else folder / typed))


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
