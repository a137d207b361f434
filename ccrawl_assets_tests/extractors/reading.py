"""Markdown as a reader gets it, and HTML as a reader sees it, by means independent of the renderer."""

import re

import lxml.html
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from ccrawl_assets import to_markdown

URL = "https://site.example/a/page.html"
GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SEPARATING = re.compile(
    "address|article|aside|blockquote|br|button|caption|center|d[dlt]|details|div|fieldset|fig.*|footer|form|h[1-6r]|"
    "header|legend|li|main|menu|nav|[ou]l|opt.*|p|pre|rt|section|select|summary|t[dhr]|table|textarea"
)
UNSEEN = (
    "script, style, template, noscript, svg, iframe, canvas, audio, video, "
    "datalist, title, dialog:not([open]), [hidden]"
)
HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def raw(html, **style):
    return to_markdown(html, URL, "raw", **style)


def rendered(markdown):
    return lxml.html.document_fromstring(f"<body>{GFM.render(markdown)}</body>")


def visible_words(html):
    document, parts = LexborHTMLParser(html), []
    unseen = {node.mem_id for node in document.css(UNSEEN)}
    pending = [document.body] if document.body else []
    while pending:
        node = pending.pop()
        if isinstance(node, str) or node.is_text_node:
            parts.append(node if isinstance(node, str) else node.text_content or "")
        elif (
            node.is_element_node and node.mem_id not in unseen and not HIDING.search(node.attributes.get("style") or "")
        ):
            edge = [" "] if SEPARATING.fullmatch(node.tag) else []
            pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]
    return "".join(parts).replace("\xad", "").split()
