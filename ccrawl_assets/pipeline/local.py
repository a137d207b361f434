"""Files on this machine as sources of captures."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.crawl.archive import read_captures
from ccrawl_assets.crawl.capture import Capture
from ccrawl_assets.crawl.inflate import Inflater
from ccrawl_assets.crawl.source import CHUNK_BYTES
from ccrawl_assets.errors import BadContent, UsageError
from ccrawl_assets.refetch.captures import stored_captures

CRAWL = re.compile(r"CC-MAIN-\d{4}-\d{2}(?:\d{2})?(?!\d)")
PART_OF = re.compile(rf"isPartOf: *({CRAWL.pattern})")
HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[a-zA-Z!?]|\xff\xfe<|\xfe\xff\x00<")


def is_html(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    # An error page saved under an archive's name is a failed download, not a page to convert.
    is_archive_name = bool({".warc", ".wet", ".arc", ".parquet"} & set(path.suffixes[-2:]))
    return path.suffix.lower() in (".html", ".htm", ".xhtml") or (bool(HTML_START.match(start)) and not is_archive_name)


class LocalFile:
    def __init__(self, path: Path) -> None:
        self.path, self.pipeline, self.crawl = path, "export", ""
        self.kind = ""  # warc or wet, once a page has shown which
        self._position = 0
        if summary := Summary.read(path):
            self._read_as_fetched(summary)
            return
        with suppress(BadContent):  # reported when the file is converted
            header = Inflater(self._chunks()).read(4096) or b""
            named = PART_OF.search(header.decode("latin-1")) or CRAWL.search(str(path.absolute()))
            self.crawl = named[named.lastindex or 0] if named else ""
            if first := next(self.captures(), None):
                self.kind = "wet" if first.is_plain_text else "warc"

    def _read_as_fetched(self, summary: Summary) -> None:
        if not summary.recipe.fetch_only:
            raise UsageError(
                f"{self.path} holds no HTML. To extract its pages again, pass it to `markdown export --locations`."
            )
        self.pipeline, self.kind = "refetch", "warc"

    def _chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for chunk in iter(partial(file.read, CHUNK_BYTES), b""):
                self._position = file.tell()
                yield chunk

    def captures(self) -> Iterator[Capture]:
        if self.pipeline == "refetch":
            return stored_captures(self.path)
        captures = read_captures(self._chunks(), self.path.name)
        return (capture for capture in captures if not self.kind or capture.is_plain_text == (self.kind == "wet"))

    def share_read(self) -> float:
        return self._position / max(1, self.path.stat().st_size)
