"""What a row derives from its URL."""

import hashlib
import re
from urllib.parse import unquote, urlsplit

PLAIN_HOST = re.compile(r"https?://([a-z0-9.-]+)(?:/|\Z)")  # nearly every address, at a tenth of urlsplit's cost

SCHEME = re.compile(r"^<?(?:https?:/*|(?:[a-z][a-z0-9+.-]*:)?//)", re.I)
OPAQUE = re.compile(r"(?:urn|mailto|file|data|dns|about|metadata):", re.I)


def doc_id(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:32]


def host_of(url: str) -> str:
    if plain := PLAIN_HOST.match(url):
        return plain[1]
    try:
        # As a browser reads it: with or without a scheme, with any number of slashes, and with backslashes for them.
        rest = SCHEME.sub("", url.strip().replace("\\", "/"), count=1)
        return unquote(urlsplit(f"//{rest}").hostname or "") if not OPAQUE.match(rest) else ""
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
