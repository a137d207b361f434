"""Pages and JSON files that users give, with errors that name the place."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ccrawl_assets.extractors.page import decode
from ccrawl_assets.fields.runtime import parse_html
from ccrawl_assets.support.errors import PageRefused, UsageError
from ccrawl_assets.support.textfile import read_lines
from ccrawl_assets.support.urls import host_of
from ccrawl_assets.warc.capture import MAX_PAGE_BYTES, Capture
from ccrawl_assets.warc.payload import payload

MAX_JSON_LINE_CHARS = 16 << 20


def site_of(address: str) -> str:
    """Of a URL, or of a host as people type it."""
    return host_of(address.strip() if "://" in address else f"//{address.strip()}").removeprefix("www.")


class HtmlPage(NamedTuple):
    """As served: cleaning a page would invalidate XPaths."""

    name: str  # its URL, or its path
    text: str
    refusal: str = ""

    @property
    def site(self) -> str:
        return site_of(self.name) if "://" in self.name else ""

    def root(self) -> Any:
        return parse_html(self.text)


def page_in(path: Path) -> HtmlPage:
    try:
        if path.stat().st_size > MAX_PAGE_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_PAGE_BYTES >> 20} MiB for a page.")
        return HtmlPage(str(path), decode(path.read_bytes(), ""))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def pages_of(captures: Iterable[Capture]) -> Iterator[HtmlPage]:
    for capture in captures:
        try:
            if capture.refusal or capture.is_plain_text:
                raise PageRefused(capture.refusal or "not_html")
            yield HtmlPage(capture.url, decode(payload(capture), capture.headers.get("content-type", "")))
        except PageRefused as refusal:
            yield HtmlPage(capture.url, "", refusal.reason)


def _json_object(text: str, path: Path, first_line: int) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {first_line + error.lineno - 1}: invalid JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise UsageError(
            f"{path}, line {first_line}: the JSON is nested too deeply, or has too long a number."
        ) from error
    if not isinstance(value, dict):
        raise UsageError(f"{path}, line {first_line}: expected a JSON object.")
    return value


def read_json(path: Path) -> dict[str, Any]:
    return _json_object("\n".join(read_lines(path, MAX_JSON_LINE_CHARS)), path, 1)


def read_json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object with its place."""
    for number, line in enumerate(read_lines(path, MAX_JSON_LINE_CHARS), 1):
        if line.strip():
            yield f"{path}, line {number}", _json_object(line, path, number)
