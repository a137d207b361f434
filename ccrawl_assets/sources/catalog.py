"""The crawl list and each crawl's manifests, cached beside the history."""

import gzip
import hashlib
import io
import json
import os
import threading
import time
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath

from ccrawl_assets.sources.crawl_ids import MAIN, folder_of, is_main
from ccrawl_assets.storage.download import Download
from ccrawl_assets.storage.stores import COMMON_CRAWL, COMMON_CRAWL_INDEX, Store, open_source
from ccrawl_assets.support.errors import Failure, Fatal, NotFound, Transient, UsageError
from ccrawl_assets.support.home import state_folder
from ccrawl_assets.support.retry import Retry

# For Common Crawl's own files. Another source's may change at any time, so their copies serve only in outages.
CRAWL_LIST_SECONDS = 900
MANIFEST_SECONDS = 7 * 24 * 3600
MAX_LISTING_BYTES = 64 << 20
ARC_CRAWLS = ("CC-MAIN-2008-2009", "CC-MAIN-2009-2010", "CC-MAIN-2012")


class NotReady(Failure):
    """A crawl's files, or the list of crawls, are not there yet."""


class Catalog:
    def __init__(self, source_name: str, timeout: float, retry: Retry) -> None:
        self.source = open_source(source_name, timeout)
        is_common_crawl = self.source.base in COMMON_CRAWL.values()
        self._index = open_source(COMMON_CRAWL_INDEX, timeout) if is_common_crawl else self.source
        self.retry = retry
        self._paths: dict[tuple[str, str], list[str]] = {}
        self._lock = threading.RLock()

    def crawls(self, retry: Retry | None = None) -> list[str]:
        """Newest first."""
        max_age = 0 if self._index is self.source else CRAWL_LIST_SECONDS
        try:
            return self._listing(self._index, "collinfo.json", _crawl_ids, max_age, retry)
        except NotFound as error:
            raise UsageError(f"{error} Check --source, or name the crawl with --crawl.") from error

    def _crawls_for_latest(self) -> list[str]:
        """The list has a host of its own, which has been down for weeks while the data stayed up."""
        way_out = "only `latest` needs that list: --crawl ID, such as --crawl CC-MAIN-2026-30, works without it"
        try:
            return self.crawls(Retry(1, self.retry.monitor))
        except Failure as error:
            if type(error) in (UsageError, Fatal):  # such as missing credentials, which no other attempt will mend
                raise
        self.retry.monitor.notice(f"cannot get the list of crawls, and will try again; {way_out}")
        try:
            return self.crawls()
        except Failure as error:
            raise type(error)(f"{error} But {way_out}.") from error

    def _explain_missing(self, crawl: str) -> None:
        if crawl in ARC_CRAWLS:
            raise UsageError(
                f"{crawl} was stored as ARC files and has no manifest, so it cannot be read by --crawl. "
                "List the URLs of its files in a text file, and pass that as --archives with a --name."
            )
        try:
            known = self.crawls(Retry(1, self.retry.monitor))
        except Failure:
            return  # the missing manifest is then all there is to say
        if crawl not in known:
            raise UsageError(f"There is no crawl {crawl}. The newest are {', '.join(known[:3])}.")

    def newest(self, kind: str) -> str:
        """Of the crawls whose manifest exists."""
        for crawl in self._crawls_for_latest()[:2]:
            try:
                self.paths(crawl, kind, explains=False)
                return crawl
            except NotReady:
                self.retry.monitor.notice(f"{crawl} is listed, but its files are not there yet")
        raise NotReady(f"No recent crawl has a {kind} manifest at {self.source.base}. Check --source, or try later.")

    def paths(self, crawl: str, kind: str, explains: bool = True) -> list[str]:
        """A crawl's files of one kind, by shard number. A WET file has the number of the WARC file it was made from.

        With `explains`, the crawl list is asked why a manifest is missing.
        """
        with self._lock:
            if (crawl, kind) not in self._paths:
                max_age = MANIFEST_SECONDS if is_main(crawl) and self._index is not self.source else 0
                try:
                    paths = self._listing(self.source, f"{folder_of(crawl)}/{kind}.paths.gz", _manifest_paths, max_age)
                except NotFound as error:
                    if explains and is_main(crawl):
                        self._explain_missing(crawl)
                    raise NotReady(f"{error} The crawl may not be published yet: try later.") from error
                self._paths[crawl, kind] = self._in_warc_order(crawl, paths) if kind == "wet" else paths
            return self._paths[crawl, kind]

    def _in_warc_order(self, crawl: str, wet_paths: list[str]) -> list[str]:
        try:
            warc_paths = self.paths(crawl, "warc", explains=False)
        except NotReady:
            return wet_paths
        by_name = {_pairing_name(path): path for path in wet_paths}
        paired = [by_name.get(_pairing_name(path), "") for path in warc_paths]
        return paired if any(paired) else wet_paths

    def _listing(
        self, source: Store, path: str, parse: Callable[[bytes], list[str]], max_age: float, retry: Retry | None = None
    ) -> list[str]:
        address = f"{source.base}/{path}"
        copy = state_folder("cache") / hashlib.sha256(address.encode()).hexdigest()[:32]
        is_cached = source.is_remote and copy.exists()
        if is_cached and time.time() - copy.stat().st_mtime < max_age:
            return copy.read_text().splitlines()
        retry = retry or self.retry
        retry = Retry(min(retry.attempts, 2), retry.monitor) if is_cached else retry
        try:
            entries = _fetch(source, path, parse, retry)
        except Failure as error:
            if type(error) in (Fatal, NotFound) or not is_cached:
                raise
            self.retry.monitor.notice(f"using the cached copy of {address}, which cannot be read now")
            return copy.read_text().splitlines()
        if source.is_remote:
            unfinished = copy.with_suffix(f".{os.getpid()}")
            unfinished.write_text("\n".join(entries))
            unfinished.replace(copy)
        return entries


