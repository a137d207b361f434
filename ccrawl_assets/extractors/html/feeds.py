"""An RSS or Atom feed that was served as a page. To an HTML parser its entries are comments and escaped tags."""

from html import escape

from lxml import etree

TEXTS = ("{*}encoded", "{*}content", "{*}description", "{*}summary")  # the fullest first


def as_html(feed: bytes) -> bytes:
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False, huge_tree=True)
    if (root := etree.fromstring(feed.lstrip(), parser)) is None:
        return feed
    title = escape(root.findtext(".//{*}title", ""))
    entries = (
        f"<article><h2>{escape(entry.findtext('{*}title', ''))}</h2>{_text_of(entry)}</article>"
        for entry in root.iter("{*}item", "{*}entry")
    )
    return f"<title>{title}</title><main><h1>{title}</h1>{''.join(entries)}</main>".encode()


def _text_of(entry: etree._Element) -> str:
    for part in (part for name in TEXTS for part in entry.iterfind(name)):
        markup = (part.text or "") + "".join(etree.tostring(child, encoding="unicode") for child in part)
        if markup.strip():
            return f"<div>{escape(markup) if part.get('type') == 'text' else markup}</div>"
    return ""
