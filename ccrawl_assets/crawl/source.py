"""One request to the place where a crawl's files are: a web server, S3 or a folder."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

import httpx

from ccrawl_assets import __version__
from ccrawl_assets.errors import BadContent, Failure, Fatal, NotFound, Transient, UsageError
from ccrawl_assets.home import typed_path
from ccrawl_assets.retry import retry_after

USER_AGENT = f"ccrawl-assets/{__version__}"
CHUNK_BYTES = 1 << 20
COMMON_CRAWL = {"https": "https://data.commoncrawl.org", "s3": "s3://commoncrawl"}
COMMON_CRAWL_INDEX = "https://index.commoncrawl.org"
CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+|\*)")


class Reply(NamedTuple):
    chunks: Iterator[bytes]
    start: int  # 0 from a server that ignores ranges
    size: int | None  # of the whole file
    etag: str
    media_type: str = ""


class Source(Protocol):
    base: str
    is_remote: bool

    def request(self, path: str, start: int, stop: int | None) -> AbstractContextManager[Reply]:
        """Raises Transient, NotFound or Fatal, while the chunks are read too."""


def open_source(name: str, timeout: float) -> Source:
    base = COMMON_CRAWL.get(name.lower(), name)
    scheme = base.partition("://")[0].lower() if "://" in base else ""
    if scheme in ("http", "https"):
        return WebSource(base, timeout)
    if scheme == "s3":
        return S3Source(base, timeout)
    folder = typed_path(unquote(urlsplit(base).path) if scheme == "file" else base)
    if not folder.is_dir():
        raise UsageError(f"The source {name!r} is no folder. Give https, s3, a URL, an s3:// prefix or a folder.")
    return FolderSource(folder)


def _range_header(start: int, stop: int | None) -> str:
    return f"bytes={start}-{'' if stop is None else stop - 1}" if start or stop is not None else ""


def _position(content_range: str | None, content_length: str | int | None) -> tuple[int, int | None]:
    """Where a reply starts, and the size of the whole file."""
    if not content_range:
        return 0, None if content_length is None else int(content_length)
    found = CONTENT_RANGE.fullmatch(content_range)
    if not found:
        raise Transient(f"the server sent the unreadable range {content_range!r}")
    return int(found[1]), None if found[2] == "*" else int(found[2])


def _status_error(status: int, address: str, wait: str | None, advice: str) -> Failure:
    if status in (401, 403):
        return Fatal(f"{address} answered {status}. {advice}")
    if status in (404, 410):
        return NotFound(f"{address} does not exist ({status}).")
    return Transient(f"the server answered {status}", retry_after(wait))


class WebSource:
    is_remote = True

    def __init__(self, base: str, timeout: float) -> None:
        try:
            url = httpx.URL(base.rstrip("/"))
        except httpx.InvalidURL as error:
            raise UsageError(f"The source is no valid URL: {error}") from error
        if url.userinfo or not url.host:
            raise UsageError("A source URL needs a host, and cannot hold a password: the history would keep it.")
        self.base, self._timeout = str(url), timeout

    @cached_property
    def _client(self) -> httpx.Client:
        headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
        limits = httpx.Limits(max_connections=None)
        return httpx.Client(headers=headers, timeout=self._timeout, limits=limits, follow_redirects=True)

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        address, span = f"{self.base}/{path}", _range_header(start, stop)
        try:
            with self._client.stream("GET", address, headers={"Range": span} if span else {}) as response:
                yield self._reply(address, response, start)
        except httpx.HTTPError as error:
            raise Transient(f"{type(error).__name__} {error}".strip()) from error

    def _reply(self, address: str, response: httpx.Response, start: int) -> Reply:
        headers = response.headers
        if response.status_code == 416:
            return Reply(iter(()), start, None, "")
        if response.status_code not in (200, 206):
            advice = "This machine may be blocked for asking too often: wait an hour, then use a lower --parallel."
            raise _status_error(response.status_code, address, headers.get("Retry-After"), advice)
        content_range = headers.get("Content-Range", "none") if response.status_code == 206 else None
        position = _position(content_range, headers.get("Content-Length"))
        return Reply(response.iter_raw(), *position, headers.get("ETag", ""), headers.get("Content-Type", ""))


class S3Source:
    """Credentials and endpoint come from the usual AWS variables and files."""

    is_remote = True

    def __init__(self, base: str, timeout: float) -> None:
        self.base, self._timeout = base.rstrip("/"), timeout

    @cached_property
    def _client(self) -> Any:
        import boto3  # a quarter of a second that other sources need not pay
        from botocore.config import Config

        config = Config(
            user_agent_extra=USER_AGENT,
            connect_timeout=self._timeout,
            read_timeout=self._timeout,
            retries={"total_max_attempts": 1},
            max_pool_connections=100,
        )
        return boto3.session.Session().client("s3", config=config)

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        from botocore import exceptions
        from urllib3.exceptions import HTTPError

        address, span = f"{self.base}/{path}", _range_header(start, stop)
        bucket, _, key = address[len("s3://") :].partition("/")
        advice = "S3 needs AWS credentials that may read it: set AWS_PROFILE, or use --source https."
        try:
            reply = self._client.get_object(Bucket=bucket, Key=key, **({"Range": span} if span else {}))
            try:
                position = _position(reply.get("ContentRange"), reply.get("ContentLength"))
                yield Reply(reply["Body"].iter_chunks(CHUNK_BYTES // 16), *position, reply.get("ETag", ""))
            finally:
                reply["Body"].close()
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError, exceptions.ProfileNotFound) as error:
            raise Fatal(f"{error}. {advice}") from error
        except exceptions.ClientError as error:
            meta = error.response["ResponseMetadata"]
            if meta["HTTPStatusCode"] == 416:
                raise BadContent(f"{address} ends before byte {start}.") from error
            raise _status_error(
                meta["HTTPStatusCode"], address, meta["HTTPHeaders"].get("retry-after"), advice
            ) from error
        except (exceptions.BotoCoreError, HTTPError) as error:
            raise Transient(str(error)) from error


class FolderSource:
    is_remote = False

    def __init__(self, folder: Path) -> None:
        self.base = str(folder.absolute())

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        location = Path(self.base, path)
        try:
            file = location.open("rb")
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
            raise NotFound(f"{location} does not exist.") from error
        except OSError as error:
            raise Failure(f"Cannot read {location}: {error.strerror}.") from error
        with file:
            length = location.stat().st_size
            file.seek(min(start, length))
            size = CHUNK_BYTES if stop is None else min(CHUNK_BYTES, stop - start)
            yield Reply(iter(partial(file.read, size), b""), start, length, "")
