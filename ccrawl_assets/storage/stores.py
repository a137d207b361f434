"""The places that hold files, behind one interface: a folder and S3. `web.py` and `hub/store.py` add the others."""

import base64
import hashlib
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit, urlunsplit

from ccrawl_assets import __version__
from ccrawl_assets.storage.throttle import Gate
from ccrawl_assets.support.errors import BadContent, Failure, Fatal, NotFound, Transient, UsageError
from ccrawl_assets.support.home import typed_path
from ccrawl_assets.support.retry import retry_after

USER_AGENT = f"ccrawl-assets/{__version__}"
CHUNK_BYTES = 1 << 18
COMMON_CRAWL = {"https": "https://data.commoncrawl.org", "s3": "s3://commoncrawl"}
COMMON_CRAWL_INDEX = "https://index.commoncrawl.org"
SIGNATURE = re.compile(
    r"(?:x-amz-[\w-]+|x-goog-[\w-]+|signature|expires|awsaccesskeyid|key-pair-id|policy|(?:access_)?token"
    r"|sig|s[eprtv]|spr|sk[a-z]{1,3})=",
    re.I,
)
SENT, LARGEST_PUT = "sent-md5", 4 << 30
EXPIRED = "The AWS credentials have expired or are no longer valid. Renew them, and run the same command again."
CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+|\*)")


class Reply(NamedTuple):
    chunks: Iterator[bytes]
    start: int  # 0 from a server that ignores ranges
    size: int | None  # of the whole file
    etag: str
    media_type: str = ""
    is_ours: bool = False  # the bytes are still those that `put` sent


class Listed(NamedTuple):
    st_size: int
    stamp: str  # changes with the content
    st_mtime: float = 0


class Store:
    """Each method makes one attempt, and raises Transient, NotFound or Fatal."""

    base: str
    is_remote = True
    gate: Gate | None = None

    def request(self, path: str, start: int, stop: int | None) -> AbstractContextManager[Reply]:
        """It may raise while the chunks are read too."""
        raise NotImplementedError

    def files(self) -> dict[str, Listed]:
        """At any depth, by path."""
        raise NotImplementedError

    def put(self, path: str, file: Path) -> None:
        """All of it or nothing. A folder takes the file itself, and S3 a copy."""
        raise NotImplementedError

    def delete(self, path: str) -> None:
        raise NotImplementedError


def is_bucket(typed: str) -> bool:
    return typed.strip().lower().startswith("s3://")


def open_source(name: str, timeout: float, is_crawl_host: bool = True) -> Store:
    """A crawl's host refuses a machine that asks too often; another host refuses one file."""
    base = COMMON_CRAWL.get(name.lower(), name)
    scheme = base.partition("://")[0].lower() if "://" in base else ""
    if scheme in ("http", "https"):
        from ccrawl_assets.storage.web import WebStore  # httpx is slow to import

        return WebStore(base, timeout, is_crawl_host)
    if scheme == "s3":
        return S3Store(base, timeout)
    folder = typed_path(unquote(urlsplit(base).path) if scheme == "file" else base)
    if not folder.is_dir():
        raise UsageError(f"The source {name!r} is no folder. Give https, s3, a URL, an s3:// prefix or a folder.")
    return FolderStore(folder)


def unsigned(address: str) -> str:
    """Without the parameters that sign a URL: they are secret, and change while the file does not."""
    if not address.lower().startswith("http") or "?" not in address:
        return address
    parts = urlsplit(address)
    kept = (parameter for parameter in parts.query.split("&") if not SIGNATURE.match(parameter))
    return urlunsplit(parts._replace(query="&".join(kept)))


def range_header(start: int, stop: int | None) -> str:
    return f"bytes={start}-{'' if stop is None else stop - 1}" if start or stop is not None else ""


def position_of(content_range: str | None, content_length: str | int | None) -> tuple[int, int | None]:
    """Where a reply starts, and the size of the whole file."""
    if not content_range:
        return 0, None if content_length is None else int(content_length)
    found = CONTENT_RANGE.fullmatch(content_range)
    if not found:
        raise Transient(f"the server sent the unreadable range {content_range!r}")
    return int(found[1]), None if found[2] == "*" else int(found[2])


def status_error(status: int, address: str, wait: str | None) -> Failure:
    if status in (404, 410):
        return NotFound(f"{address} does not exist ({status}).")
    return Transient(f"the server answered {status}", retry_after(wait))


