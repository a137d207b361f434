"""Packs pages into a folder laid out like Common Crawl's host."""

import gzip
import io
import json
import re
import uuid
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

DEMO_CRAWL = "CC-MAIN-2000-01"  # earlier than any real crawl
DEMO_SHARDS = 2
DATE = "2000-01-05T12:00:00Z"
SUFFIXES = {"warc": "warc.gz", "wet": "warc.wet.gz"}


class DemoPage(NamedTuple):
    url: str
    body: bytes
    headers: tuple[tuple[str, str], ...] = (("Content-Type", "text/html; charset=utf-8"),)


def demo_pages() -> list[DemoPage]:
    return _pages_in("pages")


def pages_to_remove() -> list[DemoPage]:
    """For `refine`: junk, and a copy of a page."""
    first = demo_pages()[0]
    return [*_pages_in("junk"), first._replace(url=f"{first.url}?utm_source=newsletter")]


def _pages_in(folder: str) -> list[DemoPage]:
    found = sorted(files(__package__).joinpath(folder).iterdir(), key=lambda file: file.name)
    return [_on_the_site(file.name.removesuffix(".html"), file.read_text("utf-8")) for file in found]


def _on_the_site(name: str, content: str) -> DemoPage:
    """With the menus and the footer of `site.html` around it."""
    site, heading = (
        files(__package__).joinpath("site.html").read_text("utf-8"),
        re.search("<h1[^>]*>(.*?)</h1>", content),
    )
    html = site.replace("{title}", heading[1] if heading else name).replace("{content}", content)
    return DemoPage(f"https://harbour.example/{name}", html.encode())


def archive(pages: Iterable[DemoPage], kind: str = "warc") -> bytes:
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=True)
    for page in pages:
        fields = {"WARC-Date": DATE, "WARC-Record-ID": f"<{uuid.uuid5(uuid.NAMESPACE_URL, kind + page.url).urn}>"}
        if kind == "warc":
            fields["WARC-Identified-Payload-Type"] = dict(page.headers).get("Content-Type", "").partition(";")[0]
            body, settings = page.body, {"http_headers": StatusAndHeaders("200 OK", list(page.headers), "HTTP/1.1")}
        else:
            body, settings = _plain_text(page.body), {"warc_content_type": "text/plain"}
        record_type = "response" if kind == "warc" else "conversion"
        record = writer.create_warc_record(
            page.url, record_type, io.BytesIO(body), len(body), warc_headers_dict=fields, **settings
        )
        writer.write_record(record)
    return out.getvalue()


def _plain_text(body: bytes) -> bytes:
    document = LexborHTMLParser(body)
    document.strip_tags(["script", "style"])
    return "\n".join(filter(None, map(str.strip, document.text(separator="\n").splitlines()))).encode()


def shard_path(crawl: str, number: int, kind: str = "warc") -> str:
    return f"crawl-data/{crawl}/segments/1/{kind}/{number:05d}.{SUFFIXES[kind]}"


def write_manifest(root: Path, crawl: str, kind: str, paths: Iterable[str]) -> None:
    """Also lists the crawl in `collinfo.json`."""
    (root / "crawl-data" / crawl).mkdir(parents=True, exist_ok=True)
    (root / "crawl-data" / crawl / f"{kind}.paths.gz").write_bytes(gzip.compress("\n".join(paths).encode(), mtime=0))
    crawls = sorted((folder.name for folder in (root / "crawl-data").iterdir()), reverse=True)
    (root / "collinfo.json").write_text(json.dumps([{"id": name} for name in crawls]))


def write_crawl(root: Path, crawl: str, shards: Sequence[Sequence[DemoPage]], kinds: Iterable[str] = SUFFIXES) -> None:
    for kind in kinds:
        paths = [shard_path(crawl, number, kind) for number in range(len(shards))]
        for path, pages in zip(paths, shards, strict=True):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(archive(pages, kind))
        write_manifest(root, crawl, kind, paths)
