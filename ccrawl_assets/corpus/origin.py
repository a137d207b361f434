"""What a file of rows was made from. Work is known by this, and not by a shard's number alone."""

import hashlib
import zlib
from pathlib import Path
from typing import NamedTuple

HEAD_BYTES = 16 << 10  # an archive starts with an id and a date of its own


class Origin(NamedTuple):
    """A part that is not known is empty, and agrees with anything."""

    name: str = ""  # the archive's path in its manifest or under its place
    size: int | None = None
    head: str = ""  # see `checksum`

    @classmethod
    def of_file(cls, name: str, path: Path, head_bytes: int = HEAD_BYTES) -> "Origin":
        try:
            with path.open("rb") as file:
                return cls(name, path.stat().st_size, checksum(file.read(head_bytes)))
        except OSError:
            return cls(name)  # reading it will say what is wrong

    @property
    def mark(self) -> str:
        """Short enough for a tag in history."""
        name = hashlib.sha256(self.name.encode()).hexdigest()[:12] if self.name else ""
        return f"{name}.{'' if self.size is None else self.size}.{self.head}" if any(self) else ""

    def agrees(self, mark: str) -> bool:
        return all(a == b or not (a and b) for a, b in zip(self.mark.split("."), mark.split("."), strict=False))

    def beside(self, other: "Origin") -> str:
        """In words that tell it from the other."""
        if self.name != other.name or self.size is None:
            return self.name or "another file"
        return f"{self.name} ({f'{self.size:,} bytes' if self.size != other.size else f'checksum {self.head}'})"


def checksum(start: bytes) -> str:
    return f"{zlib.crc32(start[:HEAD_BYTES]):08x}"
