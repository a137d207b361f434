"""One fetched page, as it travels from an archive or the live web to a worker."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

MAX_PAGE_BYTES = 16 << 20  # stored or decompressed; Common Crawl cuts pages at 5 MiB
HTML_TYPES = ("text/html", "application/xhtml+xml")
# These may state terms of use. Repeats are joined by newlines: a comma would address one to the other's robot.
TERMS_HEADERS = ("x-robots-tag", "tdm-reservation", "link")
KEPT_HEADERS = ("content-type", "content-encoding", "transfer-encoding", *TERMS_HEADERS)  # all that conversion reads


def is_html_type(content_type: str | None) -> bool:
    return (content_type or "").lstrip().lower().startswith(HTML_TYPES)


def says_nothing(content_type: str) -> bool:
    """Servers send these when they do not know, and browsers then look at the bytes."""
    media_type = content_type.partition(";")[0].strip().lower()
    return "/" not in media_type or media_type.endswith(("/octet-stream", "/unknown", "/*"))


@dataclass(slots=True)
class Capture:
    url: str
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    final_url: str = ""  # after redirects, where there were any
    is_plain_text: bool = False
    digest: str = ""
    refusal: str = ""  # why it cannot become a row, when that is known without converting it
    columns: dict[str, Any] = field(default_factory=dict)  # the row's values that come with the capture

    @property
    def payload_digest(self) -> str:
        return self.digest or hashlib.sha1(self.body, usedforsecurity=False).hexdigest()

    @property
    def addresses(self) -> tuple[str, ...]:
        return (self.url, self.final_url) if self.final_url else (self.url,)
