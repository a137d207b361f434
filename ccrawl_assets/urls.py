"""What a row derives from its URL."""

import hashlib
from urllib.parse import urlsplit


def doc_id(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:32]


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def ascii_host(url: str) -> str:
    """As host lists compare it."""
    host = host_of(url).strip(".")
    if host.isascii():
        return host
    import idna  # rarely needed, and slow to import

    try:
        return idna.encode(host, uts46=True).decode()
    except idna.IDNAError:
        return host


def url_columns(url: str) -> dict[str, str]:
    return {"doc_id": doc_id(url), "url": url, "host": host_of(url)}