def _fetch(source: Store, path: str, parse: Callable[[bytes], list[str]], retry: Retry) -> list[str]:
    address = f"{source.base}/{path}"

    def attempt() -> list[str]:
        content = bytearray()
        for chunk in Download(source, path, retry).chunks():
            content += chunk
            if len(content) > MAX_LISTING_BYTES:
                raise Failure(f"{address} is larger than {MAX_LISTING_BYTES >> 20} MiB. Check --source.")
        try:
            return parse(bytes(content))
        except (ValueError, KeyError, TypeError, OSError, EOFError, zlib.error) as error:
            if source.is_remote:
                raise Transient(f"it is unreadable ({error})") from error
            raise Failure(f"{address} is unreadable ({error}). Replace it with a whole copy.") from error

    entries = retry.call(address, attempt)
    if not entries:
        raise NotReady(f"{address} is empty. Try later.")
    return entries


def _crawl_ids(content: bytes) -> list[str]:
    ids = (entry["id"] for entry in json.loads(content))
    return [name for name in ids if is_main(name) and MAIN.fullmatch(name)]


def _manifest_paths(content: bytes) -> list[str]:
    text = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_LISTING_BYTES + 1)
    if len(text) > MAX_LISTING_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_LISTING_BYTES >> 20} MiB")
    paths = list(filter(None, map(str.strip, text.decode("utf-8-sig").splitlines())))
    for path in paths:
        check_relative(path)
    return paths


def check_relative(path: str) -> None:
    if path.startswith("/") or (".." in path and ".." in PurePosixPath(path).parts):
        raise ValueError(f"the path {path!r} leads outside the source")


def _pairing_name(path: str) -> str:
    return path.replace("/wet/", "/warc/").removesuffix(".gz").removesuffix(".wet")
