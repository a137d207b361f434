"""Turns a page's references into absolute addresses that are safe between Markdown's parentheses."""

cimport cython

from ccrawl_assets.extractors.native.text cimport *

import re
from urllib.parse import quote, urljoin, urlsplit

SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
IGNORED = re.compile("[\x00-\x1f\x7f-\x9f]")
UNSAFE = re.compile(r'[\s<>"`|\\]')
ENTITY = re.compile(r"&(?=#?\w+;)")
BALANCED = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")
ORIGIN = re.compile(r"(https?:)//[^/?#]*", re.I)
cdef frozenset SCHEMES = frozenset(("http", "https", "ftp", "mailto", "tel"))

cdef unsigned char NEEDS_CARE[256]
NEEDS_CARE[:] = [not 32 < byte < 127 or byte in b'<>"`|\\();' for byte in range(256)]


@cython.final
cdef class Resolver:
    def __init__(self, str url not None, str base not None):
        self.base = ""
        for reference in filter(None, (url, base)):
            address = self.absolute(IGNORED.sub("", reference).strip())
            if address and ORIGIN.match(address) and ("[" not in address or is_valid(address)):
                self.base = address
        found = ORIGIN.match(self.base)
        scheme, origin = (found[1].lower(), found[1].lower() + found[0][len(found[1]):]) if found else ("", "")
        self.scheme, self.origin, self.page = if_plain(scheme), if_plain(origin), if_plain(self.base.partition("#")[0])
        path = self.base[len(origin):].partition("#")[0].partition("?")[0] or "/"
        if found and "/." not in path and "//" not in path:
            self.folder = if_plain(origin + path[:path.rfind("/") + 1])

    cdef int add_destination(self, Text reference, Buffer out) except -1:
        """Adds nothing where there is nothing to link to, as with `javascript:` and `data:`."""
        if contains(reference, b"/cdn-cgi/l/email-protection"):
            return 0
        cdef bytes prefix = self.prefix_for(reference) if reference.size > 1 and is_plain(reference) else None
        if prefix is not None:
            out.add(borrowed(prefix))
            return out.add(reference)
        cdef str written = IGNORED.sub("", decoded(reference)).strip()
        cdef str address = self.absolute(written) if written and written != "#" else None
        if address is None:
            return 0
        address = ENTITY.sub("&amp;", UNSAFE.sub(percent_encoded, address))
        return out.add_str(address if BALANCED.fullmatch(address) else address.replace("(", "%28").replace(")", "%29"))

    cdef bytes prefix_for(self, Text reference):
        """urljoin costs more than rendering a paragraph, and most references only need something put before them."""
        if starts_with(reference, b"https://") or starts_with(reference, b"http://"):
            return b""
        if starts_with(reference, b"#"):
            return self.page
        if contains(reference, b"/."):
            return None
        if starts_with(reference, b"/"):
            return self.scheme if starts_with(reference, b"//") else self.origin
        if byte_at(reference, 0) in b".?" or contains(reference, b":") or contains(reference, b"//"):
            return None
        return self.folder

    cdef str absolute(self, str reference):
        if reference.startswith(("https://", "http://")):
            return reference
        if reference.startswith("#"):
            return self.base.partition("#")[0] + reference
        scheme = SCHEME.match(reference)
        if scheme and scheme[1].lower() not in SCHEMES:
            return None
        try:
            return urljoin(self.base, reference)
        except ValueError:
            return None


cdef bint is_valid(str address) except -1:
    try:
        return bool(urlsplit(address))
    except ValueError:
        return False


def percent_encoded(found):
    return quote(found[0])


cdef bint is_plain(Text address) noexcept:
    cdef unsigned char needs_care = 0
    cdef Py_ssize_t index
    for index in range(address.size):
        needs_care |= NEEDS_CARE[address.data[index]]
    return not needs_care


cdef bytes if_plain(str address):
    cdef bytes encoded = address.encode("utf-8", "replace")
    return encoded if is_plain(borrowed(encoded)) else None
