"""readability-lxml finds the article, and our renderer writes it."""

import logging
import re
from importlib.metadata import version as installed_version

from readability import Document

from ccrawl_assets.extractors import raw
from ccrawl_assets.extractors.page import Page

# It logs a traceback for each page that it also raises on.
logging.getLogger("readability").setLevel(logging.CRITICAL)

# lxml raises when text with these is moved.
XML_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);")

name, version = "readability", f"{installed_version('readability-lxml')}+r{raw.RENDERER_VERSION}"


def extract(page: Page) -> str | None:
    markup = XML_FORBIDDEN.sub("", page.balanced())
    # Given the address, it makes links absolute while <base> is still there.
    article = Document(markup, url=page.url or None, handle_failures="ignore").summary(html_partial=True)
    return raw.extract(Page(article, page.url))
