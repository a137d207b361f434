"""Turns a page's references into absolute addresses that are safe between Markdown's parentheses."""

cimport cython

from ccrawl_assets.extractors.html.names cimport char_at

import re
from urllib.parse import quote, urljoin, urlsplit

SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
IGNORED = re.compile("[\x00-\x1f\x7f-\x9f]")
UNSAFE = re.compile(r'[\s<>"`|\\]')
ENTITY = re.compile(r"&(?=#?\w+;)")
BALANCED = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")
cdef frozenset SCHEMES = frozenset(("http", "https", "ftp", "mailto", "tel"))


@cython.final
cdef class Resolver:
    def __init__(self, str url, str base):
        self.base = self.origin = self.scheme = self.page = ""
        for reference in (url, base):
            address = self.absolute(IGNORED.sub("", reference).strip())
            if address and address.lower().startswith(("http://", "https://")):
                try:
                    parts = urlsplit(address)
                except ValueError:
                    continue
                self.base, self.page = address, address.partition("#")[0]
                self.origin, self.scheme = f"{parts.scheme}://{parts.netloc}", parts.scheme + ":"

    cdef str destination(self, str reference):
        """None where there is nothing to link to, as with `javascript:` and `data:`."""
        reference = reference.strip()
        if not is_plain(reference):
            reference = IGNORED.sub("", reference).strip()
        if not reference or reference == "#" or "/cdn-cgi/l/email-protection" in reference:
            return None
        cdef str address = self.absolute(reference)
        if address is None or is_plain(address):
            return address
        address = ENTITY.sub("&amp;", UNSAFE.sub(percent_encoded, address))
        return address if BALANCED.fullmatch(address) else address.replace("(", "%28").replace(")", "%29")

    cdef str absolute(self, str reference):
        # urljoin costs more than rendering a paragraph, and most references do not need it.
        if reference.startswith(("https://", "http://")):
            return reference
        if char_at(reference, 0) == "/" and "/." not in reference:
            return (self.scheme if char_at(reference, 1) == "/" else self.origin) + reference
        if char_at(reference, 0) == "#":
            return self.page + reference
        scheme = SCHEME.match(reference)
        if scheme and scheme[1].lower() not in SCHEMES:
            return None
        try:
            return urljoin(self.base, reference)
        except ValueError:
            return None


def percent_encoded(found):
    return quote(found[0])


cdef bint is_plain(str address) noexcept:
    cdef Py_UCS4 char
    for char in address:
        if char <= 32 or char >= 127 or char in '<>"`|\\();':
            return False
    return True
