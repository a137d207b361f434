"""The output folder, which several processes may share and any of them may be killed in."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ccrawl_assets.corpus.recipe import Recipe
from ccrawl_assets.corpus.seal import is_broken
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.storage.files import File
from ccrawl_assets.support.errors import Failure, UsageError
from ccrawl_assets.support.monitor import Monitor

DRAFTS = (".rows", ".skipped")
REFINE_FOLDER = ".refine"  # of work files; it also marks the folder around it as a refined dataset
REFINED_FILE = re.compile(
    r"(?:(?:data|validation)/[^/]+/(?:\d+/)?\.?refined|removed/\.?removed)-\d+\.(?:parquet|jsonl\.zst)(?:\.\d+)?$"
)


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.scratch = path, path / ".work"
        try:
            self.scratch.mkdir(parents=True, exist_ok=True)
            (path / "skipped").mkdir(exist_ok=True)
        except OSError as error:
            raise Failure(f"Cannot write to {path}: {error.strerror}. Choose another --out.") from error

    def free_gb(self) -> float:
        return shutil.disk_usage(self.path).free / 2**30

    def _note(self, name: str, suffix: str) -> Path:
        return self.scratch / (name.removesuffix(".parquet") + suffix)

    def drafts(self, name: str) -> tuple[Path, Path]:
        return self._note(name, DRAFTS[0]), self._note(name, DRAFTS[1])

    def accept(self, name: str) -> None:
        """The file of rows moves last, since it is what proves the work done."""
        rows, skipped = self.drafts(name)
        self.unmark_published(name)
        skipped.replace(self.path / "skipped" / name)
        rows.replace(self.path / name)

    def reject(self, name: str, file: Path) -> Path:
        """Keeps a file that failed its checks where no glob for the corpus finds it."""
        (self.path / "rejected").mkdir(exist_ok=True)
        return file.replace(self.path / "rejected" / f"{name}.rejected")

    @contextmanager
    def claim(self, name: str, monitor: Monitor) -> Iterator[None]:
        """Only one process at a time makes a given file."""
        descriptor = self._try_lock(name)
        if descriptor is None:
            monitor.notice(f"another command is writing {name}; waiting for it")
        while descriptor is None:
            monitor.sleep(0.2)
            descriptor = self._try_lock(name)
        try:
            yield
        finally:
            self._release(name, descriptor)

    def _try_lock(self, name: str) -> int | None:
        # The kernel frees the lock of a killed process. filelock would leave a file behind for every shard.
        lock = self._note(name, ".lock")
        descriptor = os.open(lock, os.O_CREAT | os.O_RDWR, 0o666)
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), lock.stat()):
                return descriptor
        os.close(descriptor)
        return None

    def _release(self, name: str, descriptor: int) -> None:
        for path in (*self.drafts(name), self._note(name, ".lock")):
            path.unlink(missing_ok=True)
        os.close(descriptor)

    def mark_published(self, name: str) -> None:
        """Notes that a file is to be deleted, in case the process dies before it is."""
        self._note(name, ".published").touch()

    def delete_published(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)
        self.unmark_published(name)

    def unmark_published(self, name: str) -> None:
        self._note(name, ".published").unlink(missing_ok=True)

    def sweep(self, delete_published: bool) -> None:
        """Removes what killed processes left behind."""
        for note in self.scratch.iterdir():
            name = f"{note.stem}.parquet"
            if note.suffix == ".published" and delete_published:
                self.delete_published(name)
            elif note.suffix == ".lock" and (descriptor := self._try_lock(name)) is not None:
                self._release(name, descriptor)


def finished_file(path: File, recipe: Recipe) -> Summary | None:
    """The summary of a whole file of this recipe. A damaged file counts as missing, and anyone else's is refused."""
    summary = Summary.read(path)
    if summary and summary.recipe != recipe:
        if isinstance(path, Path) and is_broken(path):
            return None
        difference = recipe.difference(summary.recipe.to_json())
        raise UsageError(f"{path} holds another recipe: {difference}. Pass --overwrite, or choose another --out.")
    return summary


def published_sets(folder: Path) -> Iterator[Path]:
    """The refined sets in or under it whose rows are no longer there. Each written file has a note."""
    for work in sorted(folder.glob(f"**/{REFINE_FOLDER}")) if folder.is_dir() else ():
        has_rows = any(work.parent.glob("data/*/refined-*")) or any(work.parent.glob("validation/*/refined-*"))
        if not has_rows and len([*work.glob("files/*.json")]) > len([*work.parent.glob("removed/*")]):
            yield work.parent


def refined_folder_of(path: Path) -> Path | None:
    """The `--out` of the refine that wrote this file, if its work files are still there."""
    found = REFINED_FILE.search(str(path))
    folder = Path(str(path)[: found.start()]) if found else None
    return folder if folder and (folder / REFINE_FOLDER).exists() else None