class S3Store(Store):
    """Credentials and endpoint come from the usual AWS variables and files."""

    def __init__(self, base: str, timeout: float) -> None:
        self.base, self._timeout = "s3://" + base.strip()[5:].rstrip("/"), timeout

    @cached_property
    def _client(self) -> Any:
        import boto3  # a quarter of a second that other sources need not pay
        from botocore.config import Config

        config = Config(
            user_agent_extra=USER_AGENT,
            connect_timeout=self._timeout,
            read_timeout=self._timeout,
            request_checksum_calculation="when_required",  # not every S3 takes the newer ones, and `put` sends an MD5
            retries={"total_max_attempts": 1},
            max_pool_connections=100,
        )
        return boto3.session.Session().client("s3", config=config)

    @contextmanager
    def request(self, path: str, start: int, stop: int | None) -> Iterator[Reply]:
        address, span = f"{self.base}/{path}", range_header(start, stop)
        bucket, key = self._place(path)
        with _s3_failures(address, start):
            reply = self._client.get_object(Bucket=bucket, Key=key, **({"Range": span} if span else {}))
            try:
                position = position_of(reply.get("ContentRange"), reply.get("ContentLength"))
                etag, sent = reply.get("ETag", ""), {name.lower(): v for name, v in reply["Metadata"].items()}.get(SENT)
                yield Reply(reply["Body"].iter_chunks(CHUNK_BYTES // 4), *position, etag, "", sent == etag.strip('"'))
            finally:
                reply["Body"].close()

    def put(self, path: str, file: Path) -> None:
        bucket, key = self._place(path)
        with _s3_failures(f"{self.base}/{path}"), file.open("rb") as content:
            if file.stat().st_size > LARGEST_PUT:
                self._client.upload_fileobj(content, bucket, key)
                return
            # One request leaves no billed parts behind a kill, and gives an ETag that proves the bytes.
            md5 = hashlib.file_digest(content, partial(hashlib.md5, usedforsecurity=False))
            content.seek(0)
            proof = {"ContentMD5": base64.b64encode(md5.digest()).decode(), "Metadata": {SENT: md5.hexdigest()}}
            self._client.put_object(Bucket=bucket, Key=key, Body=content, **proof)

    def delete(self, path: str) -> None:
        bucket, key = self._place(path)
        with _s3_failures(f"{self.base}/{path}"):
            self._client.delete_object(Bucket=bucket, Key=key)

    def _place(self, path: str) -> tuple[str, str]:
        bucket, _, key = f"{self.base}/{path}"[len("s3://") :].partition("/")
        return bucket, key

    def files(self) -> dict[str, Listed]:
        bucket, prefix = self._place("")
        with _s3_failures(self.base):
            pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
            items = (item for page in pages for item in page.get("Contents", ()))
            return {
                i["Key"][len(prefix) :]: Listed(i["Size"], i.get("ETag", ""), i["LastModified"].timestamp())
                for i in items
            }


@contextmanager
def _s3_failures(address: str, start: int = 0) -> Iterator[None]:
    from botocore import exceptions
    from urllib3.exceptions import HTTPError

    advice = "S3 needs AWS credentials that may use it: set AWS_PROFILE."
    advice += " Common Crawl is also at --source https." * address.startswith(COMMON_CRAWL["s3"])
    try:
        yield
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError, exceptions.ProfileNotFound) as error:
        raise Fatal(f"{error}. {advice}") from error
    except (exceptions.CredentialRetrievalError, exceptions.SSOError, exceptions.TokenRetrievalError) as error:
        raise Fatal(f"{EXPIRED} ({error})") from error
    except RuntimeError as error:  # all that botocore raises when renewing gives expired ones again
        raise (Fatal(EXPIRED) if "expired" in str(error) else error) from None
    except exceptions.ParamValidationError as error:
        raise UsageError(f"{address} is no S3 address. Write s3://bucket/prefix.") from error
    except exceptions.ClientError as error:
        meta, code = error.response["ResponseMetadata"], error.response.get("Error", {}).get("Code", "")
        if re.search("Expired|Token", code):
            raise Fatal(f"{EXPIRED} ({address} answered {code})") from error
        if code == "NoSuchBucket":
            raise UsageError(f"The bucket of {address} does not exist.") from error
        if meta["HTTPStatusCode"] == 400 and code not in ("RequestTimeout", "BadDigest", "IncompleteBody", "400"):
            raise Fatal(f"{address} answered 400, {code}: {error.response.get('Error', {}).get('Message')}") from error
        if meta["HTTPStatusCode"] == 416:
            raise BadContent(f"{address} ends before byte {start}.") from error
        if meta["HTTPStatusCode"] in (401, 403):
            raise Fatal(f"{address} answered {meta['HTTPStatusCode']}. {advice}") from error
        raise status_error(meta["HTTPStatusCode"], address, meta["HTTPHeaders"].get("retry-after")) from error
    except (exceptions.BotoCoreError, HTTPError) as error:
        raise Transient(str(error)) from error


class FolderStore(Store):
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

    def files(self) -> dict[str, Listed]:
        found = {}
        for path in Path(self.base).rglob("*"):
            with suppress(FileNotFoundError):  # another process may be at work there
                if path.is_file() and (status := path.stat()):
                    found[str(path.relative_to(self.base))] = Listed(status.st_size, str(status.st_mtime_ns))
        return found

    def put(self, path: str, file: Path) -> None:
        (target := Path(self.base, path)).parent.mkdir(parents=True, exist_ok=True)
        # To another disk a move is a copy, which a kill could cut short.
        Path(shutil.move(file, target.with_name(f".{target.name}.{secrets.randbits(48)}"))).replace(target)

    def delete(self, path: str) -> None:
        Path(self.base, path).unlink(missing_ok=True)
