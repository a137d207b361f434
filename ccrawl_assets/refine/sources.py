"""Where the input files are: on this machine, or in a dataset on the Hub."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import RepoFile

from ccrawl_assets.refine.provenance import Provenance
from ccrawl_assets.refine.splits import header_of, training_files
from ccrawl_assets.storage.hub.account import Account
from ccrawl_assets.storage.hub.client import Client
from ccrawl_assets.storage.hub.repo import CARD_PATH, Openness
from ccrawl_assets.support.errors import Damaged, Failure, Transient, UsageError
from ccrawl_assets.support.folders import files_under
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.retry import Retry

HUB_ADDRESS = re.compile(r"hf://datasets/(?P<repo>[\w.-]+/[\w.-]+)(?:@(?P<branch>[^/]+))?(?:/(?P<path>.*))?", re.I)
DOWNLOAD_STEP, FOOTER_GUESS = 32 << 20, 1 << 18


class Place(NamedTuple):
    name: str  # an absolute path, or hf://datasets/ORG/NAME/PATH
    size: int
    stamp: str  # changes with the content: a time, or the Hub's hash
    revision: str = ""  # on the Hub


class Listed(NamedTuple):
    """What one typed input holds."""

    places: list[Place]
    provenance: Provenance
    left_out: list[Place]  # of other splits and configs


def _for_training(places: dict[str, Place], header: dict[str, Any], named: str, provenance: Provenance) -> Listed:
    chosen = [places.pop(path) for path in training_files(list(places), header, named)]
    return Listed(chosen, provenance, list(places.values()))


def on_the_hub(typed: str) -> re.Match[str] | None:
    if "://" not in typed:
        return None
    if found := HUB_ADDRESS.fullmatch(typed.strip()):
        return found
    raise UsageError(f"Cannot read {typed}. Name a folder, a Parquet file or hf://datasets/ORG/NAME.")


def local_place(path: Path) -> Place:
    if not path.exists():
        raise UsageError(f"{path} is a link to a file that is gone. Remove the link.")
    status = path.stat()
    return Place(str(path), status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}")


def _hub_place(repo: str, file: RepoFile, revision: str) -> Place:
    return Place(
        f"hf://datasets/{repo}/{file.path}", file.size, file.lfs.sha256 if file.lfs else file.blob_id, revision
    )


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Sources:
    def __init__(self, account: Account, retry: Retry, timeout: float) -> None:
        self._account, self._retry, self._timeout = account, retry, timeout
        self._clients: dict[str, Client] = {}

    def listed(self, typed: str) -> Listed:
        if address := on_the_hub(typed):
            return self._on_the_hub(address["repo"], unquote(address["branch"] or "main"), address["path"] or "")
        path = typed_path(typed).resolve()
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}.")
        if not path.is_dir():
            return Listed([local_place(path)], Provenance(), [])
        card = path / CARD_PATH
        header = header_of(card.read_bytes(), str(card)) if card.is_file() else {}
        files = (file for file in files_under(path) if file.suffix.lower() == ".parquet")
        places = {str(file.relative_to(path)): local_place(file) for file in files}
        return _for_training(places, header, "", Provenance.of_card(header, "", Openness.UNKNOWN))

    def file(self, repo: str, path: str) -> Place | None:
        client = self._client(repo)
        revision = self._retry.call(repo, client.head)
        entry = self._retry.call(repo, partial(client.files, [path], revision)).get(path)
        return _hub_place(repo, entry, revision) if entry else None

    def _on_the_hub(self, repo: str, branch: str, folder: str) -> Listed:
        client, prefix = self._client(repo), f"{folder.strip('/')}/".lstrip("/")
        revision = self._retry.call(repo, partial(client.head, branch))
        openness = Openness.PUBLIC if self._retry.call(repo, client.is_open_to_all) else Openness.PRIVATE
        card = self._retry.call(repo, lambda: client.read(CARD_PATH, revision) or client.read(CARD_PATH, "main"))
        header = header_of(card or b"", f"the card of {repo}")
        places = {
            file.path: _hub_place(repo, file, revision)
            for file in self._retry.call(repo, partial(client.every_file, revision))
            if file.path.lower().endswith(".parquet") and f"{file.path}/".startswith(prefix)
        }
        return _for_training(places, header, prefix, Provenance.of_card(header, repo, openness))

    def footer(self, place: Place) -> pq.FileMetaData:
        if not place.revision:
            with open(place.name, "rb") as file:
                return pq.read_metadata(file)
        tail = self._read(place, place.size - FOOTER_GUESS, place.size)
        length = int.from_bytes(tail[-8:-4], "little") + 8
        if tail.endswith(b"PAR1") and len(tail) < length <= place.size:
            tail = self._read(place, place.size - length, place.size)
        return pq.read_metadata(pa.BufferReader(tail))

    @contextmanager
    def fetched(self, place: Place, sha256: str, scratch: Path) -> Iterator[Path]:
        """The file as it was surveyed. A download is deleted afterwards."""
        if not place.revision:
            path = Path(place.name)
            if not path.exists() or (local_place(path) != place and sha256_of(path) != sha256):
                raise Failure(f"{path} has changed or gone since the inputs were listed. Run again from the start.")
            yield path
            return
        with tempfile.NamedTemporaryFile(dir=scratch) as file:
            digest = hashlib.sha256() if len(sha256) == 64 else hashlib.sha1(b"blob %d\0" % place.size)
            for start in range(0, place.size, DOWNLOAD_STEP):
                digest.update(piece := self._read(place, start, start + DOWNLOAD_STEP))
                file.write(piece)
            file.flush()
            if digest.hexdigest() != sha256:
                raise Damaged(f"{place.name} arrived with another hash than the Hub lists. Run again.")
            yield Path(file.name)

    def _read(self, place: Place, start: int, stop: int) -> bytes:
        owner, name, path = place.name.removeprefix("hf://datasets/").split("/", 2)
        client, span = self._client(f"{owner}/{name}"), range(max(0, start), min(stop, place.size))

        def read() -> bytes:
            self._retry.monitor.check_stop()
            content = client.read(path, place.revision, span) if span else b""
            if content is None:
                raise Failure(f"{place.name} has gone since the inputs were listed. Run again from the start.")
            if len(content) != len(span):
                raise Transient(f"the Hub sent {len(content)} bytes of {len(span)}")
            return content

        return self._retry.call(place.name, read)

    def _client(self, repo: str) -> Client:
        if repo not in self._clients:
            self._clients[repo] = Client(repo, self._account, 2 * self._timeout, self._retry.monitor, writes=False)
        return self._clients[repo]
