"""What an extractor is given."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from w3lib.encoding import html_encoding, html_to_unicode

from ccrawl_assets.extractors.html.declarations import Declarations
from ccrawl_assets.extractors.html.dom import Dom
from ccrawl_assets.extractors.html.node import Tree
from ccrawl_assets.extractors.html.parser import parse
from ccrawl_assets.extractors.html.tree import visible_tree
from ccrawl_assets.extractors.native.text import is_utf8

T = TypeVar("T")
FEED_START = re.compile(rb"(?:\s|<\?[^>]*+>|<!--[^>]*+>)*+<(?:rss|feed|rdf:RDF)[\s>]")


def decode(body: bytes, content_type: str, url: str = "") -> str:
    return html_to_unicode(content_type, body, url=url or None)[1]


@dataclass(frozen=True)
class Page:
    """A page as an extractor gets it: decoded, and with its address after any redirects."""

    html: str  # for the `wet` extractor, the record's plain text
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def served(cls, body: bytes, url: str, headers: Mapping[str, str]) -> "Page":
        """The parser reads UTF-8, so a page that is in it already is decoded only if `html` is asked for."""
        content_type = headers.get("content-type", "")
        if html_encoding(content_type, body, url=url or None) != "utf-8" or not is_utf8(body):
            return cls(decode(body, content_type, url), url, headers)
        page = cls("", url, headers)
        del vars(page)["html"]
        vars(page)["_utf8"] = body.removeprefix(b"\xef\xbb\xbf")
        return page

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> str:
            if name != "html":
                raise AttributeError(f"'Page' object has no attribute {name!r}")
            return vars(self).setdefault("html", self._utf8.decode())

    @cached_property
    def _utf8(self) -> bytes:
        return self.html.encode(errors="ignore")

    @cached_property
    def _markup(self) -> bytes:
        if not FEED_START.match(self._utf8):
            return self._utf8
        from ccrawl_assets.extractors.html.feeds import as_html  # few pages need lxml

        return as_html(self._utf8)

    @cached_property
    def dom(self) -> Dom:
        """Parsed once, for every extractor and stage. Raises PageRefused past the parser's limits."""
        return parse(self._markup)

    @cached_property
    def declared(self) -> Declarations:
        return Declarations(self.dom)

    @property
    def title(self) -> str:
        return self.declared.title

    @cached_property
    def _made(self) -> dict[object, Any]:
        return {}

    def once(self, make: "Callable[[Page], T]") -> T:
        """For work that a stage and an extractor share."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]

    def balanced(self) -> str:
        """The HTML with every tag closed, and no deeper than the parser's limits allow."""
        return parse(self._markup, shortcuts=False).html()

    def tree(self) -> Tree:
        """A new one each time, since an extractor prunes it."""
        return visible_tree(self.dom, self._markup)
