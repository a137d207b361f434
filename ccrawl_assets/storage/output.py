"""The place that `--out` names. Files are made in a local folder, which for a bucket holds them until they are sent."""

import tempfile
from functools import cached_property, partial
from glob import glob
from pathlib import Path

from ccrawl_assets.storage.files import Folder, StoredFile, StoredFolder
from ccrawl_assets.storage.stores import S3Store, is_bucket
from ccrawl_assets.support.digests import digest_of
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.home import default_out, output_folder
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry


class Output:
    def __init__(self, typed: str, default_name: str, retries: int, timeout: float) -> None:
        """Makes no request."""
        self._store = S3Store(typed, timeout) if is_bucket(typed) else None
        self.bucket, self._retry = self._store.base if self._store else "", Retry(retries, Monitor())
        self.folder = output_folder(
            str(default_out("buckets") / digest_of(self.bucket)) if self.bucket else typed, default_name
        )

    def shown(self, path: str = "") -> str:
        return f"{self.bucket or self.folder}/{path}".removesuffix("/")

    def open(self, retry: Retry) -> None:
        """Raises UsageError unless it can be written to."""
        self._retry = retry
        with tempfile.NamedTemporaryFile() as empty:
            try:
                self._put(".work/write-access", Path(empty.name))
            except Failure as error:
                raise UsageError(f"Cannot write to --out {self.bucket}: {error}") from error

    @cached_property
    def view(self) -> Folder:
        """For reading. A bucket is seen as it was at the first look."""
        return StoredFolder(self._store, self._retry) if self._store else self.folder

    def stored(self, path: str) -> StoredFile | None:
        """In the bucket."""
        return self.view.files.get(path) if isinstance(self.view, StoredFolder) else None

    def paths(self, pattern: str) -> set[str]:
        """Of the local files and the bucket's."""
        remote = self.view.glob(pattern) if isinstance(self.view, StoredFolder) else []
        return {*(file.path for file in remote), *glob(pattern, root_dir=self.folder, include_hidden=True)}

    def send(self, path: str, keeps_local: bool = False) -> None:
        """A file of the local folder."""
        self._put(path, self.folder / path)
        if self.bucket and not keeps_local:
            (self.folder / path).unlink()

    def fetch(self, path: str, draft: Path) -> None:
        """Into the local folder, if only the bucket has it."""
        if (file := self.stored(path)) and not (self.folder / path).exists():
            with draft.open("wb") as sink:
                sink.writelines(file.pieces())
            draft.replace(self.folder / path)

    def delete(self, path: str) -> None:
        (self.folder / path).unlink(missing_ok=True)
        if self._store:
            self._retry.call(self.bucket, partial(self._store.delete, path))

    def _put(self, path: str, file: Path) -> None:
        if self._store:
            self._retry.call(self.shown(path), partial(self._store.put, path, file))
