"""The files that `markdown convert` is given. A shard is a file, known by its absolute path."""

import os
import re
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import pyarrow.parquet as pq

from ccrawl_assets.corpus.origin import Origin
from ccrawl_assets.corpus.pipelines import EXPORT, REFETCH
from ccrawl_assets.corpus.recipe import FETCH_ONLY
from ccrawl_assets.corpus.summary import Summary
from ccrawl_assets.extractors.registry import DEFAULT_EXTRACTOR, Engine
from ccrawl_assets.refetch.captures import stored_captures
from ccrawl_assets.sources.base import Dataset, Reading
from ccrawl_assets.sources.crawl_ids import CONVERTED
from ccrawl_assets.sources.reading import Archive, ArchiveReading
from ccrawl_assets.storage.stores import CHUNK_BYTES, FolderStore
from ccrawl_assets.support.database import naming_damage
from ccrawl_assets.support.errors import BadContent, Damaged, Failure, UsageError
from ccrawl_assets.support.monitor import Monitor
from ccrawl_assets.support.retry import Retry
from ccrawl_assets.warc.capture import HTML, MARKDOWN, ONLY_HTML, PDF, TEXT, Capture
from ccrawl_assets.warc.inflate import Inflater

CRAWL = re.compile(r"CC-MAIN-\d{4}-\d{2}(?:\d{2})?(?!\d)")
DOCUMENTS = {".pdf": PDF, ".txt": TEXT, ".md": MARKDOWN, ".markdown": MARKDOWN}
PART_OF = re.compile(rf"isPartOf: *({CRAWL.pattern})")
HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[a-zA-Z!?]|\xff\xfe<|\xfe\xff\x00<")


def is_html(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    # An error page saved under an archive's name is a failed download, not a page to convert.
    is_archive_name = bool({".warc", ".wet", ".arc", ".wacz", ".parquet"} & set(path.suffixes[-2:]))
    return path.suffix.lower() in (".html", ".htm", ".xhtml") or (bool(HTML_START.match(start)) and not is_archive_name)


def page_type(path: Path) -> str:
    """The media type of a file that is one page or document. An archive has none."""
    return DOCUMENTS.get(path.suffix.lower()) or (HTML if is_html(path) else "")


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


class LocalFile:
    """An archive or a --fetch-only file, and what its first bytes say of it."""

    def __init__(self, path: Path) -> None:
        self.path, self.pipeline, self.crawl = Path(os.path.abspath(path)), EXPORT, ""
        self.archive = Archive(
            FolderStore(self.path.parent), path.name, os.fsencode(path.name).decode(errors="replace")
        )
        self.kind = ""  # warc or wet, once a page has shown which
        if _is_parquet(path) and (summary := Summary.of(path)):
            if not summary.recipe[FETCH_ONLY]:
                raise UsageError(
                    f"{path} holds no HTML. To extract its pages again, pass it to `markdown export --locations`."
                )
            self.pipeline, self.kind = REFETCH, "warc"
            return
        # Bad content is reported when the file is converted.
        with path.open("rb") as file, suppress(BadContent), closing(self.open().captures()) as captures:
            header = Inflater(iter(partial(file.read, CHUNK_BYTES), b"")).read(4096) or b""
            named = PART_OF.search(header.decode("latin-1")) or CRAWL.search(str(self.path))
            self.crawl = named[named.lastindex or 0] if named else ""
            if first := next((capture for capture in captures if not capture.refusal), None):
                self.kind = "wet" if first.is_plain_text else "warc"

    @property
    def key(self) -> str:
        return f"{CONVERTED}/{quote(os.fsencode(self.path)[1:])}"

    @property
    def default_extractor(self) -> str:
        return "wet" if self.kind == "wet" else DEFAULT_EXTRACTOR

    def engines_for(self, chosen: Iterable[Engine]) -> list[Engine]:
        """Those that can read it."""
        if engines := [engine for engine in chosen if self.kind in ("", engine.source_kind)]:
            return engines
        advice = "only text. Use the extractor wet" if self.kind == "wet" else "HTML. Choose another extractor"
        raise UsageError(f"{self.path} holds {advice}.")

    def open(self, media: frozenset[str] = ONLY_HTML) -> Reading:
        if self.pipeline.is_live:
            return _FetchedReading(self.archive)
        return ArchiveReading(self.archive, self.kind, media, Retry(1, Monitor()), provider="")


class _FetchedReading(Reading):
    def __init__(self, archive: Archive) -> None:
        super().__init__(str(Path(archive.store.base, archive.path)))
        self.origin = archive.origin()
        self.size, self._rows, self._read = self.origin.size, pq.read_metadata(self.address).num_rows, 0

    def captures(self) -> Generator[Capture, None, None]:
        try:
            with naming_damage(Path(self.address)):
                for capture in stored_captures(Path(self.address)):
                    self._read += 1
                    yield capture
        except Damaged as error:
            raise BadContent(str(error)) from error

    def share_read(self) -> float:
        return self._read / max(self._rows, 1)


class LocalFiles(Dataset):
    crawl, follows_changes = CONVERTED, True

    def __init__(self) -> None:
        self._files: dict[str, LocalFile] = {}

    def _file(self, name: str) -> LocalFile:
        if name not in self._files:
            self._files[name] = LocalFile(Path("/", os.fsdecode(unquote_to_bytes(name))))
        return self._files[name]

    def names(self, kind: str) -> list[str]:
        return list(self._files)

    def open(self, name: str, kind: str, media: frozenset[str] = ONLY_HTML) -> Reading:
        return self._file(name).open(media)

    def origin(self, name: str, kind: str) -> Origin:
        return self._file(name).archive.origin()

    def is_source_of(self, name: str, kind: str, file: Path) -> bool:
        rows = pq.read_table(file, columns=["url", "warc_record_id"]).to_pylist()
        pages = [(capture.url, capture.columns.get("warc_record_id")) for capture in self.open(name, kind).captures()]
        summary = Summary.read(file)
        return summary is not None and summary.pages <= len(pages) and {(*row.values(),) for row in rows} <= {*pages}

    def conflict(self, name: str, kind: str, finding: str, earlier: Origin) -> Failure:
        return UsageError(
            f"{finding}, another file than {self._file(name).path}. Choose another --out, or --overwrite."
        )

    def crawl_id(self, name: str) -> str:
        return self._file(name).crawl

    def file_name(self, name: str, extractor: str) -> str:
        return f"{self._file(name).archive.name}.{extractor}"
