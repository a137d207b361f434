"""A release's archives and their checksums."""

import gzip
import hashlib
import re
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ccrawl_assets.support.errors import UsageError
from ccrawl_assets.support.textfile import read_lines

SPLITS = ("SFT", "RFT")
PARTS = (*SPLITS, "groundtruth")
SUMS = "SHA256SUMS"
SUM_LINE = re.compile(r"([0-9a-fA-F]{64})\s+\*?(.+)")
MAX_UNPACKED_BYTES = 64 << 30
MAX_RATIO = 1000
MAX_MEMBERS = 2_000_000


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stays_inside(name: str) -> bool:
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts


def check_sums(release: Path) -> None:
    """An unpacked release may have lost its archives; a packed one must list all of them."""
    archives = {f"{part}.tar.gz" for part in PARTS if (release / f"{part}.tar.gz").exists()}
    if not archives and not (release / SUMS).exists():
        return
    listed = set()
    for number, line in enumerate(read_lines(release / SUMS), 1):
        found, place = SUM_LINE.fullmatch(line.strip()), f"{release / SUMS}, line {number}"
        if not line.strip():
            continue
        if not found or not _stays_inside(found[2]):
            raise UsageError(f"{place}: expected a SHA-256 sum and the name of a file of the release.")
        path = release / found[2]
        listed.add(path.name)
        if not path.is_file() and not (release / found[2].removesuffix(".tar.gz")).is_dir():
            raise UsageError(f"{place}: {found[2]} is missing. Download it.")
        if path.is_file() and sha256(path) != found[1].lower():
            raise UsageError(f"{place}: {found[2]} does not match its sum. Download it again.")
    if unlisted := archives - listed:
        raise UsageError(f"{release / SUMS} has no sum for {', '.join(sorted(unlisted))}.")


@contextmanager
def unpacked(release: Path) -> Iterator[Path]:
    """A folder with the release's parts in it."""
    if not release.is_dir():
        raise UsageError(f"{release} is no folder. Name the one that holds SFT.tar.gz, or SFT/.")
    packed = [part for part in PARTS if (release / f"{part}.tar.gz").exists() and not (release / part).is_dir()]
    if not packed:
        yield release
        return
    with tempfile.TemporaryDirectory() as scratch:
        for part in PARTS:
            if part in packed:
                _unpack(release / f"{part}.tar.gz", part, Path(scratch))
            elif (release / part).is_dir():
                Path(scratch, part).symlink_to((release / part).absolute())
        try:
            yield Path(scratch)
        except UsageError as error:
            raise UsageError(str(error).replace(scratch, str(release))) from error


def _unpack(archive: Path, part: str, folder: Path) -> None:
    room = min(MAX_UNPACKED_BYTES, MAX_RATIO * archive.stat().st_size)
    try:
        with tarfile.open(archive, "r|gz") as tar:
            for count, member in enumerate(tar):
                top = PurePosixPath(member.name).parts[:1]
                if (
                    not (member.isfile() or member.isdir())
                    or not _stays_inside(member.name)
                    or top not in ((part,), ())
                ):
                    raise UsageError(
                        f"{archive} holds {member.name!r}, which is no plain file or folder under {part}/."
                    )
                room -= member.size
                if room < 0 or count >= MAX_MEMBERS:
                    limits = f"{MAX_UNPACKED_BYTES >> 30} GiB, {MAX_RATIO} times its size or {MAX_MEMBERS:,} files"
                    raise UsageError(f"{archive} unpacks to more than the limit of {limits}.")
                tar.extract(member, folder, filter="data")
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise UsageError(f"{archive} is no whole tar.gz archive ({error}). Download it again.") from error


def pack(folder: Path, part: str, release: Path) -> Path:
    """The same files always give the same bytes."""

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(
            mtime=0, uid=0, gid=0, uname="", gname="", mode=0o755 if member.isdir() else 0o644, deep=False
        )

    archive = release / f"{part}.tar.gz"
    (folder / part).mkdir(exist_ok=True)
    with gzip.GzipFile(archive, "wb", 6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(folder / part, part, filter=plain)
    return archive


def write_sums(release: Path, files: list[Path]) -> None:
    (release / SUMS).write_text("".join(f"{sha256(file)}  {file.name}\n" for file in files))
