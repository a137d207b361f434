"""trafilatura in recall mode chooses the content, and our renderer writes it.

trafilatura's own Markdown leaves tables and escapes that do not parse.
"""

import logging
import warnings

from lxml import etree

from ccrawl_assets.extractors import raw
from ccrawl_assets.extractors.page import Page

with warnings.catch_warnings(action="ignore"):  # its downloader, which we never use, warns of a missing extra
    import trafilatura

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)

HTML_TAGS = {"item": "li", "quote": "blockquote", "lb": "br", "graphic": "img", "ref": "a", "row": "tr"}
HIGHLIGHTS = {"#b": "b", "#i": "i", "#t": "code", "#sub": "sub", "#sup": "sup"}
TEXT_HOLDERS = ("p", "a", "b", "i", "span", "td", "th", "li", "h1", "h2", "h3", "h4", "h5", "h6")

name, version = "h2m", f"{trafilatura.__version__}+r{raw.RENDERER_VERSION}"


def extract(page: Page) -> str | None:
    document = trafilatura.bare_extraction(
        page.html,  # whole, since it also reads scripts
        url=page.url or None,
        output_format="markdown",
        favor_recall=True,
        include_comments=False,
        include_formatting=True,
        include_links=True,
        include_images=True,
        # Its cache of seen text would make a page depend on the pages before it.
        deduplicate=False,
    )
    if document is None:
        return None
    body = document.body  # type: ignore[union-attr]
    for element in body.iterdescendants("*"):
        element.tag = _html_tag(element)
        if element.tag == "a":
            element.set("href", element.get("target", ""))
    return raw.extract(Page(etree.tostring(body, method="html", encoding="unicode"), page.url))


def _html_tag(element: etree._Element) -> str:
    """The HTML name of an element of trafilatura's XML."""
    tag, rendition = str(element.tag), element.get("rend", "")
    match tag:
        case "list":
            return "ol" if rendition == "ol" else "ul"
        case "head":
            return rendition if rendition in TEXT_HOLDERS[-6:] else "h2"
        case "hi":
            return HIGHLIGHTS.get(rendition, "span")
        case "cell":
            return "th" if element.get("role") == "head" else "td"
        case "code":
            several_lines = element.find(".//lb") is not None or "\n" in "".join(element.itertext()).strip()
            return "code" if element.getparent().tag in TEXT_HOLDERS and not several_lines else "pre"
    return HTML_TAGS.get(tag, tag)
