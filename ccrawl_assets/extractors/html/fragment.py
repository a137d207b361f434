"""One element of serialised markup, for the few that need a closer look than the tree keeps."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ccrawl_assets.extractors.html.attributes import Attributes

FOLLOWING_CHARS = 400


class Fragment:
    def __init__(self, markup: str, attributes: Attributes, tag: str, start: int, content_start: int) -> None:
        self._markup, self._attributes = markup, attributes
        self._tag, self._start, self._content_start = tag, start, content_start

    @cached_property
    def _content_end(self) -> int:
        depth = 1
        for found in re.compile(f"<(/?){re.escape(self._tag)}[ >]").finditer(self._markup, self._content_start):
            depth += -1 if found[1] else 1
            if not depth:
                return found.start()
        return self._content_start

    @property
    def inner(self) -> str:
        return self._markup[self._content_start : self._content_end]

    @property
    def following(self) -> str:
        end = self._content_end + len(f"</{self._tag}>")
        return self._attributes.restore(self._markup[end : end + FOLLOWING_CHARS])

    @cached_property
    def element(self) -> LexborNode:
        # Parsed inside a <div>, since a <noscript> would otherwise go to the head.
        markup = self._attributes.restore(self._markup[self._start : self._content_end])
        wrapper = LexborHTMLParser(f"<div>{markup}").css_first("div", None)
        assert wrapper is not None
        return wrapper.first_child or wrapper
