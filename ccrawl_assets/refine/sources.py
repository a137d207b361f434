"""Where the input files are: on this machine, in a bucket, or in a dataset on the Hub."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache, partial
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow.parquet as pq

from ccrawl_assets.corpus import seal
from ccrawl_assets.refine.provenance import Provenance
from ccrawl_assets.refine.splits import header_of, matching, training_files
from ccrawl_assets.storage import json_lines
from ccrawl_assets.storage.files import StoredFile, StoredFolder
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.storage.hub.repo import CARD_PATH, Openness
from ccrawl_assets.storage.hub.store import HubStore, listed_as
from ccrawl_assets.storage.stores import Listed, S3Store, is_bucket
from ccrawl_assets.support.errors import Damaged, Failure, UsageError
from ccrawl_assets.support.folders import files_under
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.retry import Retry

HUB_ADDRESS = re.compile(
    r"hf://datasets/(?P<repo>[\w.-]+/[\w.-]+)(?:@(?P<branch>refs/(?:convert|pr)/\w+|[^/]+))?(?:/(?P<path>.*))?", re.I
)
BRANCHES = {"": "main", "~parquet": "refs/convert/parquet"}  # the second as DuckDB writes it
BEFORE_A_GLOB = re.compile(r"(?:[^*?\[]*/)?(?=[^/]*[*?\[])")
KEPT_BYTES = 20 << 30  # of downloads, or a quarter of the free disk if that is less


class Place(NamedTuple):
    name: str  # an absolute path, s3://BUCKET/KEY or hf://datasets/ORG/NAME/PATH
    size: int
    stamp: str  # changes with the content: a time, an ETag or the Hub's hash
    revision: str = ""  # on the Hub

    @property
    def is_remote(self) -> bool:
        return not self.name.startswith("/")


class Contents(NamedTuple):
    """What one typed input holds."""

    places: list[Place]
    provenance: Provenance
    left_out: list[Place]  # of other splits and configs


def _for_training(places: dict[str, Place], header: dict[str, Any], named: str, provenance: Provenance) -> Contents:
    chosen = [places.pop(path) for path in training_files(list(places), header, named)]
    return Contents(chosen, provenance, list(places.values()))


def is_data(name: str) -> bool:
    return name.lower().endswith(".parquet") or bool(json_lines.NAME.search(name))


def on_the_hub(typed: str) -> re.Match[str] | None:
    if "://" not in typed or is_bucket(typed):
        return None
    if found := HUB_ADDRESS.fullmatch(typed.strip()):
        return found
    raise UsageError(f"Cannot read {typed}. Name a folder, a file, an s3:// prefix or hf://datasets/ORG/NAME.")


def settled(typed: str) -> str:
    """In one spelling."""
    return (
        S3Store(typed, 0).base if is_bucket(typed) else typed if on_the_hub(typed) else str(typed_path(typed).resolve())
    )


def local_place(path: Path) -> Place:
    if not path.exists():
        raise UsageError(f"{path} is a link to a file that is gone. Remove the link.")
    status = path.stat()
    return Place(str(path), status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}")


class Sources:
    def __init__(self, account: Account, retry: Retry, timeout: float, scratch: Callable[[], Path]) -> None:
        self._scratch, self._kept, self._kept_bytes = scratch, dict[str, Path](), 0
        self._account, self._retry, self._timeout = account, retry, timeout
        self._client, self._bucket = cache(self._new_client), cache(partial(S3Store, timeout=timeout))

    def listed(self, typed: str) -> Contents:
        if address := on_the_hub(typed):
            branch = unquote(address["branch"] or "")
            return self._on_the_hub(address["repo"], BRANCHES.get(branch, branch), (address["path"] or "").strip("/"))
        if is_bucket(typed):
            return self._in_a_bucket(typed)
        path = typed_path(typed).resolve()
        start = None if path.exists() else BEFORE_A_GLOB.match(str(path))
        if start and (found := sorted(map(Path, glob(str(path), recursive=True)))):
            files = (file for match in found for file in (files_under(match) if match.is_dir() else [match]))
            places = {str(file): local_place(file) for file in files if is_data(file.name)}
            return _for_training(places, {}, start[0], Provenance())
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        if not path.is_dir():
            return Contents([local_place(path)], Provenance(), [])
        card = path / CARD_PATH
        header = header_of(card.read_bytes(), str(card)) if card.is_file() else {}
        files = (file for file in files_under(path) if is_data(file.name))
        places = {str(file.relative_to(path)): local_place(file) for file in files}
        return _for_training(places, header, "", Provenance.of_card(header, "", Openness.UNKNOWN))

    def file(self, repo: str, path: str) -> Place | None:
        client = self._client(repo)
        revision = self._retry.call(repo, client.head)
        entry = self._retry.call(repo, partial(client.files, [path], revision)).get(path)
        return Place(f"hf://datasets/{repo}/{path}", *listed_as(entry)[:2], revision) if entry else None

    def _in_a_bucket(self, typed: str) -> Contents:
        folder, _, name = typed.rpartition("/") if is_data(typed) else (typed, "", "")
        files = StoredFolder(self._bucket(folder), self._retry).files
        card = None if name else files.get(CARD_PATH)
        header = header_of(b"".join(card.pieces()), str(card)) if card else {}
        places = {
            path: Place(str(file), *file.listed[:2])
            for path, file in files.items()
            if (
                path == name or (fnmatchcase(path, name) and "/" not in path)
                if name
                else is_data(path) and "/." not in f"/{path}"
            )
        }
        return _for_training(places, header, "", Provenance.of_card(header, "", Openness.UNKNOWN))

    def _on_the_hub(self, repo: str, branch: str, named: str) -> Contents:
        """`named` is a folder, a file or a glob."""
        client, start = self._client(repo), BEFORE_A_GLOB.match(named)
        folder = start[0].rstrip("/") if start else named
        revision = self._retry.call(repo, partial(client.head, branch))
        openness = Openness.PUBLIC if self._retry.call(repo, client.is_open_to_all) else Openness.PRIVATE
        card = self._retry.call(repo, lambda: client.read(CARD_PATH, revision) or client.read(CARD_PATH, "main"))
        header = header_of(card or b"", f"the card of {repo}")
        if (
            not start
            and is_data(named)
            and (entries := self._retry.call(repo, partial(client.files, [named], revision)))
        ):
            folder = ""
        else:
            entries = {one.path: one for one in self._retry.call(repo, partial(client.every_file, revision, folder))}
        paths = matching(sorted(entries), [named, f"{named}/**"]) if start else sorted(entries)
        places = {
            path: Place(f"hf://datasets/{repo}/{path}", *listed_as(entries[path])[:2], revision)
            for path in paths
            if is_data(path)
        }
        return _for_training(
            places, header, f"{folder or named * (not start)}/".lstrip("/"), Provenance.of_card(header, repo, openness)
        )

    def footer(self, place: Place) -> pq.FileMetaData:
        with (self._stored(place) if place.is_remote else Path(place.name)).open("rb") as file:
            return pq.read_metadata(file)

    @contextmanager
    def fetched(self, place: Place, sha256: str) -> Iterator[Path]:
        """The file as it was surveyed. Downloads are kept for the next pass while they take little room."""
        if not place.is_remote:
            path = Path(place.name)
            if not path.exists() or (local_place(path) != place and seal.examine(path)[1] != sha256):
                raise Failure(f"{path} has changed or gone since the inputs were listed. Run again from the start.")
            yield path
            return
        if sha256 in self._kept:
            yield self._kept[sha256]
            return
        with tempfile.NamedTemporaryFile(dir=(scratch := self._scratch())) as file:
            digest = hashlib.sha256() if len(sha256) == 64 else hashlib.sha1(b"blob %d\0" % place.size)
            for piece in self._stored(place).pieces():
                digest.update(piece)
                file.write(piece)
            file.flush()
            if digest.hexdigest() != sha256 if place.revision else seal.is_broken(Path(file.name)):
                raise Damaged(
                    f"{place.name} arrived with another hash than it should have. Run again, or export it again."
                )
            if self._kept_bytes + place.size <= min(
                KEPT_BYTES, (shutil.disk_usage(scratch).free + self._kept_bytes) / 4
            ):
                with suppress(OSError):  # not every file system has links
                    (kept := Path(f"{file.name}-kept")).hardlink_to(file.name)
                    self._kept[sha256], self._kept_bytes = kept, self._kept_bytes + place.size
            yield Path(file.name)

    def _stored(self, place: Place) -> StoredFile:
        if address := on_the_hub(place.name):
            store, path = HubStore(self._client(address["repo"]), place.revision), address["path"]
            return StoredFile(store, path, Listed(place.size, place.stamp), self._retry)
        bucket, _, path = place.name[5:].partition("/")
        return StoredFile(self._bucket(f"s3://{bucket}"), path, Listed(place.size, place.stamp), self._retry)

    def _new_client(self, repo: str) -> Client:
        return Client(repo, self._account, 2 * self._timeout, self._retry.monitor, writes=False)
