"""One fetched page, as it travels from an archive or the live web to a worker."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

MAX_PAGE_BYTES = 16 << 20  # stored or decompressed; Common Crawl cuts pages at 5 MiB
HTML, PDF, TEXT, MARKDOWN = "text/html", "application/pdf", "text/plain", "text/markdown"
MEDIA = {HTML: "html", PDF: "pdf", TEXT: "text", MARKDOWN: "text"}  # and what `--media` calls each
ONLY_HTML = frozenset((HTML,))
HTML_TYPES = (HTML, "application/xhtml+xml")
OTHER_NAMES = {"application/x-pdf": PDF, "text/x-markdown": MARKDOWN, "text/x-web-markdown": MARKDOWN}
MARKDOWN_FILE = re.compile(r"[^?#]*\.(?:md|markdown)(?:[?#]|$)", re.I)
# These may state terms of use. Repeats are joined by newlines: a comma would address one to the other's robot.
TERMS_HEADERS = ("x-robots-tag", "tdm-reservation", "link")
KEPT_HEADERS = ("content-type", "content-encoding", "transfer-encoding", *TERMS_HEADERS)  # all that conversion reads


def is_html_type(content_type: str | None) -> bool:
    return (content_type or "").lstrip().lower().startswith(HTML_TYPES)


def stated_type(declared: str, identified: str, url: str) -> str:
    """One of MEDIA, or nothing. `identified` is what the crawler made of the bytes."""
    names = [name.partition(";")[0].strip().lower() for name in (identified, declared)]
    names = [HTML if is_html_type(name) else OTHER_NAMES.get(name, name) for name in names]
    if HTML in names or PDF in names:
        return next(name for name in names if name in (HTML, PDF))
    if MARKDOWN in names or (TEXT in names and MARKDOWN_FILE.match(url)):
        return MARKDOWN
    # Servers also call programs and data plain text.
    return TEXT if names[1] == TEXT and names[0] in ("", TEXT) else ""


def says_nothing(content_type: str) -> bool:
    """Servers send these when they do not know, and browsers then look at the bytes."""
    media_type = content_type.partition(";")[0].strip().lower()
    return "/" not in media_type or media_type.endswith(("/octet-stream", "/unknown", "/*", "download"))


@dataclass(slots=True)
class Capture:
    url: str
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    final_url: str = ""  # after redirects, where there were any
    is_plain_text: bool = False  # of a WET record
    media_type: str = HTML
    digest: str = ""
    refusal: str = ""  # why it cannot become a row, when that is known without converting it
    columns: dict[str, Any] = field(default_factory=dict)  # the row's values that come with the capture

    @property
    def payload_digest(self) -> str:
        return self.digest or hashlib.sha1(self.body, usedforsecurity=False).hexdigest()

    @property
    def addresses(self) -> tuple[str, ...]:
        return (self.url, self.final_url) if self.final_url else (self.url,)
